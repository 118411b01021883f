/* Reads the cgroup around the tree, and keeps track of whether it is the tree's alone. */
#pragma once

#include "peakmem/kernel/cgroup.h"
#include "peakmem/measure/estimate.h"
#include "peakmem/measure/tree.h"

enum { ANCESTORS_MAX = 32 };

/* The front's ancestors inside the cgroup. No stranger is born there unless one of them runs. */
struct ancestry {
    size_t count;
    pid_t pids[ANCESTORS_MAX];
    int64_t cpu_ns;
};

bool ancestry_is_still(const struct ancestry *ancestry);

struct enclosure {
    struct cgroup *cgroup;
    bool is_ours; /* once lost, for good: a stranger's share of the baseline is unknown */
    struct ancestry ancestry;
    int64_t ancestors_anon_bytes;
    struct pid_list inmates;
    int64_t shmem_bytes;
    bool is_stale; /* the tree has been active since the last reading */
    double listed_s;
    double gauged_s;
    double job_gauged_s;
};

void enclosure_open(struct enclosure *enclosure, struct cgroup *cgroup, struct tree *tree);

/* Reads what is worth reading at this tick; the rest is UNKNOWN. */
struct surroundings enclosure_read(struct enclosure *enclosure, struct tree *tree,
                                   const struct activity *activity);
