#include "peakmem/env/scheduler.h"
#include "peakmem/kernel/procfs.h"

/* Slurm numbers its own steps, such as the batch script, below 0 or near 2^32. */
static bool names_step(environment variables)
{
    return known(environment_count(variables, "SLURM_STEP_ID", 0));
}

/* sbatch passes on the variables of the step that it ran in, but SLURM_GTIDS is always fresh. */
static bool task_lists_agree(environment variables)
{
    const char *here = environment_get(variables, "SLURM_GTIDS");
    int64_t expected = hosts_count_at(environment_get(variables, "SLURM_STEP_TASKS_PER_NODE"),
                                      environment_count(variables, "SLURM_NODEID", 0));
    return !here || !known(expected) || expected == 1 || strchr(here, ',');
}

enum slurm_role slurm_role_from(environment variables, const char *cgroups, bool is_terminal_shell)
{
    const char *step = strstr(cgroups, "/step_");
    bool is_fresh =
        step ? isdigit((unsigned char)step[strlen("/step_")]) : task_lists_agree(variables);
    if (!names_step(variables) || !is_fresh)
        return SLURM_NO_STEP;
    return is_terminal_shell ? SLURM_SHELL : SLURM_TASK;
}

/* Every srun started from a terminal session inherits SLURM_PTY_PORT, but only a task started with
 * --pty reads from a terminal. */
static bool reads_terminal(int64_t pid)
{
    char target[64] = "";
    if (readlink(phrase_of("/proc/%d/fd/0", (int)pid).text, target, sizeof target - 1) < 0)
        return isatty(STDIN_FILENO);
    return starts_with(target, "/dev/pts/");
}

static const char *cgroups_of(pid_t pid)
{
    return procfs_read(procfs_own(), pid, "cgroup") ? procfs_own()->buffer.data : "";
}

enum slurm_role slurm_role(environment variables)
{
    if (!names_step(variables))
        return SLURM_NO_STEP;
    int64_t pid = environment_count(variables, "SLURM_TASK_PID", 1);
    bool is_shell =
        environment_get(variables, "SLURM_PTY_PORT") && pid != getpid() && reads_terminal(pid);
    /* A container or hidepid may hide the task from the processes that share its cgroup. */
    const char *cgroups = known(pid) ? cgroups_of((pid_t)pid) : "";
    if (known(pid) && !*cgroups)
        cgroups = cgroups_of(getpid());
    return slurm_role_from(variables, cgroups, is_shell);
}

bool slurm_is_batch_from(environment variables, const char *cgroups)
{
    const char *step = strstr(cgroups, "/step_");
    const char *id = environment_get(variables, "SLURM_STEP_ID");
    if (step)
        return starts_with(step, "/step_batch");
    return !id || is_listed(id, "-5 4294967291") || !task_lists_agree(variables);
}

bool slurm_runs_batch_script(environment variables)
{
    return slurm_is_batch_from(variables, cgroups_of(getpid()));
}
