/* What the processes above a command tell: the peakmem around it, and its job's script. */
#pragma once

#include "peakmem/env/environment.h"
#include "peakmem/job/slots.h"
#include "peakmem/kernel/procfs.h"

enum { GENERATIONS_MAX = 64 };

/* The process, its parent, and so on up. */
void ancestors_list(pid_t pid, struct pid_list *list);

/* The command of the nearest peakmem up to that many generations above us, or 0. */
pid_t ancestors_outer_command(int generations);

/* The job's script: the highest ancestor of `pid` that has the variable with the job's id. `job_id`
 * points into `variables`. */
pid_t ancestors_job_script(pid_t pid, environment variables, const char *job_id);

/* Seconds since the process began, or UNKNOWN. */
double ancestors_age_s(pid_t pid);

/* What a job's script has run without peakmem. */
struct bare_work {
    struct effort ended;     /* of all processes that have ended, measured ones included */
    int64_t high_bytes;      /* of the largest that still runs */
    int64_t anon_bytes;      /* of all that still run */
    int64_t most_huge_pages; /* that all the job has taken, or UNKNOWN */
};

/* Adds the script and its descendants, but for the trees of the `measured` processes. */
void bare_work_read(pid_t script, const struct pid_list *measured, struct bare_work *work);

/* What getrusage tells of `who`. */
struct effort effort_of(int who);

/* The most that any of the work can have held, where `measured` is the part of `ended` that went
 * into measured commands. Pure. */
int64_t bare_work_most_bytes(const struct bare_work *work, struct effort measured,
                             int64_t page_bytes);
