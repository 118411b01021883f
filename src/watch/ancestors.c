#include "peakmem/watch/ancestors.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "peakmem/base/clock.h"

void ancestors_list(pid_t pid, struct pid_list *list)
{
    struct procfs procfs;
    struct proc_stat stat = {.parent = pid};
    int depth = 0;
    bool is_read = procfs_open_own(&procfs);
    while (is_read && stat.parent > 0 && depth++ < GENERATIONS_MAX) {
        pid_list_add(list, stat.parent);
        is_read = procfs_stat(&procfs, stat.parent, stat.parent, &stat);
    }
    procfs_close(&procfs);
}

/* A site's shell script may have our name too. */
static bool runs_our_program(const struct procfs *procfs, pid_t pid)
{
    struct stat ours;
    struct stat theirs;
    return fstatat(procfs->dir, "self/exe", &ours, 0) == 0 &&
           fstatat(procfs->dir, phrase_of("%d/exe", pid).text, &theirs, 0) == 0 &&
           ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

pid_t ancestors_outer_command(int generations)
{
    struct procfs procfs;
    struct proc_stat stat = {.parent = getppid()};
    pid_t found = 0;
    pid_t child = getpid();
    bool is_read = procfs_open_own(&procfs);
    for (int depth = 0; is_read && !found && stat.parent > 0 && depth < generations; depth++) {
        pid_t pid = stat.parent;
        is_read = procfs_stat(&procfs, pid, pid, &stat);
        if (is_read && strcmp(stat.name, "peakmem") == 0 && runs_our_program(&procfs, pid))
            found = child;
        child = pid;
    }
    procfs_close(&procfs);
    return found;
}

static const char *entry_holding(environment variables, const char *value)
{
    for (; *variables; variables++)
        if (strchr(*variables, '=') == value - 1)
            return *variables;
    return NULL;
}

static bool has_entry(struct procfs *procfs, pid_t pid, const char *entry)
{
    return procfs_read(procfs, pid, "environ") &&
           memmem(procfs->buffer.data, procfs->buffer.length, entry, strlen(entry) + 1);
}

static double age_of(const struct procfs *procfs, const struct proc_stat *stat)
{
    return max_f64(clock_seconds(CLOCK_BOOTTIME) - (double)stat->start_ticks * procfs->tick_s, 0);
}

pid_t ancestors_job_script(pid_t pid, environment variables, const char *job_id, double *start)
{
    const char *entry = entry_holding(variables, job_id);
    struct procfs procfs;
    struct proc_stat stat;
    bool is_read = procfs_open_own(&procfs);
    *start = UNKNOWN;
    for (int depth = 0; is_read && depth < GENERATIONS_MAX && procfs_stat(&procfs, pid, pid, &stat);
         depth++) {
        *start = clock_seconds(CLOCK_REALTIME) - age_of(&procfs, &stat);
        is_read = entry && has_entry(&procfs, stat.parent, entry);
        pid = is_read ? stat.parent : pid;
    }
    procfs_close(&procfs);
    return pid;
}

double ancestors_age_s(pid_t pid)
{
    struct procfs procfs;
    struct proc_stat stat;
    bool is_read = procfs_open_own(&procfs) && procfs_stat(&procfs, pid, pid, &stat);
    double age_s = is_read ? age_of(&procfs, &stat) : UNKNOWN;
    procfs_close(&procfs);
    return age_s;
}
