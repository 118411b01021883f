/* Memory over time in fixed space: equal buckets, each holding its highest value. */
#pragma once

#include "peakmem/base/base.h"

enum { TIMELINE_BUCKETS = 256 };

struct series {
    size_t count;
    int64_t bytes[TIMELINE_BUCKETS];
};

/* Start one as {0}. */
struct timeline {
    double bucket_s;
    int64_t latest_bytes;
    struct series series;
};

/* The level is `now_bytes` from `at_s` on, and touched `high_bytes` since the last call.
 * Buckets are merged in pairs when they run out. */
void timeline_add(struct timeline *timeline, double at_s, int64_t now_bytes, int64_t high_bytes);

/* The level turns out to have touched `bytes` in a stretch that has already been added. */
void timeline_raise(struct timeline *timeline, double from_s, double to_s, int64_t bytes);

void series_cap(struct series *series, int64_t highest_bytes);

/* The highest value in part `part` of `parts` equal parts. */
int64_t series_high(const struct series *series, size_t part, size_t parts);
