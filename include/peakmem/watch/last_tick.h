/* What the front can tell the estimator once the command has ended. */
#pragma once

#include "peakmem/watch/run.h"

/* Also sets the outcome's `left_running` and `left_growing`, which can take 0.2 s. */
struct tick last_tick_read(struct run *run, const struct observation *seen,
                           struct outcome *outcome);
