#include "peakmem/measure/cgroup_view.h"

/* Less shared memory than this is locks and semaphores. */
static const int64_t LEAST_SHMEM_BYTES = MIB;

/* Several times what fallocate, the fastest way, adds to tmpfs in a second of CPU time. */
static const double TMPFS_BYTES_PER_S = 32.0 * (double)GIB;

/* System time is counted in hundredths of a second, so the first may be rounding or a stray
 * interrupt. That one stands only for what an ordinary write adds in it. */
static const double ROUNDING_S = 0.01;
static const double ROUNDING_COUNTS_S = 0.001;

/* What each CPU may hold back of a cgroup's count, and from Linux 6.2 of a process's. */
enum { CGROUP_BATCH_PAGES = 64, LEAST_RSS_BATCH_PAGES = 32 };

/* A total falls short now and then, when memory is freed just after the processes are read. */
enum { MOST_SHORT_READINGS = 3 };

struct cgroup_view cgroup_view_at_launch(const struct cgroup_stats *launch)
{
    return (struct cgroup_view){
        .total_bytes = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN},
        .own_anon_bytes = UNKNOWN,
        .latest = {.stats = *launch},
        .others_bytes = {launch->anon_bytes, launch->shmem_bytes, launch->mapped_bytes, UNKNOWN},
        .launch = *launch,
        .others_shmem_bytes = launch->shmem_bytes,
        .kernel_bytes = launch->kernel_bytes,
        .machine_slab_bytes = launch->machine_slab_bytes,
    };
}

/* Shared memory that came since launch: tmpfs files and memfds count though nobody maps them. In a
 * shared cgroup, a change that the tree had too little system time to make is a stranger's. */
static void update_shmem(struct cgroup_view *view, const struct cgroup_reading *reading,
                         const struct bounds *bounds)
{
    int64_t mapped_bytes = bounds->certain_bytes[KIND_SHMEM];
    int64_t total_bytes = reading->stats.shmem_bytes;
    if (reading->is_machine || !known(total_bytes) || !known(view->others_shmem_bytes))
        return;
    int64_t change_bytes = total_bytes - view->latest.stats.shmem_bytes;
    double system_s = view->used[0].system_s + view->used[1].system_s;
    double writing_s = min_f64(view->used[0].all_s + view->used[1].all_s,
                               max_f64(system_s - ROUNDING_S, 0) + ROUNDING_COUNTS_S);
    int64_t most_bytes = (int64_t)min_f64(writing_s * TMPFS_BYTES_PER_S, (double)QUANTITY_MAX);
    int64_t strangers_bytes =
        reading->is_ours ? 0 : change_bytes - clamp_i64(change_bytes, -most_bytes, most_bytes);
    view->others_shmem_bytes =
        clamp_i64(view->others_shmem_bytes + strangers_bytes, 0, total_bytes);
    int64_t rise_bytes = total_bytes - view->others_shmem_bytes;
    view->older_mapped_bytes = min_i64(max_i64(view->older_mapped_bytes, mapped_bytes - rise_bytes),
                                       min_i64(mapped_bytes, view->others_shmem_bytes));
    view->tree_shmem_bytes =
        rise_bytes < LEAST_SHMEM_BYTES ? 0 : rise_bytes + view->older_mapped_bytes;
    view->once_unmapped_bytes =
        max_i64(excess(rise_bytes, bounds->ceiling_bytes[KIND_SHMEM]),
                min_i64(view->once_unmapped_bytes + min_i64(change_bytes, 0), rise_bytes));
    view->most_shmem_bytes = view->tree_shmem_bytes == 0
                                 ? 0
                                 : clamp_i64(view->once_unmapped_bytes + mapped_bytes,
                                             view->tree_shmem_bytes, total_bytes);
}

/* v1 does not say how much of its kernel memory is caches that can be reclaimed, so a rise is taken
 * for such as far as the machine's rose with it. */
static void update_kernel(struct cgroup_view *view, const struct cgroup_reading *reading)
{
    const struct cgroup_stats *stats = &reading->stats;
    if (known(stats->kernel_bytes) && known(view->kernel_bytes)) {
        int64_t change_bytes = stats->kernel_bytes - view->kernel_bytes;
        int64_t cache_bytes = min_i64(excess(stats->machine_slab_bytes, view->machine_slab_bytes),
                                      or_zero(change_bytes));
        view->own_kernel_bytes = or_zero(view->own_kernel_bytes + change_bytes - cache_bytes);
    }
    if (known(stats->kernel_bytes)) {
        view->kernel_bytes = stats->kernel_bytes;
        view->machine_slab_bytes = stats->machine_slab_bytes;
    }
    if (!reading->is_ours)
        view->own_kernel_bytes = 0;
}

