/* All that happens before the command starts. Here a mistake is fatal; later nothing is. */
#pragma once

#include "peakmem/watch/run.h"

/* Describes the job that `variables` tell of. */
void setup_run(struct run *run, const struct plan *plan, environment variables);

/* These say what is wrong and return false. */
bool setup_outputs(struct run *run);
bool setup_log(struct run *run);

/* Finds the limit, and notes what the cgroup holds already. This doubles the time of start-up, so
 * it can wait until the command has started where only the usual report is wanted. */
bool setup_cgroup_can_wait(const struct run *run);
void setup_cgroup(struct run *run);

/* Reads only the limit and the job's use, which even the briefest command in a job reports. */
void setup_limit(struct run *run);

void setup_clock(struct run *run);
