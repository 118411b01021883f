/* All that happens before the command starts. Here a mistake is fatal; later nothing is. */
#pragma once

#include "peakmem/run/run.h"
#include "peakmem/site/environment.h"

/* Describes the job that `variables` tell of, and the cgroup of `pid` (0 for our own). */
void setup_run(struct run *run, const struct plan *plan, environment variables, pid_t pid);

/* These say what is wrong and return false. */
bool setup_outputs(struct run *run);
bool setup_log(struct run *run);

/* Starts the clock, and notes what the cgroup holds already. */
void setup_baseline(struct run *run);
