/* What a site prints at the end of a batch job's output. Pure. */
#pragma once

#include "peakmem/advice/request.h"
#include "peakmem/job/steps.h"

/* `view` is what the script's node knows, and `steps` what the records of the others add. */
void site_report_add(struct text *out, const struct record *script, const struct job_view *view,
                     const struct step_totals *steps, const struct policy *policy);
