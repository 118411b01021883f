#include "peakmem/measure/parts.h"

#include <stdlib.h>
#include <string.h>

#include "peakmem/base/array.h"

static const double TOLERATED_DOUBT = 0.03;

struct live_run {
    struct run_name *name; /* NULL marks a free place */
    size_t part;
    struct subset subset;
    bool is_listed; /* it has a process, if only a zombie */
};

#define EACH_RUN(each, meter)                                                                      \
    for (struct live_run * (each) = (meter)->runs;                                                 \
         (each) && (each) < (meter)->runs + (meter)->run_count; (each)++)                          \
        if ((each)->name)

/* The tool's part, else a free one, else the lightest that is over; PARTS_MAX if all run. */
static size_t place_for(struct part_meter *meter, const char *tool)
{
    struct parts *parts = &meter->parts;
    size_t lightest = PARTS_MAX;
    for (size_t i = 0; i < parts->count; i++) {
        const struct part_tally *tally = &parts->list[i];
        if (strcmp(tally->name.tool, tool) == 0)
            return i;
        if (meter->states[i].live_runs == 0 && !tally->has_failed &&
            (lightest == PARTS_MAX ||
             tally->together.peak_bytes < parts->list[lightest].together.peak_bytes))
            lightest = i;
    }
    size_t place = parts->count < PARTS_MAX ? parts->count++ : lightest;
    if (place < PARTS_MAX) {
        parts->list[place] = (struct part_tally){0};
        meter->states[place] = (struct part_state){0};
        parts->at_peak &= ~((uint64_t)1 << place);
        meter->at_confirmed_peak &= ~((uint64_t)1 << place);
    }
    return place;
}

size_t part_meter_start_run(struct part_meter *meter, const struct run_name *name, double at_s)
{
    size_t place = meter->first_free_run;
    while (place < meter->run_count && meter->runs[place].name)
        place++;
    struct live_run *runs = array_grow(meter->runs, place, &meter->run_capacity, sizeof *runs);
    meter->runs = runs ? runs : meter->runs;
    struct run_name *kept = runs ? malloc(sizeof *kept) : NULL;
    size_t part = kept ? place_for(meter, name->tool) : PARTS_MAX;
    if (part == PARTS_MAX) {
        free(kept);
        return 0;
    }
    *kept = *name;
    runs[place] = (struct live_run){kept, part};
    meter->run_count += place == meter->run_count;
    meter->first_free_run = place + 1;
    meter->states[part].live_runs++;
    struct part_tally *tally = &meter->parts.list[part];
    if (!*tally->name.tool) {
        tally->name = *name;
        tally->start_s = tally->end_s = at_s;
    }
    tally->runs++;
    return place + 1;
}

size_t part_meter_part_of(const struct part_meter *meter, size_t part_run)
{
    return meter->runs[part_run - 1].part;
}

void part_meter_discount(struct part_meter *meter, size_t part_run)
{
    const struct live_run *run = &meter->runs[part_run - 1];
    meter->parts.list[run->part].runs -= subset_marks(&run->subset).peak_bytes < STARTING_BYTES;
}

static void add_members(struct part_meter *meter, const struct members *members)
{
    for (size_t i = 0; i < meter->parts.count; i++) {
        subset_begin(&meter->states[i].subset);
        meter->states[i].had_exit = false;
    }
    EACH_RUN(run, meter)
    {
        subset_begin(&run->subset);
        run->is_listed = false;
    }
    EACH_MEMBER (member, members) {
        if (member->now->part_run == 0)
            continue;
        struct live_run *run = &meter->runs[member->now->part_run - 1];
        run->is_listed = true;
        subset_add(&run->subset, member);
        subset_add(&meter->states[run->part].subset, member);
    }
}

static void finish_run(struct part_meter *meter, struct live_run *run,
                       const struct whole_tree *tree, bool owns_exits)
{
    struct part_tally *tally = &meter->parts.list[run->part];
    struct part_state *state = &meter->states[run->part];
    bool is_seen_again = run->subset.level.processes > 0 && run->subset.sums.processes > 0;
    subset_finish(&run->subset, tree, subset_had_exit(&run->subset), owns_exits);
    int64_t peak_bytes = subset_marks(&run->subset).peak_bytes;
    tally->is_sampled |= is_seen_again || peak_bytes >= STARTING_BYTES;
    if (peak_bytes > tally->heaviest_bytes) {
        tally->heaviest_bytes = peak_bytes;
        tally->name = *run->name;
    }
    if (run->is_listed)
        return;
    state->ended_peak_bytes = max_i64(state->ended_peak_bytes, peak_bytes);
    state->live_runs--;
    free(run->name);
    run->name = NULL;
    if ((size_t)(run - meter->runs) < meter->first_free_run)
        meter->first_free_run = (size_t)(run - meter->runs);
}

