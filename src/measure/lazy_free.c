#include "peakmem/measure/lazy_free.h"

/* Less than this may be the lag of the cgroup's counts, and changes no request. */
static const int64_t LEAST_BYTES = 16 * MIB;

/* Writing freed pages again shows in no counter but CPU time. So that asks for a walk, less often
 * the more of it walks have found harmless. If much is unchecked at the end, all pages count. */
static bool needs_check(const struct lazy_free *lazy)
{
    return lazy->unchecked_cpu_s > clamp_f64(lazy->checked_cpu_s / 4, 0.002, 1);
}

static bool has_much_unchecked(const struct lazy_free *lazy)
{
    return lazy->unchecked_cpu_s > 0.015 + lazy->checked_cpu_s / 2;
}

/* `hinted_bytes` was hinted both before the walk and after it: pages may be freed during one. */
static void settle(struct lazy_free *lazy, int64_t hinted_bytes, int64_t found_bytes, bool is_ours)
{
    /* In a shared cgroup, a hint that has since fallen may have been another process's. */
    int64_t claimed_bytes = is_ours ? hinted_bytes : lazy->most_hinted_bytes;
    int64_t high_bytes = lazy->hinted.high_bytes + excess(claimed_bytes, found_bytes);
    lazy->settled_high_bytes =
        max_i64(lazy->settled_high_bytes, min_i64(high_bytes, lazy->proven.high_bytes));
    lazy->was_reused |= found_bytes + LEAST_BYTES < min_i64(lazy->proven.free_bytes, hinted_bytes);
    lazy->false_bytes = excess(lazy->false_bytes + hinted_bytes, found_bytes);
    lazy->hinted.high_bytes = lazy->most_hinted_bytes = 0;
    lazy->checked_cpu_s += lazy->unchecked_cpu_s;
    lazy->unchecked_cpu_s = 0;
    lazy->proven = (struct lazy_need){found_bytes,
                                      lazy->hinted.now_bytes + excess(claimed_bytes, found_bytes)};
}

static void update_need(struct lazy_need *need, const struct lazy_free *lazy, int64_t free_bytes,
                        const struct estimate *estimate)
{
    /* A tree that was growing may have gone on up to the moment at which it freed. */
    int64_t early_bytes = lazy->was_growing ? min_i64(need->free_bytes, free_bytes) : free_bytes;
    int64_t high_bytes = max_i64(need->now_bytes, estimate->ceiling_now_bytes - early_bytes) +
                         estimate->spike_doubt_bytes + estimate->exited_growth_bytes;
    int64_t reached_bytes = estimate->ceiling.bytes > lazy->ceiling_bytes
                                ? estimate->ceiling.bytes
                                : snapshot_total(&estimate->high);
    high_bytes = max_i64(high_bytes, reached_bytes - max_i64(need->free_bytes, free_bytes));
    *need = (struct lazy_need){free_bytes, estimate->ceiling_now_bytes - free_bytes,
                               max_i64(need->high_bytes, high_bytes)};
}

static int64_t hint_of(const struct lazy_free *lazy, const struct estimate *estimate)
{
    int64_t bytes =
        min_i64(lazy->cgroup_bytes - lazy->false_bytes, estimate->certain.bytes[KIND_ANON]);
    return bytes > LEAST_BYTES ? bytes : 0;
}

