/* The files that a run reads, added up. It holds no pointer, so processes can share it. Pure. */
#pragma once

#include "peakmem/base/path_size.h"
#include "peakmem/record/record.h"

enum { INPUT_NAME_SIZE = 256 };

/* Start one as {0}. */
struct input_sum {
    int64_t total_bytes; /* or the fault of the only file listed */
    bool is_given;       /* by --input */
    size_t count;        /* of those listed: the largest, in falling order */
    struct summed_file {
        char name[INPUT_NAME_SIZE];
        struct path_size size;
    } files[INPUTS_MAX];
};

/* A size that is a fault, or -ETIME while it is being taken, leaves the whole unknown. */
void input_sum_add(struct input_sum *sum, const char *name, struct path_size size);

/* The record points into the sum. */
void input_sum_report(const struct input_sum *sum, struct record *record);