static void finish_part(struct part_tally *tally, struct part_state *state,
                        const struct whole_tree *tree, bool owns_exits, double since_s)
{
    struct subset *subset = &state->subset;
    bool was_running = subset->level.processes > 0;
    if (was_running) {
        tally->end_s = tree->estimate->at_s;
        tally->elapsed_s += tally->end_s - since_s;
    }
    subset_finish(subset, tree, state->had_exit, owns_exits);
    struct subset_marks marks = subset_marks(subset);
    if (marks.peak_bytes > tally->together.peak_bytes &&
        subset->level.marks.peak_bytes == marks.peak_bytes)
        tally->at_once = state->live_runs;
    tally->together = marks;
    tally->now_bytes = subset->level.certain_bytes;
    if (subset->level.processes > 0)
        tally->was_growing = subset->level.is_growing;
}

/* A page walk may take the peak back to an earlier one, whose parts are therefore remembered. */
static void mark_peak(struct part_meter *meter, const struct estimate *estimate, uint64_t running,
                      uint64_t exited)
{
    struct parts *parts = &meter->parts;
    bool was_spike = snapshot_total(&estimate->peak) > snapshot_total(&estimate->corroborated);
    uint64_t present = running;
    /* A spike beside an exit is not that of a part which has only just begun. */
    for (size_t i = 0; i < parts->count && was_spike; i++)
        if (parts->list[i].elapsed_s == 0 &&
            parts->list[i].together.peak_bytes < snapshot_total(&estimate->peak) / 2)
            present &= ~((uint64_t)1 << i);
    present |= was_spike ? exited : 0;
    if (estimate->peak.at_s != parts->peak.at_s)
        parts->at_peak = estimate->peak.at_s >= parts->at_s ? present : meter->at_confirmed_peak;
    if (estimate->confirmed_peak.at_s == estimate->peak.at_s)
        meter->at_confirmed_peak = parts->at_peak;
    else if (estimate->confirmed_peak.at_s >= parts->at_s)
        meter->at_confirmed_peak = present;
    parts->peak = estimate->peak;
}

void part_meter_tick(struct part_meter *meter, const struct members *members,
                     const struct estimate *estimate, bool has_walk)
{
    struct parts *parts = &meter->parts;
    struct whole_tree tree = whole_tree_of(members, estimate, &meter->before, has_walk);
    add_members(meter, members);
    int64_t exits = 0;
    EACH_RUN(run, meter)
    {
        exits += subset_had_exit(&run->subset);
        meter->states[run->part].had_exit |= subset_had_exit(&run->subset);
    }
    for (size_t i = 0; i < parts->count; i++)
        parts->list[i].heaviest_bytes = meter->states[i].ended_peak_bytes;
    EACH_RUN(run, meter)
    finish_run(meter, run, &tree, exits == 1);

    uint64_t running = 0;
    uint64_t exited = 0;
    for (size_t i = 0; i < parts->count; i++) {
        finish_part(&parts->list[i], &meter->states[i], &tree, exits == 1, parts->at_s);
        running |= (uint64_t)(parts->list[i].now_bytes > 0) << i;
        exited |= (uint64_t)meter->states[i].had_exit << i;
    }
    mark_peak(meter, estimate, running, exited);
    parts->at_s = estimate->at_s;
    meter->before = *estimate;
}

int64_t part_meter_doubt_bytes(const struct part_meter *meter)
{
    int64_t most_bytes = 0;
    for (size_t i = 0; i < meter->parts.count; i++) {
        const struct subset *subset = &meter->states[i].subset;
        int64_t doubt_bytes = subset_doubt_bytes(subset);
        if (doubt_bytes >
            max_i64(scale(subset->level.certain_bytes, TOLERATED_DOUBT), STARTING_BYTES))
            most_bytes = max_i64(most_bytes, doubt_bytes);
    }
    return most_bytes;
}

void part_meter_free(struct part_meter *meter)
{
    EACH_RUN(run, meter)
    free(run->name);
    free(meter->runs);
}
