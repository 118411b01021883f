/* The batch job around us, as its scheduler's variables describe it. */
#pragma once

#include "peakmem/env/environment.h"
#include "peakmem/record/record.h"

/* Fills the user, the scheduler, and what it tells of the job and the step: ids, names, times, CPUs
 * and the memory asked for. `cpus`, if the record has them already, stand. Nonsense in a variable
 * leaves that one field unknown. The record's strings point into `variables`. */
void scheduler_describe(environment variables, struct record *record);

/* Tells apart the starts of a job that is requeued under one id. 0 where nothing does. */
uint32_t scheduler_attempt(environment variables);

/* Which rank of which parallel launch we are. */

/* Fills rank, ranks and launch_id, all from one launcher's variables. */
void launcher_describe(environment variables, struct record *record);

/* Hydra names no launch in the environment, but every one of its proxies is given the same
 * "--control-port HOST:PORT". Returns that address from a proxy's /proc/PID/cmdline, or NULL. */
const char *hydra_control_port(const char *cmdline, size_t length);

/* Lists of hosts, as schedulers and mpiexec take them. `host` may be NULL. */
struct host_counts {
    int64_t slots;
    int64_t here; /* the slots on this host */
    int64_t hosts;
};

/* Entries such as "node1", "node1:4" or "node1 slots=4", between commas or on lines, count as one
 * slot, and "node1 4" as four. With `are_pairs`, several of the last kind share a line. */
struct host_counts hosts_count(const char *list, const char *host, bool are_pairs);
struct host_counts hosts_count_file(const char *path, const char *host);

/* A stretch of one of Slurm's lists: "a[08-11,20]-ib,b7" has three. Start one as {list}. */
struct host_range {
    const char *at; /* NULL after a name with two pairs of brackets, which cannot be read */
    bool is_in_brackets;
    struct phrase stem;
    struct phrase ending;
    int digits; /* 0 for a name without brackets */
    int64_t first;
    int64_t count;
};

bool hosts_next_range(struct host_range *range);
struct phrase hosts_name_in(const struct host_range *range, int64_t number);

/* Where a name comes in a list of Slurm's such as "a[08-11,20],b7", from 0. Either may be NULL. */
int64_t hosts_position_of(const char *list, const char *name);

/* The count for the node at `position` in a list such as "72(x2),36", which may be NULL. An UNKNOWN
 * position will do where all nodes have the same. */
int64_t hosts_count_at(const char *list, int64_t position);

/* What a PBS job gave to "-l select=", which no variable holds. */

/* Adds it to `select` from a script's directives, if they have it. Pure. */
void pbs_select_in(const char *script, struct text *select);

/* Fills the record's from the job's script, which is the last argument of one of our ancestors. */
void pbs_select_find(environment variables, struct record *record);

/* Whether Slurm's step variables describe us. They are inherited, so often they do not. */
enum slurm_role {
    SLURM_NO_STEP, /* a batch script, salloc's shell, or no Slurm at all */
    SLURM_SHELL,   /* under srun --pty, where it is a person who starts commands */
    SLURM_TASK,
};

/* From the process that Slurm started; `cgroups` is the text of its cgroup file, or "". Pure. */
enum slurm_role slurm_role_from(environment variables, const char *cgroups, bool is_terminal_shell);

/* Reads /proc only where the variables name a step. */
enum slurm_role slurm_role(environment variables);

/* For Slurm's prolog and epilog, which run in the step's cgroup. The second is pure. */
bool slurm_runs_batch_script(environment variables);
bool slurm_is_batch_from(environment variables, const char *cgroups);

/* What Slurm's variables say of the job, and of the step within it. */

/* `record->cpus` holds SLURM_CPUS_ON_NODE, or with `cpus_were_given` the user's own figure. */
void slurm_job_describe(environment variables, bool cpus_were_given, struct record *record);

/* A job submitted from a job has its parent's SLURM_MEM_PER_* beside its own. The limit on the
 * job's cgroup, which may be UNKNOWN, tells which is which. */
void slurm_job_settle_memory(environment variables, int64_t cgroup_bytes, struct record *record);
