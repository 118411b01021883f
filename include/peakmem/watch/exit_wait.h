/* The observer's sleep, which the end of the job script or of a watched process cuts short. Without
 * pidfds it is only a sleep. */
#pragma once

#include "peakmem/watch/run.h"

struct exit_wait {
    int script_fd;
    int watched_fd;
};

struct exit_wait exit_wait_open(const struct run *run, struct procfs *procfs);

/* Returns whether the job script has just ended. The end of `command_fd`'s process, unless that is
 * NULL, also wakes it, once: the descriptor is then set to -1. */
bool exit_wait_sleep(struct exit_wait *exit_wait, int *command_fd, double seconds);
