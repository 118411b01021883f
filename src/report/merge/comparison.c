#include "peakmem/report/merge/comparison.h"

const char *const VERDICTS[] = {NULL,      "only before", "only after", "smaller", "same",
                                "unknown", "grew",        "killed",     NULL};

static const struct field FIELDS[] = {
    {FIELD_OF(struct change, name, FIELD_STRING)},
    {FIELD_OF(struct change, part, FIELD_STRING)},
    {FIELD_OF(struct change, verdict, FIELD_CHOICE), .choices = VERDICTS},
    {FIELD_OF(struct change, baseline_peak_bytes, FIELD_BYTES)},
    {FIELD_OF(struct change, peak_bytes, FIELD_BYTES)},
    {FIELD_OF(struct change, change_percent, FIELD_SIGNED)},
    {FIELD_OF(struct change, baseline_elapsed_s, FIELD_DECIMAL)},
    {FIELD_OF(struct change, elapsed_s, FIELD_DECIMAL)},
};

const struct field_table CHANGE_FIELDS = {FIELDS, COUNT_OF(FIELDS)};

static bool exceeds(int64_t bytes, int64_t other_bytes, double tolerance_percent)
{
    return bytes - other_bytes >= SMALLEST_GROWTH_BYTES &&
           bytes - other_bytes > scale(other_bytes, tolerance_percent / 100);
}

static enum verdict verdict_of(const struct side *before, const struct side *after,
                               double tolerance_percent)
{
    if (after->runs == 0)
        return VERDICT_GONE;
    if (before->runs == 0)
        return side_is_sure(after) ? VERDICT_NEW : VERDICT_UNKNOWN;
    if (before->finished > 0 && after->killed > before->killed)
        return VERDICT_KILLED;
    if (before->finished > 0 &&
        exceeds(after->any_peak_bytes, before->peak_bytes, tolerance_percent))
        return VERDICT_GREW;
    if (!side_is_sure(after) || before->finished == 0 ||
        exceeds(after->ceiling_bytes, before->ceiling_bytes, tolerance_percent))
        return VERDICT_UNKNOWN;
    int64_t saved_bytes = before->peak_bytes - after->ceiling_bytes;
    return exceeds(before->peak_bytes + saved_bytes, before->peak_bytes, tolerance_percent)
               ? VERDICT_SHRANK
               : VERDICT_SAME;
}

static double mean_s(const struct side *side)
{
    return side->timed > 0 ? side->total_s / (double)side->timed : UNKNOWN;
}

static void change_judge(struct change *change, double tolerance_percent)
{
    const struct side *before = &change->before;
    const struct side *after = &change->after;
    int64_t old_bytes = before->finished > 0 ? before->peak_bytes : before->any_peak_bytes;
    change->verdict = verdict_of(before, after, tolerance_percent);
    change->baseline_peak_bytes = old_bytes > 0 ? old_bytes : UNKNOWN;
    change->peak_bytes = after->any_peak_bytes > 0 ? after->any_peak_bytes : UNKNOWN;
    change->change_percent = before->finished > 0 && side_is_sure(after)
                                 ? round(1000 * ratio(change->peak_bytes, old_bytes) - 1000) / 10
                                 : NAN;
    change->baseline_elapsed_s = mean_s(before);
    change->elapsed_s = mean_s(after);
}

/* One run of a tool or of a part. */
static void side_add(struct side *side, struct part reading, bool is_set_aside)
{
    side->runs++;
    side->any_peak_bytes = max_i64(side->any_peak_bytes, reading.peak_bytes);
    if (reading.failed == 1 || reading.running == 1 || reading.peak_bytes <= 0) {
        side->unsure += !is_set_aside;
        return;
    }
    side->finished++;
    side->peak_bytes = max_i64(side->peak_bytes, reading.peak_bytes);
    side->ceiling_bytes =
        max_i64(side->ceiling_bytes, max_i64(reading.ceiling_bytes, reading.peak_bytes));
    side->total_s += max_f64(reading.elapsed_s, 0);
    side->timed += reading.elapsed_s >= 0;
}

struct changes {
    struct lookup by_name;
    struct arena names; /* each collection has its own copy of a name */
    struct listed_change {
        struct change change;
        struct listed_change *next;
    } * first;
};

