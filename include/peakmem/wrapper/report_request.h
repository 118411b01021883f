/* The report's `job` and `request` lines: what to paste, and how much of the job that covers. */
#pragma once

#include "peakmem/advice/job.h"

/* `job` may be NULL. `earlier` is what this run has offered already. */
void report_request_add(struct text *out, const struct record *record, const struct whole_job *job,
                        struct offer earlier);
