#include "peakmem/measure/subset.h"

struct whole_tree whole_tree_of(const struct members *members, const struct estimate *estimate,
                                int64_t before_bytes, bool has_walk)
{
    struct whole_tree tree = {.estimate = estimate, .has_walk = has_walk};
    struct subset all = {0};
    EACH (member, members->list, members->count)
        subset_add(&all, member);
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        int64_t borne_bytes = estimate->corroborated.bytes[kind] - all.sums.certain_bytes[kind];
        tree.corroborated_share[kind] =
            clamp_f64(ratio(borne_bytes, all.sums.doubt_bytes[kind]), 0, 1);
    }
    tree.certain_bytes = kinds_total(all.sums.certain_bytes);
    /* A spike that only the cgroup shows may be that of a process which nobody saw. */
    int64_t high_bytes = snapshot_total(&estimate->high);
    if (estimate->high.source != SOURCE_CGROUP &&
        high_bytes > snapshot_total(&estimate->corroborated))
        tree.rise_bytes = excess(high_bytes, before_bytes);
    return tree;
}

/* What a pool holds beyond its processes' own accounts is divided by how much each holds. */
void subset_add(struct subset *subset, const struct member *member)
{
    struct subset_sums *sums = &subset->sums;
    const struct counters *counters = &member->was;
    if (!member->is_counted)
        return;
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        const struct pool *pool = member->accounts[kind].pool;
        int64_t held_bytes = counters->held_bytes[kind];
        double share = ratio(held_bytes, pool->held_bytes);
        sums->certain_bytes[kind] +=
            member->accounts[kind].counted_bytes + scale(pool->spare_bytes, share);
        sums->doubt_bytes[kind] += scale(pool->ceiling_bytes - pool->certain_bytes, share);
        sums->most_held_bytes[kind] = max_i64(sums->most_held_bytes[kind], held_bytes);
        sums->held_bytes += held_bytes;
    }
    sums->processes++;
    sums->page_table_bytes += counters->page_table_bytes;
    sums->largest_bytes =
        max_i64(sums->largest_bytes, counters->rss_high_bytes + counters->page_table_bytes);
    sums->spike_bytes += member->spike_bytes;
    sums->below_mark_bytes += excess(counters->rss_high_bytes, counters_rss(counters));
    sums->reaped_faults += counters->reaped_faults;
}

bool subset_had_exit(const struct subset *subset)
{
    return subset->sums.had_exit || subset->sums.processes < subset->level.processes ||
           (subset->level.processes > 0 &&
            subset->sums.reaped_faults > subset->level.reaped_faults);
}

/* Pages that it shares with the rest of the tree count in full, as they would if it ran alone. */
static struct subset_level level_from(const struct subset_sums *sums, const struct whole_tree *tree)
{
    struct subset_level level = {sums->processes, sums->reaped_faults, sums->page_table_bytes};
    int64_t peak_bytes = sums->page_table_bytes;
    int64_t ceiling_bytes = sums->page_table_bytes;
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        int64_t own_bytes = sums->certain_bytes[kind];
        int64_t least_bytes = max_i64(own_bytes, sums->most_held_bytes[kind]);
        int64_t borne_bytes = scale(sums->doubt_bytes[kind], tree->corroborated_share[kind]);
        level.certain_bytes += least_bytes;
        peak_bytes += max_i64(least_bytes, own_bytes + borne_bytes);
        ceiling_bytes += max_i64(least_bytes, own_bytes + sums->doubt_bytes[kind]);
    }
    int64_t others_bytes = tree->certain_bytes - kinds_total(sums->certain_bytes);
    int64_t most_bytes = min_i64(sums->held_bytes + sums->page_table_bytes,
                                 tree->estimate->ceiling_now_bytes - others_bytes);
    level.marks.peak_bytes = clamp_i64(peak_bytes, level.certain_bytes, most_bytes);
    level.marks.ceiling_bytes = clamp_i64(ceiling_bytes, level.marks.peak_bytes, most_bytes);
    return level;
}

static void raise_marks(struct subset_marks *marks, int64_t peak_bytes, int64_t ceiling_bytes)
{
    marks->peak_bytes = max_i64(marks->peak_bytes, peak_bytes);
    marks->ceiling_bytes = max_i64(marks->ceiling_bytes, max_i64(ceiling_bytes, peak_bytes));
}

static void confirm_up_to(struct subset *subset, int64_t most_bytes)
{
    raise_marks(&subset->confirmed, min_i64(subset->marks.peak_bytes, most_bytes),
                min_i64(subset->marks.ceiling_bytes, most_bytes));
    subset->marks = subset->confirmed;
    subset->highest_held_bytes = 0;
}

/* One that was growing when last read is taken to have made the unread faults, up to its size. */
static int64_t last_growth_bytes(const struct subset_level *was, const struct whole_tree *tree)
{
    int64_t unread_bytes = tree->estimate->exited_growth_bytes;
    return min_i64(unread_bytes,
                   max_i64(tree->rise_bytes, was->is_growing ? was->certain_bytes : 0));
}

void subset_finish(struct subset *subset, const struct whole_tree *tree)
{
    const struct subset_sums *sums = &subset->sums;
    const struct estimate *estimate = tree->estimate;
    const struct subset_level *was = &subset->level;
    struct subset_level now = level_from(sums, tree);
    now.is_growing =
        now.processes ? now.certain_bytes - was->certain_bytes > noise_bytes(0) : was->is_growing;
    if (tree->has_walk && now.processes > 0)
        confirm_up_to(subset, now.marks.ceiling_bytes +
                                  excess(subset->highest_held_bytes, sums->held_bytes));

    int64_t freed_bytes = snapshot_total(&estimate->high) - snapshot_total(&estimate->corroborated);
    int64_t sure_bytes =
        max_i64(sums->largest_bytes, now.certain_bytes + min_i64(sums->spike_bytes, freed_bytes));
    int64_t seen_bytes = now.marks.ceiling_bytes;
    int64_t unseen_bytes = min_i64(sums->below_mark_bytes, estimate->spike_doubt_bytes);
    if (subset_had_exit(subset)) {
        seen_bytes = max_i64(seen_bytes, was->marks.ceiling_bytes);
        unseen_bytes += estimate->exited_growth_bytes;
        if (tree->runs_with_exits == 1)
            sure_bytes = max_i64(sure_bytes, was->certain_bytes + last_growth_bytes(was, tree));
    }
    raise_marks(&subset->confirmed, sure_bytes, 0);
    raise_marks(&subset->marks, max_i64(sure_bytes, now.marks.peak_bytes),
                seen_bytes + unseen_bytes);
    subset->highest_held_bytes =
        max_i64(subset->highest_held_bytes, sums->held_bytes + unseen_bytes);
    if (now.processes == 0)
        confirm_up_to(subset, QUANTITY_MAX);
    subset->level = now;
    subset->sums = (struct subset_sums){0};
}
