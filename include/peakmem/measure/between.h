/* What the tree held between two ticks, going by the living processes' high marks and faults, the
 * faults of those that exited, and the cgroup's high mark. Pure. */
#pragma once

#include "peakmem/measure/accounts.h"
#include "peakmem/measure/exited.h"
#include "peakmem/measure/highs.h"
#include "peakmem/measure/level.h"

struct between {
    struct level before;
    struct level now;
    struct interval living;
    struct exited exited;
    struct cgroup_interval cgroup;
    int64_t freed_bytes; /* at most, libraries aside */
    int64_t freed_file_bytes;
};

/* A spike to `total_bytes`, with the parts of whichever tick held more. */
struct snapshot between_spike_to(const struct between *between, int64_t total_bytes);

/* The highest spike that is certain; all zero if there was none. */
struct snapshot between_certain_spike(const struct between *between);

struct interval_ceiling between_ceiling(const struct between *between);
