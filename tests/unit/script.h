/* Scripted readings for the estimator. Processes are named by their ids, and sizes are MiB. */
#pragma once

#include "invariant.h"

#include "peakmem/measure/estimator.h"

enum { PAGES_PER_MIB = 256, SCRIPT_IDS = 32 };

static struct script {
    struct estimator estimator;
    struct estimate estimate;
    struct tick next;
    bool is_idle;
    bool only_computes;
    struct process processes[SCRIPT_IDS]; /* an id of 0 where there is none */
    struct proc_shares shares[SCRIPT_IDS];
} script;

#define assert_figures(peak_mib, ceiling_mib)                                                      \
    do {                                                                                           \
        assert_mib(snapshot_total(&script.estimate.peak), peak_mib, peak_mib);                     \
        assert_mib(script.estimate.ceiling.bytes, ceiling_mib, ceiling_mib);                       \
    } while (0)

static inline struct cgroup_stats *cgroup(void)
{
    return &script.next.cgroup.stats;
}

static inline void begin_with(struct launch_facts launch)
{
    members_free(&script.estimator.members);
    script = (struct script){.next.cgroup = {launch.stats, .job_bytes = UNKNOWN}};
    script.estimate = estimator_init(&script.estimator, &launch);
}

/* `anon_mib` is what the cgroup holds at launch, or UNKNOWN for no cgroup. */
static inline struct launch_facts launch_in(int64_t anon_mib)
{
    struct launch_facts launch = {4096, .stats = CGROUP_STATS_UNKNOWN, .job_bytes = UNKNOWN};
    launch.stats.huge_faults = 0;
    if (known(anon_mib)) {
        launch.stats.anon_bytes = anon_mib * MIB;
        launch.stats.shmem_bytes = launch.stats.mapped_bytes = 0;
    }
    return launch;
}

static inline void begin(int64_t anon_mib)
{
    begin_with(launch_in(anon_mib));
}

static inline struct counters *counters(int id)
{
    return &script.processes[id].counters;
}

static inline void fault(int id, int64_t mib)
{
    counters(id)->faults += mib * PAGES_PER_MIB;
}

static inline void hold(int id, enum kind kind, int64_t mib)
{
    struct counters *now = counters(id);
    now->faults +=
        excess(mib, now->held_bytes[kind] / MIB) * PAGES_PER_MIB / (kind == KIND_FILE ? 16 : 1);
    now->held_bytes[kind] = mib * MIB;
    now->rss_high_bytes = max_i64(now->rss_high_bytes, counters_rss(now));
}

/* Huge pages of 2 MiB. With `grows` false they take the place of others. */
static inline void fault_huge(int id, int64_t mib, bool grows)
{
    struct counters *now = counters(id);
    now->faults += mib / 2;
    cgroup()->huge_faults += mib / 2;
    now->held_bytes[KIND_ANON] += grows ? mib * MIB : 0;
    now->rss_high_bytes = max_i64(now->rss_high_bytes, counters_rss(now));
}

static inline void spawn(int id, int parent, int64_t anon_mib)
{
    script.processes[id] = (struct process){id, parent, "job", {.image = id, .has_memory = true}};
    hold(id, KIND_ANON, anon_mib);
}

static inline void fork_from(int parent, int id)
{
    spawn(id, parent, 0);
    counters(id)->image = counters(parent)->image;
    counters(id)->is_fork = true;
    counters(id)->rss_high_bytes = counters(id)->held_bytes[KIND_ANON] =
        counters(parent)->held_bytes[KIND_ANON];
}

/* The process maps, and reads all of, a file that is among `all_mib` of such in the tree. */
static inline void map_data(int id, enum kind kind, int64_t mib, int64_t all_mib)
{
    hold(id, kind, mib);
    script.processes[id].mapped_files = (struct mapped_files){true, mib * MIB, 0};
    script.next.mapped_data.bytes = all_mib * MIB;
}

static inline void become_zombie(int id)
{
    *counters(id) = (struct counters){.faults = counters(id)->faults};
}

static inline void reap(int id)
{
    counters((int)script.processes[id].parent_id)->reaped_faults +=
        counters_all_faults(counters(id));
    script.processes[id].id = 0;
}

static inline void tick(void)
{
    const struct process *listed[SCRIPT_IDS];
    struct tick *next = &script.next;
    struct estimate before = script.estimate;
    next->at_s += 0.05;
    next->cpu_s += script.is_idle ? 0 : 0.05;
    next->system_s += script.is_idle || script.only_computes ? 0 : 0.05;
    next->processes = listed;
    next->process_count = 0;
    for (int id = 1; id < SCRIPT_IDS && !next->is_last; id++)
        if (script.processes[id].id)
            listed[next->process_count++] = &script.processes[id];
    script.estimate = next->is_last ? estimator_finish(&script.estimator.state, next)
                                    : estimator_tick(&script.estimator, next);
    assert_invariant(&before, next, &script.estimate);
    next->processes = NULL;
    next->has_walk = false;
    next->unseen_births = 0;
    for (int id = 1; id < SCRIPT_IDS; id++)
        script.processes[id].shares = NULL;
}

/* Every process ends, and the front learns their faults and ru_maxrss. */
static inline void last_tick(int64_t largest_mib)
{
    for (int id = 1; id < SCRIPT_IDS; id++)
        script.next.orphan_faults +=
            script.processes[id].id ? counters_all_faults(counters(id)) : 0;
    script.next.is_last = true;
    script.next.largest_rss_bytes = largest_mib * MIB;
    script.next.cgroup = CGROUP_NOT_READ;
    tick();
}

/* The next tick carries a walk that found this. Call it once for each kind. */
static inline void walked(int id, enum kind kind, int64_t proportional_mib, int64_t private_mib)
{
    struct proc_shares *shares = &script.shares[id];
    if (!script.processes[id].shares)
        *shares = (struct proc_shares){0};
    script.processes[id].shares = shares;
    script.next.has_walk = true;
    shares->private_bytes += private_mib * MIB;
    if (kind == KIND_ANON) {
        shares->anon_bytes = counters(id)->held_bytes[KIND_ANON];
        shares->anon_pss_bytes = proportional_mib * MIB;
    } else {
        shares->mapped_pss_bytes += proportional_mib * MIB;
        shares->shmem_pss_bytes += kind == KIND_SHMEM ? proportional_mib * MIB : 0;
    }
}

/* A parent of 300 with two forks. */
static inline void add_pool(void)
{
    spawn(1, 0, 300);
    cgroup()->anon_bytes += known(cgroup()->anon_bytes) ? 300 * MIB : 0;
    tick();
    fork_from(1, 2);
    fork_from(1, 3);
    tick();
}

static inline void begin_pool(int64_t anon_mib)
{
    begin(anon_mib);
    add_pool();
}

static inline void both_forks_fault(int64_t mib)
{
    fault(2, mib);
    fault(3, mib);
}

static inline void walk_finds_all_shared(void)
{
    for (int id = 1; id <= 3; id++)
        walked(id, KIND_ANON, 100, 0);
    tick();
}
