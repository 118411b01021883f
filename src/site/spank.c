/* A Slurm plugin that runs the hooks in the folder named by its argument. Unlike TaskProlog it can
 * come before a plugin that enters a container, and it knows how a task ended. It never fails. */
#include "peakmem/base/base.h"
#include <dirent.h>
#include <grp.h>
#include <sys/wait.h>

#include <slurm/spank.h>

SPANK_PLUGIN(peakmem, 1)

/* slurmstepd's descriptors are root's. Standard error stays, since it is a batch job's. */
static bool close_descriptors(void)
{
    int null = open("/dev/null", O_RDWR);
    bool is_silent = dup2(null, STDIN_FILENO) >= 0 && dup2(null, STDOUT_FILENO) >= 0;
    DIR *open_ones = opendir("/proc/self/fd");
    for (struct dirent *entry; open_ones && (entry = readdir(open_ones));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd > STDERR_FILENO && fd != dirfd(open_ones))
            close(fd);
    }
    return open_ones && closedir(open_ones) == 0 && is_silent;
}

/* At a task's start we are its user already, and at its end root. */
static bool become_user(spank_t job)
{
    uid_t user = 0;
    gid_t group = 0;
    gid_t *groups = NULL;
    int count = 0;
    if (spank_get_item(job, S_JOB_UID, &user) || spank_get_item(job, S_JOB_GID, &group) ||
        spank_get_item(job, S_JOB_SUPPLEMENTARY_GIDS, &groups, &count))
        return false;
    if (geteuid() == 0 && setgroups((size_t)count, groups) != 0)
        return false;
    return setresgid(group, group, group) == 0 && setresuid(user, user, user) == 0;
}

static void run_hook(spank_t job, const char *folder, const char *name, int wait_status)
{
    char path[PATH_MAX];
    char status[16];
    char **variables = NULL;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    snprintf(status, sizeof status, "%d", wait_status);
    pid_t child = spank_get_item(job, S_JOB_ENV, &variables) ? -1 : fork();
    if (child == 0) {
        if (setsid() >= 0 && close_descriptors() && become_user(job))
            execle(path, path, status, (char *)NULL, variables);
        _exit(0);
    }
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
}

int slurm_spank_task_init(spank_t job, int count, char *arguments[])
{
    if (count > 0)
        run_hook(job, arguments[0], "task-prolog", 0);
    return ESPANK_SUCCESS;
}

int slurm_spank_task_exit(spank_t job, int count, char *arguments[])
{
    int wait_status = 0;
    if (count > 0 && spank_get_item(job, S_TASK_EXIT_STATUS, &wait_status) == ESPANK_SUCCESS)
        run_hook(job, arguments[0], "task-epilog", wait_status);
    return ESPANK_SUCCESS;
}
