/* What a job reserved, and how much of that it left unused. Pure. */
#pragma once

#include "peakmem/report/merge/job_run.h"

/* Sets the job's two figures, and divides them among its commands by their time, so that any set of
 * commands counts the job once. */
void waste_assess(struct job_run *job, struct job_run *const *commands, size_t count);

/* The limit on its heaviest node, if someone asked for it; else UNKNOWN. */
int64_t waste_limit_bytes(const struct job_run *run);
