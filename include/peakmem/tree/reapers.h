/* When a process is reaped, its page faults are added to a counter of its reaper: its parent, or
 * for an orphan the front, which is the peakmem process that launched the command. Those faults
 * tell how far it grew before it ended, so the reaper must be read in the tick that finds it gone.
 */
#pragma once

#include "peakmem/tree/scan.h"

struct reapers {
    int64_t orphan_faults; /* of all that the front has reaped since reapers_open */
    int64_t front_faults_at_open;
    int64_t front_cpu_ns;
    double due_s;
};

void reapers_open(struct reapers *reapers, const struct scan *scan);

/* `has_unseen_births` if pids were given out that we did not find: they may have been orphans. */
void reapers_catch_up(struct reapers *reapers, struct scan *scan, bool has_unseen_births);
