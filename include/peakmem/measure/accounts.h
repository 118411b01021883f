/* Updates each member's accounts by how its counters have changed since the tick before. Pure. */
#pragma once

#include "peakmem/measure/bounds.h"
#include "peakmem/measure/faults.h"

/* What the living processes show of the time between the two ticks. A spike is memory that came
 * and went within it, which shows in a process's high mark or its faults. */
struct interval {
    int64_t throughout_bytes;     /* what the tree surely held all along */
    int64_t spike_bytes;          /* a total that it surely reached, or 0 */
    int64_t spike_doubt_bytes;    /* how far spikes may have passed the ceilings of both ticks */
    int64_t spike_in_files_bytes; /* more such doubt, which can only be pages of mapped files */
    int64_t grown_bytes;          /* at least */
    int64_t newcomer_bytes;       /* held by those that were first seen at this tick */
};

/* `before` are the bounds of the tick before, and `mapped_data_bytes` the length of the files that
 * are mapped now. `has_unknown_past` says that new members may be far older than one tick. */
struct interval accounts_update(struct members *members, const struct bounds *before,
                                const struct fault_sizes *sizes, int64_t mapped_data_bytes,
                                bool has_unknown_past);
