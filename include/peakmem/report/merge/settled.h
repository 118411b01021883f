/* Which kills, for memory or time, a later success of the same work has settled. Pure. */
#pragma once

#include "peakmem/report/merge/job_run.h"

/* Sets `is_settled`. `runs` are in order of start. */
void settled_mark(struct job_run *const *runs, size_t count);
