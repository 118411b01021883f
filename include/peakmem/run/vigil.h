/* The observer's sleep, which the end of the job script or of a watched process cuts short. Without
 * pidfds it is only a sleep. */
#pragma once

#include "peakmem/run/run.h"

struct vigil {
    int script_fd;
    int watched_fd;
};

struct vigil vigil_open(const struct run *run, struct procfs *procfs);

/* Returns whether the job script has just ended. */
bool vigil_sleep(struct vigil *vigil, double seconds);
