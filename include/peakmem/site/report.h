/* What a site prints at the end of a batch job's output. */
#pragma once

#include "peakmem/advice/site_job.h"

void site_report_add(struct text *out, const struct site_job *job);
