#include "peakmem/watch/exit_wait.h"
#include <poll.h>

/* The job script leads our process group. The front sees it go only if it is the front's parent. */
static int open_script(const struct run *run, struct procfs *procfs)
{
    pid_t leader = getpgrp();
    struct proc_stat stat = {.parent = run->front, .group = leader};
    if (!run->context.scheduler || leader == run->front)
        return -1;
    while (stat.group == leader && stat.parent != leader)
        if (!procfs_stat(procfs, stat.parent, stat.parent, &stat))
            return -1;
    return stat.parent == leader ? process_open(leader) : -1;
}

struct exit_wait exit_wait_open(const struct run *run, struct procfs *procfs)
{
    if (run->plan->watched_pid)
        return (struct exit_wait){-1, process_open(run->plan->watched_pid)};
    return (struct exit_wait){open_script(run, procfs), -1};
}

bool exit_wait_sleep(struct exit_wait *exit_wait, int *command_fd, double seconds)
{
    struct pollfd ends[] = {{.fd = exit_wait->script_fd, .events = POLLIN},
                            {.fd = exit_wait->watched_fd, .events = POLLIN},
                            {.fd = command_fd ? *command_fd : -1, .events = POLLIN}};
    struct timespec timeout = timespec_of(seconds);
    if (ppoll(ends, COUNT_OF(ends), &timeout, NULL) <= 0)
        return false;
    if (ends[0].revents)
        exit_wait->script_fd = -1;
    if (ends[1].revents)
        exit_wait->watched_fd = -1;
    if (command_fd && ends[2].revents)
        *command_fd = -1;
    return ends[0].revents != 0;
}
