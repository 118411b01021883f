/* What the batch job holds on this node besides the tree. Pure. */
#pragma once

#include "peakmem/measure/snapshot.h"

/* Start each figure as what the job held at launch, which is UNKNOWN without a job's cgroup. */
struct rest_of_job {
    int64_t job_high_bytes, job_bytes;  /* the whole job's highest reading, and its latest */
    int64_t latest_bytes, before_bytes; /* the rest, at the last two readings */
};

/* `job_bytes` may be UNKNOWN. Returns the rest, beside a tree at that level and ceiling. */
int64_t rest_of_job_update(struct rest_of_job *rest, int64_t job_bytes, const struct snapshot *tree,
                           int64_t ceiling_bytes);

/* How far the whole job has risen above the run's ceiling. */
int64_t rest_of_job_high(const struct rest_of_job *rest, const struct snapshot *peak,
                         int64_t ceiling_bytes);
