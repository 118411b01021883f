/* The process that the user started. It launches, forwards signals, waits and prints. */
#pragma once

#include "peakmem/watch/plan.h"

/* Returns the exit status, unless it dies as the command did. */
int front_run(const struct plan *plan);

/* For --pid. */
int front_watch(const struct plan *asked);
