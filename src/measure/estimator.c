#include "peakmem/measure/estimator.h"

static int64_t peak_bytes(const struct estimator_state *state)
{
    return snapshot_total(highs_peak(&state->highs));
}

static void renew_level(struct estimator_state *state, double at_s, int64_t job_bytes)
{
    struct level *level = &state->level;
    *level = level_of(&state->bounds, &state->cgroup, at_s);
    level->certain.rest_of_job_bytes = level->corroborated.rest_of_job_bytes = rest_of_job_update(
        &state->rest_of_job, job_bytes, &level->corroborated, level->ceiling_bytes);
}

static void note_certain(struct estimator_state *state, const struct snapshot *certain)
{
    struct estimate *result = &state->result;
    result->certain_peak_bytes = max_i64(result->certain_peak_bytes, snapshot_total(certain));
    snapshot_raise(&state->highs.confirmed, certain);
    snapshot_raise(&result->high, certain);
}

/* A walk tells more of the tick before it, so it is applied first. Returns the lazily freed pages
 * that it found. */
static int64_t apply_walk(struct estimator_state *state, struct members *members)
{
    struct estimate *result = &state->result;
    const struct level *level = &state->level;
    int64_t confirmed_bytes = snapshot_total(&state->highs.confirmed);
    struct walk_totals totals = page_walk_apply(members);
    state->bounds = bounds_of(members, result->mapped_data);
    renew_level(state, level->certain.at_s, UNKNOWN);
    result->walked_share_bytes = totals.share_bytes;
    result->walked_mapped_bytes = snapshot_mapped(&level->certain);
    result->walk_left_doubt_bytes = level->doubt_bytes;
    highs_after_walk(&state->highs, &level->certain,
                     (struct ceiling){level->ceiling_bytes, level->nonfile_bytes});
    note_certain(state, &level->certain);
    if (peak_bytes(state) > confirmed_bytes && level->certain.processes > 0)
        result->top = top_of(members, NULL, peak_bytes(state));
    return totals.lazy_free_bytes;
}

/* Under --pid, the last faults of the process go to a parent outside the tree, where we cannot
 * read them. So it is taken to have gone on growing at its last rate. */
static void extend_growth(struct estimator_state *state, struct between *between, double at_s)
{
    struct exited *exited = &between->exited;
    double elapsed_s = at_s - state->listed_at_s;
    if (state->is_attached && exited->held_bytes > 0 && state->reaping.late_faults > 0)
        exited->growth_bytes =
            max_i64(exited->growth_bytes, (int64_t)(state->growth_bytes_per_s * elapsed_s));
    bool has_rate = !state->has_unknown_past && elapsed_s > 0;
    state->growth_bytes_per_s = has_rate ? (double)between->living.grown_bytes / elapsed_s : 0;
    state->listed_at_s = at_s;
}

static struct between update_processes(struct estimator_state *state, struct members *members,
                                       const struct tick *tick)
{
    struct bounds *bounds = &state->bounds;
    struct between between = {.before = state->level};
    fault_sizes_update(&state->fault_sizes, members, tick->cgroup.stats.huge_faults);
    if (tick->is_unchanged)
        return between;
    struct exited exited =
        exited_since(&state->reaping, members, bounds, tick, &state->fault_sizes);
    if (!state->has_unknown_past)
        between.exited = exited;
    between.living =
        accounts_update(members, bounds, &state->fault_sizes, tick, state->has_unknown_past);
    extend_growth(state, &between, tick->at_s);
    members_advance(members);
    int64_t library_bytes = bounds->library_bytes;
    *bounds = bounds_of(members, tick->mapped_data);
    between.freed_file_bytes = bounds->freed_bytes[KIND_FILE];
    /* Every process that ends drops its libraries, and the next maps them again. */
    between.freed_bytes =
        kinds_total(bounds->freed_bytes) - min_i64(between.freed_file_bytes, library_bytes);
    state->has_unknown_past = false;
    return between;
}

/* Nothing tells what a spike was made of, so it gets the parts of the tick that held more. */
static struct snapshot nearest_snapshot(const struct between *between)
{
    const struct snapshot *now = &between->now.certain;
    const struct snapshot *before = &between->before.certain;
    struct snapshot nearest = snapshot_charged(before) > snapshot_charged(now) ? *before : *now;
    nearest.at_s = now->at_s;
    return nearest;
}

static struct snapshot spike_to(const struct between *between, int64_t total_bytes)
{
    struct snapshot nearest = nearest_snapshot(between);
    bool fits = snapshot_total(&nearest) <= total_bytes;
    return snapshot_lifted_to(fits ? nearest : between->now.certain, total_bytes);
}

