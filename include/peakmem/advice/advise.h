/* Puts advice into a record: the request, its directive and the notes. Pure. */
#pragma once

#include "peakmem/advice/syntax.h"
#include "peakmem/job/slots.h"

/* Sets the fields that are named request, and the syntax and the directive. */
void advice_report(const struct advice *advice, struct record *record);

/* Sets those that are named job_request, and job_directive. After advice_report. */
void advice_report_job(const struct advice *job, struct record *record);

/* What a command's report offers for pasting: its job's request, or where the job is unknown its
 * own. A rank offers nothing, and nor does a command that leaves this to a peakmem around it. */
struct offer {
    struct advice advice;
    struct job_view job; /* with the command's record added */
};

/* All the advice on a measured record. `view` is {0} outside a job. */
struct offer advise(struct record *record, const struct job_view *view,
                    const struct policy *policy);
