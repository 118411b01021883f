/* A batch job's standard error, the only place where Slurm says that it stopped the job. */
#pragma once

#include "peakmem/env/environment.h"
#include "peakmem/kernel/cgroup.h"
#include "peakmem/record/record.h"

struct slurm_log {
    char path[PATH_MAX]; /* empty unless it is a regular file */
    off_t first_byte;    /* what comes before is an earlier run's */
};

enum slurm_stop { SLURM_NOT_STOPPED, SLURM_CANCELLED, SLURM_TIMED_OUT };

struct slurm_log_end {
    enum slurm_stop stop;
    bool lacks_newline;
};

/* Once the task has called exec: before that, its descriptors are hidden. */
void slurm_log_find(pid_t task, struct slurm_log *log);

/* For a step: the log of its job's script, if that runs on this node. */
void slurm_log_find_script(const struct cgroup *cgroup, struct slurm_log *log);

/* The start or the end of this run's part, valid until the next call. Returns its length. */
size_t slurm_log_read(const struct slurm_log *log, bool at_end, char **text);

struct slurm_log_end slurm_log_read_end(const struct slurm_log *log, environment variables);

/* Pure. */
enum slurm_stop slurm_stop_in(const char *text, size_t length, environment variables);

/* A command that the shell cannot start is gone too soon for any sample. But the shell says so, and
 * where that goes to a file, as in a batch job, nobody may be reading it. */

/* The first command, as typed, that the shell of the measured script says it could not start;
 * else "". */
struct phrase shell_error_in_log(const struct slurm_log *log, struct word_list measured);

/* The same for one line. Pure. */
struct phrase shell_error_in(const char *line, struct word_list measured);