static void note_spikes(struct estimator_state *state, const struct between *between)
{
    const struct snapshot *before = &between->before.certain;
    int64_t table_bytes = max_i64(before->page_table_bytes, between->now.certain.page_table_bytes);
    struct snapshot spike = {0};
    if (between->living.spike_bytes > 0)
        spike = spike_to(between, between->living.spike_bytes + table_bytes);
    if (between->cgroup.spike_bytes > 0) {
        /* The cgroup's high mark says nothing of files, so only those mapped throughout count. */
        struct snapshot in_cgroup = nearest_snapshot(between);
        in_cgroup.bytes[KIND_FILE] = excess(before->bytes[KIND_FILE], between->freed_file_bytes);
        in_cgroup.bytes[KIND_ANON] += between->cgroup.spike_bytes;
        in_cgroup.source = SOURCE_CGROUP;
        snapshot_raise(&spike, &in_cgroup);
    }
    note_certain(state, &spike);
}

/* The tree has held at least what any one process has, even before we came or after we last
 * looked. `ru_maxrss_bytes` is 0 until the last tick. */
static void note_largest(struct estimator_state *state, const struct between *between,
                         int64_t ru_maxrss_bytes)
{
    const struct bounds *bounds = &state->bounds;
    struct highs *highs = &state->highs;
    int64_t *table_bytes = &state->largest_page_table_bytes;
    int64_t rss_bytes = max_i64(bounds->largest_bytes, ru_maxrss_bytes);
    int64_t missed_bytes = excess(rss_bytes, highs->largest_rss_bytes);
    if (bounds->largest_bytes >= highs->largest_rss_bytes)
        *table_bytes = max_i64(bounds->largest_page_table_bytes,
                               bounds->holders.count == 1 ? *table_bytes : 0);
    highs_note_largest(highs, rss_bytes);
    /* In a tree of several processes, growth that we missed may have come on top of the peak. */
    if (ru_maxrss_bytes > 0 && state->result.most_processes > 1)
        highs_confirm_doubt(
            highs, highs_peak(highs),
            min_i64(missed_bytes, excess(ru_maxrss_bytes, highs->inferred_rss_bytes)),
            DOUBT_UNSEEN);

    int64_t confirmed_bytes = snapshot_total(&highs->confirmed);
    int64_t noise = confirmed_bytes > 0 ? noise_bytes(confirmed_bytes) : 0;
    int64_t alone_bytes = rss_bytes + (missed_bytes > noise ? *table_bytes : 0);
    if (alone_bytes <= confirmed_bytes)
        return;
    struct snapshot alone = snapshot_lifted_to(highs->confirmed, alone_bytes);
    if (alone_bytes - confirmed_bytes > noise) {
        alone = spike_to(between, alone_bytes);
        alone.source = SOURCE_PROCESS;
    }
    note_certain(state, &alone);
}

/* However late the tick came, a process whose faults have been growth tells by its last ones how
 * far it got. For one that leaves nobody behind, ru_maxrss will tell better. */
static bool infer_last_growth(struct estimator_state *state, struct between *between,
                              int64_t ceiling_bytes)
{
    struct exited_process *grower = &between->exited.grower;
    int64_t tree_bytes = between->living.throughout_bytes + grower->counted_bytes +
                         between->before.certain.page_table_bytes;
    int64_t cut_bytes = excess(tree_bytes, ceiling_bytes);
    int64_t before_bytes = peak_bytes(state);
    if (grower->counted_bytes == 0 || state->bounds.holders.count == 0 ||
        tree_bytes - cut_bytes - before_bytes <= noise_bytes(before_bytes))
        return false;
    struct snapshot *inferred = &state->highs.inferred;
    *inferred = snapshot_lifted_to(between->before.certain, tree_bytes - cut_bytes);
    inferred->at_s = between->now.certain.at_s;
    inferred->source = SOURCE_TREE;
    state->highs.inferred_rss_bytes = grower->rss_bytes - cut_bytes;
    state->result.high = *inferred;
    grower->counted_bytes -= cut_bytes;
    return true;
}

/* A parent learns its children's CPU time only to a hundredth of a second, in which they can do
 * much. The last tick's is exact. */
static void update_cgroup(struct estimator_state *state, struct between *between,
                          const struct tick *tick)
{
    static const double AMPLE_CPU_S = 1e6;
    bool is_exact = tick->is_last || between->exited.growth_bytes == 0;
    struct cpu_time used = {tick->cpu_s - state->used.all_s, tick->system_s - state->used.system_s};
    if (!is_exact || used.all_s < 0)
        used.system_s = used.all_s = AMPLE_CPU_S;
    else if (used.system_s < 0)
        used.system_s = used.all_s;
    between->cgroup = cgroup_view_update(&state->cgroup, &tick->cgroup, &state->bounds, used,
                                         state->fault_sizes.page_bytes);
    state->used = (struct cpu_time){tick->cpu_s, tick->system_s};
}

