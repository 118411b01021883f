#pragma once

#include "peakmem/base/base.h"

/* Both reorder the values. `n` counts from 0. The median of no values is UNKNOWN. */
int64_t nth_smallest(int64_t *values, size_t count, size_t n);
int64_t median_of(int64_t *values, size_t count);
