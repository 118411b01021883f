/* The tree at one instant. Pure. */
#pragma once

#include "peakmem/measure/member.h"
#include "peakmem/record/record.h"

struct moment {
    double at_s;
    int64_t bytes[KIND_COUNT];
    int64_t swap_bytes; /* part of the anonymous bytes */
    int64_t page_table_bytes;
    int64_t processes;
    int64_t rest_of_job_bytes;
    enum peak_source source;
};

int64_t moment_total(const struct moment *moment);
int64_t moment_mapped(const struct moment *moment);

/* The part that a cgroup counts as non-reclaimable. */
int64_t moment_charged(const struct moment *moment);

const struct moment *moment_higher(const struct moment *first, const struct moment *second);
void moment_raise(struct moment *peak, const struct moment *candidate);
struct moment moment_lifted_to(struct moment moment, int64_t total_bytes);

/* Takes from each kind what it has beyond `firm`, until the total is down to `total_bytes`. */
void moment_trim(struct moment *moment, const struct moment *firm, int64_t total_bytes);
