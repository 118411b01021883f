/* All that happens before the command starts. Here a mistake is fatal; later nothing is. */
#pragma once

#include "peakmem/env/environment.h"
#include "peakmem/watch/run.h"

/* Describes the job that `variables` tell of. */
void setup_run(struct run *run, const struct plan *plan, environment variables);

/* These say what is wrong and return false. */
bool setup_outputs(struct run *run);
bool setup_log(struct run *run);

/* Finds the limit, and notes what the cgroup holds already. This costs as much as all the rest of
 * start-up, and so may be put off for a moment where nothing hangs on the command's first bytes. */
bool setup_cgroup_can_wait(const struct run *run);
void setup_cgroup(struct run *run);

/* The half of that which even the briefest command needs in a job: the limit, and the job's use. */
void setup_limit(struct run *run);

void setup_clock(struct run *run);
