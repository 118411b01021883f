/* Reads the cgroup around the tree, and keeps track of whether it is the tree's alone. */
#pragma once

#include "peakmem/tree/scan.h"

enum { ANCESTORS_MAX = 32 };

/* The front's ancestors inside the cgroup. No stranger is born there unless one of them runs. */
struct ancestry {
    size_t count;
    pid_t pids[ANCESTORS_MAX];
    int64_t cpu_ns;
};

struct cgroup_watch {
    struct cgroup *cgroup;
    int64_t cpus;
    bool is_ours; /* once lost, for good: a stranger's share of the baseline is unknown */
    struct ancestry ancestry;
    int64_t ancestors_anon_bytes;
    struct pid_list inside;
    int64_t shmem_bytes;
    int64_t held_bytes; /* what could not be reclaimed, at the last reading */
    bool is_eager;      /* set by a caller that wants a reading at every active tick */
    bool is_stale;      /* the tree has been active since the last reading */
    double listed_s;
    double read_s;
    double job_read_s;
};

void cgroup_watch_open(struct cgroup_watch *watch, struct cgroup *cgroup, const struct scan *scan);

/* Reads what is worth reading at this tick; the rest is UNKNOWN. */
struct cgroup_reading cgroup_watch_read(struct cgroup_watch *watch, const struct scan *scan);

/* Once the tree has ended, for a process that has only the watch's ancestry. */
struct cgroup_reading cgroup_read_last(struct cgroup *cgroup, const struct ancestry *ancestry,
                                       bool was_ours);
