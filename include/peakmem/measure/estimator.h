/* Turns each tick's readings into an estimate of the tree's memory. Pure. */
#pragma once

#include "peakmem/measure/lazy_free.h"

/* What was known before the first tick. */
struct launch_facts {
    int64_t page_bytes;
    bool is_attached; /* the first processes to be listed have an unknown past */
    struct cgroup_stats stats;
    int64_t job_bytes;
};

/* All that is known of the tree as a whole. It holds no pointers, so it can be handed to the
 * process that sees the command exit. */
struct estimator_state {
    struct fault_sizes fault_sizes;
    bool has_unknown_past;
    bool is_attached;
    double listed_at_s;
    double growth_bytes_per_s; /* up to then */
    struct reaping reaping;
    struct bounds bounds;
    struct cgroup_view cgroup;
    struct level level;
    struct highs highs;
    struct lazy_free lazy_free;
    struct rest_of_job rest_of_job;
    struct cpu_time used;
    int64_t largest_page_table_bytes;
    struct estimate result;
};

struct estimator {
    struct members members;
    struct estimator_state state;
};

/* Returns the estimate of a tree that has not been seen yet. */
struct estimate estimator_init(struct estimator *estimator, const struct launch_facts *launch);
struct estimate estimator_tick(struct estimator *estimator, const struct tick *tick);

/* For the last tick, at which every process has ended. */
struct estimate estimator_finish(struct estimator_state *state, const struct tick *last);
