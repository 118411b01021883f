#include "peakmem/measure/parts.h"

static const double TOLERATED_DOUBT = 0.03;

static int64_t peak_of(const struct part_tally *tally)
{
    return tally->together.marks.peak_bytes;
}

/* The tool's part, else a free one, else the lightest that is over; NULL if all run. */
static struct part_tally *tally_for(struct parts *parts, const struct run_name *name, double at_s)
{
    struct part_tally *lightest = NULL;
    EACH (tally, parts->list, parts->count) {
        if (strcmp(tally->name.tool, name->tool) == 0)
            return tally;
        if (!tally->live_runs && !tally->has_failed &&
            (!lightest || peak_of(tally) < peak_of(lightest)))
            lightest = tally;
    }
    struct part_tally *fresh = parts->count < PARTS_MAX ? &parts->list[parts->count++] : lightest;
    if (fresh)
        *fresh = (struct part_tally){*name, .start_s = at_s, .end_s = at_s};
    return fresh;
}

size_t parts_start_run(struct parts *parts, struct live_runs *runs, const struct run_name *name,
                       double at_s)
{
    size_t place = 0;
    while (place < runs->count && runs->list[place].is_live)
        place++;
    struct live_run *list = array_grow(runs->list, place, &runs->capacity, sizeof *list);
    runs->list = list ? list : runs->list;
    struct part_tally *tally = list ? tally_for(parts, name, at_s) : NULL;
    if (!tally)
        return 0;
    list[place] = (struct live_run){*name, .part = (size_t)(tally - parts->list), .is_live = true};
    runs->count += place == runs->count;
    tally->runs++;
    tally->live_runs++;
    return place + 1;
}

/* A run stays live while any of its processes is listed, if only as a zombie. */
static void finish_run(struct live_run *run, struct part_tally *tally,
                       const struct whole_tree *tree)
{
    bool was_seen = run->subset.level.processes > 0;
    subset_finish(&run->subset, tree);
    int64_t peak_bytes = run->subset.marks.peak_bytes;
    tally->is_sampled |=
        (was_seen && run->subset.level.processes > 0) || peak_bytes >= STARTING_BYTES;
    if (peak_bytes > tally->heaviest_bytes) {
        tally->heaviest_bytes = peak_bytes;
        tally->name = run->name;
    }
    run->is_live = run->is_listed;
    run->is_listed = false;
    if (!run->is_live) {
        tally->heaviest_ended_bytes = max_i64(tally->heaviest_ended_bytes, peak_bytes);
        tally->live_runs--;
    }
}

/* A spike since the tick before may be that of a part which has ended, but not of one that has only
 * just begun. A page walk may take the peak back to the confirmed one. */
static void mark_peak(struct part_tally *tally, const struct parts *before,
                      const struct estimate *estimate, bool was_running)
{
    int64_t tree_bytes = snapshot_total(&estimate->peak);
    bool is_spike = tree_bytes > snapshot_total(&estimate->corroborated);
    bool is_present = tally->together.level.processes > 0;
    if (is_spike)
        is_present = was_running || (is_present && peak_of(tally) >= tree_bytes / 2);
    if (estimate->peak.at_s != before->peak.at_s)
        tally->at_peak =
            estimate->peak.at_s >= before->at_s ? is_present : tally->at_confirmed_peak;
    if (estimate->confirmed_peak.at_s == estimate->peak.at_s)
        tally->at_confirmed_peak = tally->at_peak;
    else if (estimate->confirmed_peak.at_s >= before->at_s)
        tally->at_confirmed_peak = is_present;
}

static void finish_part(struct part_tally *tally, const struct parts *before,
                        const struct whole_tree *tree)
{
    int64_t was_bytes = peak_of(tally);
    bool was_running = tally->together.level.processes > 0;
    if (was_running) {
        tally->end_s = tree->estimate->at_s;
        tally->elapsed_s += tally->end_s - before->at_s;
    }
    subset_finish(&tally->together, tree);
    if (tally->together.level.marks.peak_bytes > was_bytes)
        tally->at_once = tally->live_runs;
    mark_peak(tally, before, tree->estimate, was_running);
}

void parts_tick(struct parts *parts, struct live_runs *runs, const struct members *members,
                const struct estimate *estimate, bool has_walk)
{
    struct whole_tree tree = whole_tree_of(members, estimate, parts->tree_bytes, has_walk);
    EACH (member, members->list, members->count) {
        if (member->now->part_run == 0)
            continue;
        struct live_run *run = &runs->list[member->now->part_run - 1];
        run->is_listed = true;
        subset_add(&run->subset, member);
        subset_add(&parts->list[run->part].together, member);
    }
    for (size_t i = 0; i < runs->count; i++) {
        struct part_tally *tally = &parts->list[runs->list[i].part];
        bool had_exit = subset_had_exit(&runs->list[i].subset);
        tree.runs_with_exits += had_exit;
        tally->together.sums.had_exit |= had_exit;
        /* A page walk may lower a live run's peak. */
        if (runs->list[i].is_live)
            tally->heaviest_bytes = tally->heaviest_ended_bytes;
    }
    for (size_t i = 0; i < runs->count; i++)
        if (runs->list[i].is_live)
            finish_run(&runs->list[i], &parts->list[runs->list[i].part], &tree);
    for (size_t i = 0; i < parts->count; i++)
        finish_part(&parts->list[i], parts, &tree);
    parts->at_s = estimate->at_s;
    parts->tree_bytes = snapshot_total(&estimate->corroborated);
    parts->peak = estimate->peak;
}

int64_t parts_doubt_bytes(const struct parts *parts)
{
    int64_t most_bytes = 0;
    for (size_t i = 0; i < parts->count; i++) {
        const struct subset *subset = &parts->list[i].together;
        int64_t doubt_bytes = subset->level.marks.ceiling_bytes - subset->confirmed.ceiling_bytes;
        if (doubt_bytes >
            max_i64(scale(subset->level.certain_bytes, TOLERATED_DOUBT), STARTING_BYTES))
            most_bytes = max_i64(most_bytes, doubt_bytes);
    }
    return most_bytes;
}
