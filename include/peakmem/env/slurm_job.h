/* What Slurm's variables say of the job, and of the step within it. */
#pragma once

#include "peakmem/env/slurm_step.h"
#include "peakmem/record/record.h"

/* `record->cpus` holds SLURM_CPUS_ON_NODE, or with `cpus_were_given` the user's own figure. */
void slurm_job_describe(environment variables, bool cpus_were_given, struct record *record);

/* A job submitted from a job has its parent's SLURM_MEM_PER_* beside its own. The limit on the
 * job's cgroup, which may be UNKNOWN, tells which is which. */
void slurm_job_settle_memory(environment variables, int64_t cgroup_bytes, struct record *record);
