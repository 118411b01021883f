/* The commands and steps of one job as one run, added up on each node by their timelines. Pure. */
#pragma once

#include "peakmem/report/merge/job_run.h"

/* `commands` are in order of start. Those that are nested add nothing; one at least is not. */
void whole_job_build(struct arena *arena, struct job_run *const *commands, size_t count,
                     const struct entry *accounting, const struct policy *policy,
                     struct job_run *job);