static void update(struct lazy_free *lazy, const struct tick *tick, int64_t found_bytes,
                   const struct estimate *estimate)
{
    if (known(tick->cgroup.stats.lazy_free_bytes))
        lazy->cgroup_bytes = tick->cgroup.stats.lazy_free_bytes;
    lazy->false_bytes = min_i64(lazy->false_bytes, lazy->cgroup_bytes);
    if (!lazy->has_any)
        lazy->settled_high_bytes = lazy->ceiling_bytes;
    int64_t walked_bytes = min_i64(lazy->hinted.free_bytes, hint_of(lazy, estimate));
    /* The pages of a process that is exiting are still in the cgroup, but no walk finds them. */
    if (known(found_bytes) && estimate->certain.processes > 0)
        settle(lazy, walked_bytes, found_bytes, estimate->is_own_cgroup);
    int64_t hinted_bytes = hint_of(lazy, estimate);
    if (tick->has_walk)
        lazy->walked_hint_bytes = known(found_bytes) ? found_bytes : hinted_bytes;
    int64_t grown_bytes = estimate->ceiling_now_bytes - lazy->held_bytes;
    /* Time spent on taking or freeing memory is accounted for. */
    if (lazy->proven.free_bytes > 0 && estimate->certain.processes > 0 &&
        llabs(grown_bytes) + llabs(hinted_bytes - lazy->hinted.free_bytes) < noise_bytes(0))
        lazy->unchecked_cpu_s += tick->cpu_s - lazy->cpu_s;
    lazy->was_reused |= tick->is_last && has_much_unchecked(lazy);
    update_need(&lazy->hinted, lazy, hinted_bytes, estimate);
    update_need(&lazy->proven, lazy, min_i64(lazy->proven.free_bytes, hinted_bytes), estimate);
    lazy->has_any |= hinted_bytes > 0;
    if (!lazy->has_any)
        lazy->hinted.high_bytes = lazy->proven.high_bytes = 0;
    lazy->most_hinted_bytes = max_i64(lazy->most_hinted_bytes, hinted_bytes);
    lazy->was_growing = grown_bytes > noise_bytes(0);
    lazy->cpu_s = tick->cpu_s;
    lazy->held_bytes = estimate->ceiling_now_bytes;
    lazy->ceiling_bytes = estimate->ceiling.bytes;
    lazy->rest_of_job_bytes = max_i64(lazy->rest_of_job_bytes, estimate->certain.rest_of_job_bytes);
}

static void lower_to(struct snapshot *snapshot, int64_t total_bytes)
{
    snapshot_trim(snapshot, &(struct snapshot){0}, total_bytes);
}

struct estimate lazy_free_leave_out(struct lazy_free *lazy, const struct tick *tick,
                                    int64_t found_bytes, struct estimate estimate)
{
    int64_t was_proven_bytes = lazy->proven.free_bytes;
    update(lazy, tick, found_bytes, &estimate);
    if (!lazy->has_any)
        return estimate;
    int64_t proven_bytes = lazy->proven.free_bytes;
    estimate.lazy_doubt_bytes = needs_check(lazy)
                                    ? lazy->most_hinted_bytes
                                    : excess(lazy->hinted.free_bytes, lazy->walked_hint_bytes);
    estimate.lazy_now_bytes = lazy->hinted.free_bytes;
    lower_to(&estimate.certain, snapshot_total(&estimate.certain) - lazy->hinted.free_bytes);
    if (lazy->was_reused)
        return estimate;

    int64_t most_bytes = max_i64(lazy->settled_high_bytes, lazy->proven.high_bytes);
    int64_t least_bytes =
        tick->is_last ? most_bytes : max_i64(lazy->settled_high_bytes, lazy->hinted.high_bytes);
    estimate.lazy_free_bytes = excess(snapshot_total(&estimate.peak), most_bytes);
    estimate.ceiling_now_bytes -= proven_bytes;
    lower_to(&estimate.corroborated, snapshot_total(&estimate.corroborated) - proven_bytes);
    lower_to(&estimate.high,
             snapshot_total(&estimate.high) - max_i64(was_proven_bytes, proven_bytes));
    estimate.high = *snapshot_higher(&estimate.high, &estimate.corroborated);
    lower_to(&estimate.peak, most_bytes);
    lower_to(&estimate.confirmed_peak, min_i64(least_bytes, most_bytes));
    estimate.certain_peak_bytes =
        min_i64(estimate.certain_peak_bytes, snapshot_total(&estimate.confirmed_peak));
    estimate.ceiling.bytes = min_i64(estimate.ceiling.bytes, most_bytes);
    estimate.ceiling.nonfile_bytes = min_i64(estimate.ceiling.nonfile_bytes, most_bytes);
    /* The free pages may have hidden a time at which the rest of the job was higher. */
    if (known(estimate.other_bytes) && estimate.lazy_free_bytes > 0)
        estimate.other_bytes = max_i64(estimate.other_bytes, lazy->rest_of_job_bytes);
    return estimate;
}
