/* The request for a whole batch job, from what its commands have used on this node. Pure. */
#pragma once

#include "peakmem/advice/advise.h"
#include "peakmem/job/job_use.h"

/* Where the measured commands took less of the job's time than this, others did real work. */
#define MEASURED_SHARE 0.75

/* What one command knows of the others. Start one as {0}. */
struct job_view {
    bool is_known;            /* false outside a job, and where the job's file could not be used */
    bool is_covered;          /* another peakmem measures this one too, and prints the request */
    bool was_stopped;         /* from outside, as by scancel, which is no fault of its commands */
    double script_start;      /* by the clock; 0 if unknown */
    double first_start;       /* of any measured command, for a job whose own start is unknown */
    double measured_before_s; /* `use.measured_s` when this command began */
    int64_t staged_bytes;     /* that the job had in tmpfs when this command began */
    struct job_use use;
};

/* What one advised command adds. */
struct job_use job_use_of(const struct record *record, int64_t staged_bytes);

/* What each of the job's CPUs must bring for a step to get this much, where a step's limit is its
 * CPUs' share; else 0. */
int64_t job_step_per_cpu_bytes(const struct record *step, int64_t request_bytes);

/* The job as one run, so that its request is written like any other. */
struct whole_job {
    bool is_known; /* else only `is_covered` holds */
    bool is_covered;
    bool has_unmeasured_time; /* so other commands may have run */
    struct job_use use;
    struct reach reach;
    struct record record;
};

/* What a report offered for pasting. All zeros for nothing. */
struct offer {
    int64_t bytes;
    int64_t time_s;
};

/* The job's, or failing that the command's own. */
struct offer offer_of(const struct record *record);

/* As advise, and fills the record's job_ fields. `job` then points into the record. */
void advise_in_job(struct record *record, const struct advice_options *options,
                   const struct job_view *view, struct whole_job *job);
