#include "peakmem/watch/ancestors.h"

void ancestors_list(pid_t pid, struct pid_list *list)
{
    struct proc_stat stat;
    for (int depth = 0; depth < GENERATIONS_MAX && procfs_stat(procfs_own(), pid, pid, &stat);
         depth++) {
        pid_list_add(list, pid);
        pid = stat.parent;
    }
}

/* A site's shell script may have our name too. */
static bool runs_our_program(pid_t pid)
{
    struct stat ours;
    struct stat theirs;
    return fstatat(procfs_own()->dir, "self/exe", &ours, 0) == 0 &&
           fstatat(procfs_own()->dir, phrase_of("%d/exe", pid).text, &theirs, 0) == 0 &&
           ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

pid_t ancestors_outer_command(int generations)
{
    struct proc_stat stat;
    pid_t child = getpid();
    for (pid_t pid = getppid(); generations-- > 0 && procfs_stat(procfs_own(), pid, pid, &stat);
         pid = stat.parent) {
        if (strcmp(stat.name, "peakmem") == 0 && runs_our_program(pid))
            return child;
        child = pid;
    }
    return 0;
}

/* Whether the process has the one of `variables` that holds `value`. */
static bool has_variable(pid_t pid, environment variables, const char *value)
{
    struct procfs *procfs = procfs_own();
    while (*variables && strchr(*variables, '=') != value - 1)
        variables++;
    return *variables && procfs_read(procfs, pid, "environ") &&
           memmem(procfs->buffer.data, procfs->buffer.length, *variables, strlen(*variables) + 1);
}

pid_t ancestors_job_script(pid_t pid, environment variables, const char *job_id)
{
    struct proc_stat stat;
    for (int depth = 0; depth < GENERATIONS_MAX && procfs_stat(procfs_own(), pid, pid, &stat) &&
                        has_variable(stat.parent, variables, job_id);
         depth++)
        pid = stat.parent;
    return pid;
}

double ancestors_age_s(pid_t pid)
{
    struct proc_stat stat;
    if (!procfs_stat(procfs_own(), pid, pid, &stat))
        return UNKNOWN;
    return max_f64(clock_seconds(CLOCK_BOOTTIME) - (double)stat.start_ticks * procfs_own()->tick_s,
                   0);
}
