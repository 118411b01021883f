#include "peakmem/report/sources/sacct_run.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "peakmem/report/sources/slurm.h"

bool sacct_is_job_list(const char *ids)
{
    return starts_with_digit(ids) && !ids[strspn(ids, "0123456789_+.,[]-")];
}

int sacct_start(const char *ids, pid_t *pid)
{
    char columns[] = SACCT_COLUMNS;
    /* --noconvert keeps sizes from being rounded to two decimals of a large unit. */
    char *words[] = {"sacct", "-P", "--noconvert", "-j", (char *)ids, "-o", columns, NULL};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -errno;
    unsetenv("SLURM_TIME_FORMAT");
    /* Where SIGCHLD is ignored, there would be no status to wait for. */
    signal(SIGCHLD, SIG_DFL);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    int error = posix_spawnp(pid, words[0], &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (error)
        close(ends[0]);
    return error ? -error : ends[0];
}

bool sacct_wait(pid_t pid)
{
    int status = 0;
    return waitpid(pid, &status, 0) == pid && status == 0;
}
