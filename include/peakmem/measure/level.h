/* What the tree holds at one tick: the processes' bounds, weighed against the cgroup. Pure. */
#pragma once

#include "peakmem/measure/cgroup_view.h"
#include "peakmem/measure/snapshot.h"

struct level {
    struct snapshot certain;
    struct snapshot corroborated;
    int64_t ceiling_bytes;
    int64_t nonfile_bytes;          /* the ceiling without mapped files */
    int64_t doubt_bytes;            /* what a page walk could resolve */
    int64_t unmapped_bytes;         /* the part of the ceiling that no page walk can: tmpfs data */
    int64_t mappable_bytes;         /* what the mapped files hold beyond the ceiling */
    int64_t beyond_processes_bytes; /* anonymous memory that our cgroup shows and no process does */
};

struct level level_of(const struct bounds *bounds, const struct cgroup_view *cgroup, double at_s);

/* What the batch job holds on this node besides the tree. Start each figure as what the job held at
 * launch, which is UNKNOWN without a job's cgroup. */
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
