/* Stands in for pyxis: a task with CONTAINER set starts in namespaces of its own, where nothing is
 * in /usr/local/share or /usr/local/libexec. */
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <slurm/spank.h>

SPANK_PLUGIN(container, 1)

static int write_to(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    return dprintf(fd, "%s", text) < 0 || close(fd);
}

static int map_to_itself(const char *path, unsigned id)
{
    char line[32];
    snprintf(line, sizeof line, "%u %u 1", id, id);
    return write_to(path, line);
}

int slurm_spank_task_init(spank_t job, int count, char *arguments[])
{
    (void)count, (void)arguments;
    char value[8];
    uid_t user = geteuid();
    gid_t group = getegid();
    if (spank_getenv(job, "CONTAINER", value, sizeof value) != ESPANK_SUCCESS)
        return 0;
    return -(prctl(PR_SET_DUMPABLE, 1) || unshare(CLONE_NEWUSER | CLONE_NEWNS) ||
             write_to("/proc/self/setgroups", "deny") ||
             map_to_itself("/proc/self/uid_map", user) ||
             map_to_itself("/proc/self/gid_map", group) ||
             mount("none", "/usr/local/share", "tmpfs", 0, NULL) ||
             mount("none", "/usr/local/libexec", "tmpfs", 0, NULL));
}
