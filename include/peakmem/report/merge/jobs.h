/* Makes commands of entries, and jobs of commands. Where peakmem and a scheduler both tell of a
 * job, peakmem's records are the runs and the scheduler's account is set beside them. Pure. */
#pragma once

#include "peakmem/report/merge/job_run.h"

struct run_list {
    struct job_run **runs; /* by start */
    size_t count;
};

struct jobs {
    struct run_list commands;
    struct run_list jobs; /* a command outside a job counts as one */
    size_t entry_count;   /* without those that were given twice */
};

/* Each entry's `job` is at most `last_job`. The runs point into `entries`, which is reordered. */
struct jobs jobs_of(struct arena *arena, struct entry **entries, size_t count, size_t last_job,
                    const struct policy *policy);
