/* What the processes above a command tell: the peakmem around it, and its job's script. */
#pragma once

#include "peakmem/env/environment.h"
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
