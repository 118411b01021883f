/* What the cgroup's counters say of the tree. They include every other process in the cgroup, so
 * this keeps track of the others' part. Without a cgroup, the machine's counters stand in. Pure. */
#pragma once

#include "peakmem/measure/accounts.h"

struct cpu_time {
    double all_s, system_s;
};

struct cgroup_view {
    struct cgroup_stats launch;
    struct cgroup_reading latest;
    struct cpu_time used[2]; /* by the tree since the latest reading, and up to it */
    int64_t lag_bytes;       /* how far a count may be out of date */
    int64_t rss_lag_bytes;   /* the same for a process's RSS */

    /* UNKNOWN at a tick that did not read the cgroup. */
    int64_t total_bytes[KIND_COUNT]; /* the tree's and the others' */
    int64_t own_anon_bytes;          /* the rise since launch, if there are no others */
    int64_t own_swap_bytes;

    /* The total less the tree's part, when the processes last left no doubt about that. */
    int64_t others_bytes[KIND_COUNT];
    int short_readings[KIND_COUNT]; /* in a row, whose total was less than the tree surely holds */

    /* Shared memory, which includes tmpfs files that no process maps. */
    int64_t others_shmem_bytes;  /* what was there at launch, and what others have added */
    int64_t older_mapped_bytes;  /* how much of that the tree has mapped */
    int64_t once_unmapped_bytes; /* of the rest, what has been unmapped and so may still be */
    int64_t tree_shmem_bytes;    /* the least that is the tree's, mapped or not, */
    int64_t most_shmem_bytes;    /* and the most */

    /* Kernel memory, page tables included. */
    int64_t own_kernel_bytes;   /* the rise since launch; 0 if there are others */
    int64_t kernel_bytes;       /* the last total that was known, */
    int64_t machine_slab_bytes; /* and the machine's reclaimable part at that time */
};

/* What the cgroup's high mark shows of the time between two readings. */
struct cgroup_interval {
    int64_t spike_bytes;     /* how far the tree passed both readings, or 0 */
    int64_t faultless_bytes; /* how much further it may have, in tmpfs */
    int64_t headroom_bytes;  /* the most by which it can have, or UNKNOWN */
};

struct cgroup_view cgroup_view_at_launch(const struct cgroup_stats *launch);

/* `used` is by the tree since the tick before. */
struct cgroup_interval cgroup_view_update(struct cgroup_view *view,
                                          const struct cgroup_reading *reading,
                                          const struct bounds *bounds, struct cpu_time used,
                                          int64_t page_bytes);

/* Even a shared cgroup holds all that the tree does, unless the tree has left it or maps what was
 * charged elsewhere. */
bool cgroup_view_holds_tree(const struct cgroup_view *view, enum kind kind);
