/* Estimates how far processes grew that exited since the tick before. They can no longer be read,
 * but a parent that reaps a child has the child's faults added to a counter of its own. Faults
 * there beyond those that we had read were made after our last look at the child, or by a child
 * that we never saw. Each may have brought in a page. Pure. */
#pragma once

#include "peakmem/measure/accounts.h"

/* What is carried from tick to tick. Start one as {0}. */
struct reaping {
    int64_t orphan_faults; /* as at the tick before */
    int64_t late_faults;   /* of processes that are gone, but not yet in any reaper's counter */
};

struct exited_process {
    char name[PROCESS_NAME_SIZE];
    int64_t counted_bytes; /* its part of the tree's total when it ended */
    int64_t rss_bytes;
};

struct exited {
    int64_t held_bytes;   /* at the tick before, by those that we knew */
    int64_t growth_bytes; /* how much more all of them may have held at one time */
    int64_t at_once;      /* how many of them may have run at one time */

    /* Where just one known process exited and it had been growing, its last faults are taken for
     * growth too. All zero otherwise. */
    struct exited_process grower;
};

/* Call it after members_match and before accounts_update. `before` is from the tick before. */
struct exited exited_since(struct reaping *reaping, const struct members *members,
                           const struct bounds *before, const struct tick *tick,
                           const struct fault_sizes *sizes);
