/* Which processes are the tree. */
#pragma once

#include "peakmem/base/base.h"

enum { HELPERS_MAX = 6 };

struct lineage {
    pid_t root;
    pid_t reaper; /* the front, which adopts orphans; 0 for a process that we did not start */
    pid_t helpers[HELPERS_MAX];
    int64_t launch_ticks;  /* known if the reaper had children of its own before then */
    int64_t helper_faults; /* of those that the reaper has reaped */
};

static inline bool lineage_is_helper(const struct lineage *lineage, pid_t pid)
{
    for (size_t i = 0; i < HELPERS_MAX; i++)
        if (lineage->helpers[i] == pid)
            return true;
    return false;
}