static struct change *change_named(struct changes *changes, const char *name, const char *part)
{
    const char *key[] = {arena_intern(&changes->names, name), arena_intern(&changes->names, part)};
    struct listed_change *listed = lookup_value(&changes->by_name, key, sizeof key, sizeof *listed);
    if (!listed->change.name) {
        *listed = (struct listed_change){{name, part}, changes->first};
        changes->first = listed;
    }
    return &listed->change;
}

static struct side *side_named(struct changes *changes, const char *name, const char *part,
                               bool is_after)
{
    struct change *change = change_named(changes, name, part);
    return is_after ? &change->after : &change->before;
}

static void add_run(struct changes *changes, const char *name, const struct group *group,
                    const struct job_run *run, bool is_after)
{
    struct side *side = side_named(changes, name, NULL, is_after);
    const struct node *node = run->nodes;
    bool is_set_aside = group_sets_aside(group, run);
    if (node->peak_bytes > (is_after || !side->finished ? side->any_peak_bytes : side->peak_bytes))
        side->heaviest = run;
    side->killed +=
        (run->worst->outcome == OUTCOME_OOM || run->killed_for == KILLED_FOR_KILL_ABOVE) &&
        !run->is_settled;
    side_add(side,
             (struct part){.elapsed_s = run->elapsed_s,
                           .peak_bytes = node->peak_bytes,
                           .ceiling_bytes = node->ceiling_bytes,
                           .failed = job_run_is_partial(run) || job_run_failed(run)},
             is_set_aside);
    for (int32_t i = 0; i < run->entry_count; i++) {
        const struct entry_detail *detail = run->entries[i]->detail;
        for (size_t at = 0; at < detail->part_count; at++) {
            struct part part = detail->parts[at];
            part.ceiling_bytes = UNKNOWN; /* it is that of its runs together */
            side_add(side_named(changes, name, part.tool, is_after), part, is_set_aside);
        }
    }
}

static bool has_part(const struct group *group, const char *tool)
{
    const struct entry_detail *detail = group->heaviest->entries[0]->detail;
    for (size_t i = 0; i < detail->part_count; i++)
        if (compare_strings(detail->parts[i].tool, tool) == 0)
            return true;
    return false;
}

/* A shell line is named after its heaviest part, which another may have overtaken since. */
static const char *name_in(const struct collection *before, const struct group *group)
{
    const char *name = group->name;
    for (size_t i = 0; i < before->group_count && has_part(group, group->name); i++) {
        const struct group *old = &before->groups[i];
        if (strcmp(old->name, group->name) == 0)
            return group->name;
        if (has_part(old, old->name) && has_part(group, old->name))
            name = old->name;
    }
    return name;
}

static void add_runs(struct changes *changes, const struct collection *before,
                     const struct collection *side)
{
    EACH (group, side->groups, side->group_count) {
        const char *name = side == before ? group->name : name_in(before, group);
        for (int64_t i = 0; i < group->run_count; i++)
            add_run(changes, name, group, group->runs[i], side != before);
    }
}

static int by_name_and_part(const void *first, const void *second)
{
    const struct change *a = first;
    const struct change *b = second;
    int order = strcmp(a->name, b->name);
    return order ? order : compare_strings(a->part, b->part);
}

struct comparison comparison_of(const struct collection *before, struct collection *after,
                                double tolerance_percent)
{
    struct changes changes = {0};
    add_runs(&changes, before, before);
    add_runs(&changes, before, after);
    struct comparison result = {
        arena_take(&after->arena, changes.by_name.count, sizeof(struct change)), 0,
        tolerance_percent};
    for (struct listed_change *listed = changes.first; listed; listed = listed->next) {
        struct change *change = &listed->change;
        change_judge(change, tolerance_percent);
        if (change->part &&
            max_i64(change->baseline_peak_bytes, change->peak_bytes) < SMALLEST_GROWTH_BYTES)
            continue;
        result.changes[result.count++] = *change;
        result.verdict = change->verdict > result.verdict ? change->verdict : result.verdict;
    }
    qsort(result.changes, result.count, sizeof *result.changes, by_name_and_part);
    EACH (group, after->groups, after->group_count) {
        const struct change *change = change_named(&changes, name_in(before, group), NULL);
        group->baseline_peak_bytes = change->baseline_peak_bytes;
        group->change_percent = change->change_percent;
    }
    lookup_free(&changes.by_name);
    arena_free(&changes.names);
    return result;
}
