#pragma once

#include "peakmem/base/quantity.h"

/* All UNKNOWN for no values. */
struct spread {
    int64_t median_bytes;
    int64_t p95_bytes; /* the smallest value that 95% are no larger than */
    int64_t max_bytes;
};

/* Sorts the values. */
struct spread spread_of(int64_t *bytes, size_t count);
