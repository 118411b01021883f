#pragma once

#include "peakmem/base/quantity.h"

/* All UNKNOWN for no values. */
struct spread {
    int64_t median_bytes;
    int64_t p95_bytes; /* the smallest value that 95% are no larger than */
};

/* Both reorder the values. `n` counts from 0. */
int64_t nth_smallest(int64_t *values, size_t count, size_t n);
struct spread spread_of(int64_t *bytes, size_t count);