static void take_step(struct estimator_state *state, struct members *members,
                      const struct tick *tick)
{
    struct estimate *result = &state->result;
    const struct level *now = &state->level;
    int64_t before_bytes = peak_bytes(state);
    struct between between = update_processes(state, members, tick);
    update_cgroup(state, &between, tick);
    renew_level(state, tick->at_s, tick->cgroup.job_bytes);
    between.now = *now;

    note_certain(state, &now->certain);
    note_spikes(state, &between);
    snapshot_raise(&state->highs.corroborated, &now->corroborated);
    snapshot_raise(&result->high, &now->corroborated);
    if (tick->is_last)
        highs_after_exit(&state->highs, tick->largest_rss_bytes);
    note_largest(state, &between, tick->largest_rss_bytes);

    int64_t ceiling_bytes = highs_raise_ceiling(&state->highs, &between);
    highs_confirm_doubt(&state->highs, &now->certain, now->unmapped_bytes, DOUBT_UNMAPPED);
    bool is_inferred = infer_last_growth(state, &between, ceiling_bytes);
    if (!tick->is_unchanged && peak_bytes(state) > before_bytes && now->certain.processes > 0)
        result->top =
            top_of(members, is_inferred ? &between.exited.grower : NULL, peak_bytes(state));
    result->spike_doubt_bytes = between.living.spike_doubt_bytes;
    result->exited_growth_bytes = between.exited.growth_bytes;
}

static void update_result(struct estimator_state *state, const struct tick *tick)
{
    struct estimate *result = &state->result;
    const struct level *level = &state->level;
    const struct bounds *bounds = &state->bounds;
    result->at_s = tick->at_s;
    result->is_last = tick->is_last;
    result->certain = level->certain;
    result->corroborated = level->corroborated;
    result->high = *snapshot_higher(&result->high, &level->corroborated);
    result->ceiling_now_bytes = level->ceiling_bytes;
    result->mapped_data =
        tick->is_unchanged || tick->is_last ? result->mapped_data : tick->mapped_data;
    result->is_own_cgroup = state->cgroup.latest.is_ours;
    result->confirmed_peak = state->highs.confirmed;
    result->peak = *highs_peak(&state->highs);
    result->ceiling = highs_ceiling(&state->highs, tick->largest_rss_bytes > 0);
    result->other_bytes =
        rest_of_job_high(&state->rest_of_job, &result->peak, result->ceiling.bytes);
    result->largest_process_bytes = state->highs.largest_rss_bytes;
    result->virtual_bytes = max_i64(result->virtual_bytes, bounds->virtual_bytes);
    result->swap_high_bytes = max_i64(result->swap_high_bytes, level->certain.swap_bytes);
    result->most_processes = max_i64(result->most_processes, bounds->holders.count);
    result->faults = bounds->faults + state->reaping.orphan_faults;
    result->doubt_bytes = level->doubt_bytes;
    result->summed_bytes = bounds->summed_bytes;
}

static struct estimate advance(struct estimator_state *state, struct members *members,
                               const struct tick *tick)
{
    struct estimate *result = &state->result;
    result->high = (struct snapshot){0};
    result->walked_mapped_bytes = result->walked_share_bytes = UNKNOWN;
    result->spike_doubt_bytes = result->exited_growth_bytes = 0;
    if (tick->is_unchanged) {
        state->listed_at_s = tick->at_s;
        state->growth_bytes_per_s = 0;
    }
    members_match(members, tick);
    int64_t lazy_bytes = tick->has_walk ? apply_walk(state, members) : UNKNOWN;
    if (!tick->is_unchanged || known(tick->cgroup.stats.anon_bytes))
        take_step(state, members, tick);
    update_result(state, tick);
    return lazy_free_leave_out(&state->lazy_free, tick, lazy_bytes, *result);
}

struct estimate estimator_tick(struct estimator *estimator, const struct tick *tick)
{
    struct members unlisted = {0};
    return advance(&estimator->state, tick->is_unchanged ? &unlisted : &estimator->members, tick);
}

struct estimate estimator_finish(struct estimator_state *state, const struct tick *last)
{
    struct members survivors = {0};
    return advance(state, &survivors, last);
}

struct estimate estimator_init(struct estimator *estimator, const struct launch_facts *launch)
{
    estimator->members = (struct members){0};
    estimator->state = (struct estimator_state){
        .fault_sizes = {launch->page_bytes, launch->stats.huge_faults},
        .has_unknown_past = launch->is_attached,
        .is_attached = launch->is_attached,
        .cgroup = cgroup_view_at_launch(&launch->stats),
        .lazy_free = {or_zero(launch->stats.lazy_free_bytes),
                      or_zero(launch->stats.lazy_free_bytes)},
        .rest_of_job = {launch->job_bytes, launch->job_bytes, launch->job_bytes, launch->job_bytes},
    };
    return estimator_tick(estimator,
                          &(struct tick){.is_unchanged = true, .cgroup = CGROUP_NOT_READ});
}
