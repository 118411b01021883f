/* Asks Slurm's sacct about jobs. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* "123", "123_4", "123+1", "123.0", or several with commas between. */
bool sacct_is_job_list(const char *ids);

/* Starts sacct, without a shell. Returns a descriptor for its output, or a negative errno. */
int sacct_start(const char *ids, pid_t *pid);

/* Once its output is closed. Whether sacct succeeded; if not, it has said why itself. */
bool sacct_wait(pid_t pid);
