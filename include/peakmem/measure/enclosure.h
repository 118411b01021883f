/* Reads the cgroup around the tree, and keeps track of whether it is the tree's alone. */
#pragma once

#include "peakmem/kernel/cgroup.h"
#include "peakmem/measure/estimate.h"
#include "peakmem/measure/tree.h"

struct enclosure {
    struct cgroup *cgroup;
    bool is_ours; /* once lost, for good: a stranger's share of the baseline is unknown */
    struct pid_list ancestors;
    struct pid_list inmates;
    int64_t ancestors_cpu_ns;
    int64_t ancestors_anon_bytes;
    double listed_s;
    double gauged_s;
    double job_gauged_s;
};

void enclosure_open(struct enclosure *enclosure, struct cgroup *cgroup, struct tree *tree);
void enclosure_close(struct enclosure *enclosure);

/* Reads what is worth reading at this tick; the rest is UNKNOWN. */
struct surroundings enclosure_read(struct enclosure *enclosure, struct tree *tree,
                                   const struct activity *activity);
