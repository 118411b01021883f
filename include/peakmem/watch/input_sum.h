/* The files that a run reads, added up. It holds no pointer, so processes can share it. Pure. */
#pragma once

#include "peakmem/record/record.h"

enum { INPUT_NAME_SIZE = 256 };

/* Start one as {0}. */
struct input_sum {
    int64_t total_bytes;
    bool is_given; /* by --input */
    size_t count;  /* of those listed: the largest, in falling order */
    int64_t fault; /* for the first that is listed: path_size's, or -ETIME while it works */
    struct summed_file {
        char name[INPUT_NAME_SIZE];
        int64_t bytes;
    } files[INPUTS_MAX];
};

void input_sum_add(struct input_sum *sum, const char *name, int64_t bytes);

/* One file that could not be measured leaves the whole unknown. */
void input_sum_fail(struct input_sum *sum, const char *name, int64_t fault);

/* The record points into the sum. */
void input_sum_report(const struct input_sum *sum, struct record *record);
