/* Files that a job has put in tmpfs, for a job that has no cgroup to count them. */
#pragma once

#include "peakmem/base/quantity.h"

/* The user's files under /dev/shm, and /tmp if that is a tmpfs, that last changed between these
 * two times by the clock. Gives up after a few thousand entries, with what it has by then. */
int64_t staged_bytes_between(double from, double to);
