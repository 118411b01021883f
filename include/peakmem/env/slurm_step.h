/* Whether Slurm's step variables describe us. They are inherited, so often they do not. */
#pragma once

#include "peakmem/env/environment.h"

enum slurm_role {
    SLURM_NO_STEP, /* a batch script, salloc's shell, or no Slurm at all */
    SLURM_SHELL,   /* under srun --pty, where it is a person who starts commands */
    SLURM_TASK,
};

/* What /proc shows of the process that Slurm started. */
struct slurm_task {
    const char *cgroups; /* the text of its cgroup file, or "" */
    bool is_shell_on_terminal;
};

/* Pure. */
enum slurm_role slurm_role_from(environment variables, struct slurm_task task);

/* Reads /proc only where the variables name a step. */
enum slurm_role slurm_role(environment variables);

/* For Slurm's prolog and epilog, which run in the step's cgroup. The second is pure. */
bool slurm_runs_batch_script(environment variables);
bool slurm_is_batch_from(environment variables, const char *cgroups);