static void update_totals(struct cgroup_view *view, const struct cgroup_stats *stats,
                          const struct bounds *bounds)
{
    const int64_t *certain = bounds->certain_bytes;
    view->total_bytes[KIND_ANON] = stats->anon_bytes;
    view->total_bytes[KIND_SHMEM] = stats->shmem_bytes;
    view->total_bytes[KIND_FILE] = stats->mapped_bytes;
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        /* The count of mapped pages includes shared memory. */
        int64_t tree_bytes = certain[kind] + (kind == KIND_FILE ? certain[KIND_SHMEM] : 0);
        int64_t total_bytes = view->total_bytes[kind];
        int64_t noise = noise_bytes(kinds_total(certain));
        if (!known(total_bytes))
            continue;
        if (bounds->ceiling_bytes[kind] - certain[kind] <= noise)
            view->others_bytes[kind] = excess(total_bytes, tree_bytes);
        if (total_bytes + noise + view->lag_bytes >= tree_bytes)
            view->short_readings[kind] = 0;
        else if (view->short_readings[kind] < MOST_SHORT_READINGS)
            view->short_readings[kind]++;
    }
}

static int64_t resident_bytes(const struct cgroup_stats *stats)
{
    return stats->anon_bytes - or_zero(stats->swap_bytes) + or_zero(stats->shmem_bytes);
}

static bool shows_peak(const struct cgroup_stats *stats)
{
    return known(stats->peak_bytes) && known(stats->usage_bytes) && known(stats->anon_bytes);
}

/* The high mark includes page cache, so it is believed only beyond what both readings show. */
static struct cgroup_interval interval_to(const struct cgroup_view *view,
                                          const struct cgroup_reading *reading, int64_t page_bytes)
{
    const struct cgroup_stats *before = &view->latest.stats;
    const struct cgroup_stats *after = &reading->stats;
    struct cgroup_interval interval = {.headroom_bytes = UNKNOWN};
    if (!shows_peak(before) || !shows_peak(after))
        return interval;
    int64_t seen_bytes = max_i64(resident_bytes(before), resident_bytes(after));
    int64_t was_cache_bytes = before->usage_bytes - resident_bytes(before);
    int64_t cache_bytes = after->usage_bytes - resident_bytes(after);
    /* What a stranger added or freed between the readings may have been room for the tree. */
    int64_t taken_bytes =
        reading->is_ours ? seen_bytes : min_i64(resident_bytes(before), resident_bytes(after));
    if (after->swap_bytes <= 0)
        interval.headroom_bytes =
            excess(after->peak_bytes - min_i64(was_cache_bytes, cache_bytes), taken_bytes) +
            view->lag_bytes;
    if (!reading->is_ours || !reading->was_still || after->peak_bytes <= before->peak_bytes)
        return interval;

    /* A file written and removed between two readings raises the mark too, but without faults. If
     * it was on a disk, the page cache has usually moved as well. */
    int64_t high_bytes = after->peak_bytes - max_i64(was_cache_bytes, cache_bytes);
    int64_t faults = excess(after->faults, before->faults);
    int64_t huge_faults =
        known(before->huge_faults) ? excess(after->huge_faults, before->huge_faults) : 0;
    int64_t faulted_bytes =
        faults * page_bytes + min_i64(faults, huge_faults) * huge_page_bytes(page_bytes);
    int64_t spike_bytes = min_i64(high_bytes, resident_bytes(before) + faulted_bytes) - seen_bytes;
    int64_t noise = noise_bytes(high_bytes) + view->lag_bytes;
    int64_t faultless_bytes = high_bytes - seen_bytes - or_zero(spike_bytes);
    interval.spike_bytes = spike_bytes > noise ? spike_bytes : 0;
    if (faultless_bytes > noise && llabs(cache_bytes - was_cache_bytes) <= noise)
        interval.faultless_bytes = faultless_bytes;
    return interval;
}

struct cgroup_interval cgroup_view_update(struct cgroup_view *view,
                                          const struct cgroup_reading *reading,
                                          const struct bounds *bounds, struct cpu_time used,
                                          int64_t page_bytes)
{
    const struct cgroup_stats *stats = &reading->stats;
    struct cgroup_interval interval = interval_to(view, reading, page_bytes);
    view->used[0].all_s += used.all_s;
    view->used[0].system_s += used.system_s;
    view->own_anon_bytes = view->own_swap_bytes = UNKNOWN;
    update_totals(view, stats, bounds);
    if (!known(stats->anon_bytes))
        return interval;
    if (reading->is_ours && known(view->launch.anon_bytes)) {
        view->own_anon_bytes =
            excess(stats->anon_bytes, view->launch.anon_bytes + reading->helper_bytes);
        view->own_swap_bytes = excess(stats->swap_bytes, or_zero(view->launch.swap_bytes));
    }
    int64_t cpus = reading->cpus;
    if (cpus > 0) {
        view->lag_bytes = cpus * CGROUP_BATCH_PAGES * page_bytes;
        view->rss_lag_bytes = cpus * max_i64(LEAST_RSS_BATCH_PAGES, 2 * cpus) * page_bytes;
    }
    update_shmem(view, reading, bounds);
    update_kernel(view, reading);
    view->latest = *reading;
    /* CPU clocks and the cgroup's counts both lag, so time counts for two readings. */
    view->used[1] = view->used[0];
    view->used[0] = (struct cpu_time){0};
    return interval;
}

bool cgroup_view_holds_tree(const struct cgroup_view *view, enum kind kind)
{
    return known(view->total_bytes[kind]) && view->short_readings[kind] < MOST_SHORT_READINGS;
}
