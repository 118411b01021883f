#include "peakmem/report/merge/group.h"
#include "peakmem/report/merge/spread.h"

static const struct field FIELDS[] = {
    {FIELD_OF(struct group, name, FIELD_STRING)},
    {FIELD_OF(struct group, run_count, FIELD_INTEGER)},
    {FIELD_OF(struct group, failed_runs, FIELD_INTEGER)},
    {FIELD_OF(struct group, median_bytes, FIELD_BYTES)},
    {FIELD_OF(struct group, p95_bytes, FIELD_BYTES)},
    {FIELD_OF(struct group, max_bytes, FIELD_BYTES)},
    {FIELD_OF(struct group, usual_limit_bytes, FIELD_BYTES)},
    {FIELD_OF(struct group, reserved_gib_h, FIELD_DECIMAL)},
    {FIELD_OF(struct group, unused_gib_h, FIELD_DECIMAL)},
    {FIELD_OF(struct group, baseline_peak_bytes, FIELD_BYTES)},
    {FIELD_OF(struct group, change_percent, FIELD_SIGNED)},
    {FIELD_OF(struct group, rerun_tasks, FIELD_STRING)},
    {FIELD_OF(struct group, rerun_request, FIELD_STRING)},
    {FIELD_OF(struct group, rerun_request_s, FIELD_INTEGER)},
};

const struct field_table GROUP_FIELDS = {FIELDS, COUNT_OF(FIELDS)};

/* A rerun that got further used at least this share of what the killed run did. */
static const double FURTHER_SHARE = 0.9;

/* The most that later successes of one piece of work have used. */
struct successes {
    int64_t count;
    int64_t peak_bytes;
    int64_t limit_bytes;
    double elapsed_s;
};

static struct successes *successes_of(struct lookup *lookup, const struct entry *entry)
{
    const struct entry_names *names = entry->names;
    const int64_t key[] = {(intptr_t)names->command, (intptr_t)names->tool, (intptr_t)names->user,
                           entry->array_task_id, (int64_t)entry->detail->input_size};
    return lookup_value(lookup, key, sizeof key, sizeof(struct successes));
}

static bool was_killed(const struct job_run *run)
{
    return run->request.basis == BASIS_GUESS || run->killed_for != KILLED_FOR_NOTHING;
}

/* A command line, with its input's size, tells that work is the same. A mere name, as in a
 * scheduler's listing, may stand for smaller work, so that must have got further too. */
static bool settles(const struct successes *later, const struct job_run *killed)
{
    const struct entry *entry = killed->worst;
    const struct node *node = killed->nodes;
    if (later->count == 0 || *entry->names->command)
        return later->count > 0;
    if (!entry_is_accounting(entry))
        return false;
    if (entry->killed_for == KILLED_FOR_TIME_LIMIT)
        return killed->elapsed_s >= 0 && later->elapsed_s > killed->elapsed_s;
    int64_t held_bytes = min_known(node->peak_bytes, node->limit_bytes);
    return known(held_bytes) && later->limit_bytes > node->limit_bytes &&
           later->peak_bytes >= scale(held_bytes, FURTHER_SHARE);
}

/* Finds the kills, for memory or time, that a later success of the same work has settled. */
static void mark_settled(struct job_run *const *runs, size_t count)
{
    size_t first_kill = 0;
    while (first_kill < count && !was_killed(runs[first_kill]))
        first_kill++;
    SCOPED(lookup) lookup = {0};
    for (size_t i = count; i-- > first_kill;) {
        struct job_run *run = runs[i];
        if (was_killed(run))
            run->is_settled = settles(successes_of(&lookup, run->worst), run);
        if (run->outcome != OUTCOME_SUCCEEDED || !known(run->request.bytes) ||
            job_run_is_partial(run))
            continue;
        for (int32_t k = 0; k < run->entry_count; k++) {
            struct successes *later = successes_of(&lookup, run->entries[k]);
            *later = (struct successes){later->count + 1,
                                        max_i64(later->peak_bytes, run->nodes->peak_bytes),
                                        max_i64(later->limit_bytes, run->nodes->limit_bytes),
                                        max_f64(later->elapsed_s, run->elapsed_s)};
        }
    }
}

bool group_sets_aside(const struct group *group, const struct job_run *run)
{
    return run->is_settled || (group->has_telling_run && run->failed_unrelated);
}

struct advice group_run_advice(const struct group *group, const struct job_run *run,
                               const struct policy *policy, struct record *record)
{
    job_run_report(run, record);
    struct usage usage = job_run_usage(run, record);
    if (group_sets_aside(group, run))
        usage = usage_as_finished(usage);
    return advice_for(&usage, policy);
}

struct request group_run_request(const struct group *group, const struct job_run *run,
                                 const struct policy *policy)
{
    struct record record;
    return group_sets_aside(group, run) ? group_run_advice(group, run, policy, &record).request
                                        : run->request;
}

static void find_deciding(struct group *group, const struct policy *policy)
{
    struct request most = {0};
    for (int64_t i = 0; i < group->run_count; i++) {
        struct job_run *run = group->runs[i];
        struct request request = group_run_request(group, run, policy);
        int order = i ? ORDER_OF(request.bytes, most.bytes) : 1;
        if (order == 0 && (request.basis >= BASIS_LOWER_BOUND || most.basis >= BASIS_LOWER_BOUND))
            order = ORDER_OF(request.basis, most.basis);
        if (order > 0 ||
            (order == 0 && node_need(run->nodes) > node_need(group->deciding->nodes))) {
            most = request;
            group->deciding = run;
        }
    }
}

static void add_up_waste(struct group *group, int64_t *limits)
{
    size_t count = 0;
    group->reserved_gib_h = group->unused_gib_h = UNKNOWN;
    EACH_OF (run, group->runs, group->run_count) {
        add_known(&group->reserved_gib_h, run->reserved_gib_h);
        add_known(&group->unused_gib_h, run->unused_gib_h);
        limits[count] = job_run_asked_bytes(run);
        count += known(limits[count]);
    }
    /* Not the mean of the middle two, which nobody has asked for. */
    group->usual_limit_bytes = count ? nth_smallest(limits, count, count / 2) : UNKNOWN;
}

void group_sum_up(struct group *group, const struct policy *policy)
{
    SCOPED(arena) arena = {0};
    int64_t *scratch = arena_take(&arena, (size_t)group->run_count, sizeof *scratch);
    group->baseline_peak_bytes = group->rerun_request_s = UNKNOWN;
    group->change_percent = NAN;
    mark_settled(group->runs, (size_t)group->run_count);
    for (int64_t i = 0; i < group->run_count && !group->has_telling_run; i++)
        group->has_telling_run =
            known(group->runs[i]->request.bytes) && !group->runs[i]->failed_unrelated;
    group->heaviest = group->runs[0];
    size_t count = 0;
    EACH_OF (run, group->runs, group->run_count) {
        int64_t peak_bytes = run->nodes[0].peak_bytes;
        if (known(peak_bytes) && !group_sets_aside(group, run))
            scratch[count++] = peak_bytes;
        if (peak_bytes > group->heaviest->nodes[0].peak_bytes)
            group->heaviest = run;
        group->failed_runs += job_run_failed(run);
    }
    group->median_bytes = median_of(scratch, count);
    group->p95_bytes = count ? nth_smallest(scratch, count, (count * 95 + 99) / 100 - 1) : UNKNOWN;
    group->max_bytes = group->heaviest->nodes[0].peak_bytes;
    find_deciding(group, policy);
    add_up_waste(group, scratch);
}
