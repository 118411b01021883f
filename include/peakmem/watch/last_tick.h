/* What the front can tell the estimator once the command has ended. */
#pragma once

#include "peakmem/watch/run.h"

/* Also sets the outcome's count of processes left running. */
struct tick last_tick_read(struct run *run, const struct observation *seen,
                           struct outcome *outcome);
