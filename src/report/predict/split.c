#include "peakmem/report/predict/split.h"

/* Starting a task takes a scheduler about this long, however brief the work. */
static const double SHORTEST_TASK_S = 1;

/* A further submission is worth the trouble when it saves this share of the whole. */
static const double WORTHWHILE_SHARE = 0.1;

static int by_request(const void *first, const void *second)
{
    return ORDER_OF(((const struct task *)first)->request_bytes,
                    ((const struct task *)second)->request_bytes);
}

/* One item for each request, with the seconds of all tasks that it covers. Requests are round
 * sizes, so there are a few hundred at most. */
static size_t accumulate(struct task *levels, size_t count)
{
    qsort(levels, count, sizeof *levels, by_request);
    size_t last = 0;
    for (size_t i = 1; i < count; i++) {
        double seconds = levels[last].seconds + levels[i].seconds;
        last += levels[i].request_bytes != levels[last].request_bytes;
        levels[last] = (struct task){.request_bytes = levels[i].request_bytes, .seconds = seconds};
    }
    return last + 1;
}

/* What the tasks up to `level` save by asking for that in place of the level `above`. */
static double saving(const struct task *level, const struct task *above)
{
    return (double)(above->request_bytes - level->request_bytes) * level->seconds;
}

struct tiers tiers_of(struct arena *arena, const struct task *tasks, size_t count)
{
    struct task *levels =
        memcpy(arena_take(arena, count, sizeof *tasks), tasks, count * sizeof *tasks);
    const struct task *top = &levels[accumulate(levels, count) - 1];
    double whole = (double)top->request_bytes * top->seconds;

    struct tiers best = {1, {top->request_bytes}};
    double best_gain = 0;
    for (const struct task *middle = levels; middle < top; middle++) {
        for (const struct task *low = levels; low <= middle; low++) {
            struct tiers tiers = {3,
                                  {low->request_bytes, middle->request_bytes, top->request_bytes}};
            if (low == middle)
                tiers = (struct tiers){2, {middle->request_bytes, top->request_bytes}};
            tiers.saved_byte_seconds = saving(low, middle) + saving(middle, top);
            tiers.saved_share = tiers.saved_byte_seconds / whole;
            double gain = tiers.saved_share - WORTHWHILE_SHARE * (double)(tiers.count - 1);
            if (gain > best_gain) {
                best = tiers;
                best_gain = gain;
            }
        }
    }
    return best;
}

size_t tier_of(const struct tiers *tiers, const struct task *task)
{
    size_t tier = 0;
    while (tiers->request_bytes[tier] < task->request_bytes)
        tier++;
    return tier;
}

static const char *array_of(const struct job_run *run)
{
    return run->entries[0]->array_job_id;
}

static int64_t task_of(const struct job_run *run)
{
    return run->entries[0]->array_task_id;
}

/* Ids are numbers, of which the longer is the later. */
static int by_array_and_task(const void *first, const void *second)
{
    const struct job_run *a = *(const struct job_run *const *)first;
    const struct job_run *b = *(const struct job_run *const *)second;
    if (array_of(a) == array_of(b))
        return ORDER_OF(task_of(a), task_of(b));
    int order = array_of(a) && array_of(b) ? ORDER_OF(strlen(array_of(a)), strlen(array_of(b))) : 0;
    return order ? order : compare_strings(array_of(a), array_of(b));
}

/* A task that ran twice, as when it was requeued, needs the more of the two. */
static void add_task(struct split *split, struct task task)
{
    size_t count = split->task_count;
    split->is_timed &= task.seconds >= 0;
    task.seconds = max_f64(task.seconds, SHORTEST_TASK_S);
    if (count == 0 || split->tasks[count - 1].id != task.id)
        split->tasks[split->task_count++] = task;
    else if (task.request_bytes > split->tasks[count - 1].request_bytes)
        split->tasks[count - 1] = task;
}

static void find_tiers(struct arena *arena, struct split *split)
{
    for (size_t i = 0; i < split->task_count && !split->is_timed; i++)
        split->tasks[i].seconds = SHORTEST_TASK_S;
    split->tiers = tiers_of(arena, split->tasks, split->task_count);
}

static bool split_array(struct arena *arena, const struct job_run **runs, size_t count,
                        const struct policy *policy, struct split *split)
{
    /* The limit of a task that failed for another reason says nothing of what it needs. */
    const struct group group = {.has_telling_run = true};
    const struct job_run *heaviest = NULL;
    int64_t top_bytes = UNKNOWN;
    for (size_t i = 0; i < count; i++) {
        int64_t bytes = group_run_request(&group, runs[i], policy).bytes;
        heaviest = bytes > top_bytes ? runs[i] : heaviest;
        top_bytes = max_i64(top_bytes, bytes);
    }
    if (!heaviest)
        return false;

    const struct entry *entry = heaviest->entries[0];
    *split = (struct split){entry->names->job_name ? entry->names->job_name : heaviest->name,
                            entry->array_job_id, arena_take(arena, count, sizeof(struct task)),
                            .is_timed = true};
    split->advice = group_run_advice(&group, heaviest, policy, &split->record);
    advice_cover(&split->advice, &(struct request){.time_s = UNKNOWN, .busy_cpus = UNKNOWN});
    advice_report(&split->advice, &split->record);
    for (size_t i = 0; i < count; i++) {
        bool is_sure = known(runs[i]->request.bytes) && !job_run_is_partial(runs[i]);
        split->unsure_tasks += !is_sure;
        add_task(split,
                 (struct task){task_of(runs[i]), is_sure ? runs[i]->request.bytes : top_bytes,
                               runs[i]->elapsed_s});
    }
    split->lacks_tasks =
        entry->array_is_waiting || (int64_t)split->task_count < entry->detail->array_tasks;
    find_tiers(arena, split);
    return true;
}

void splits_for_each(const struct collection *collection, bool only_latest, split_taker take,
                     void *state)
{
    SCOPED(arena) all = {0};
    const struct job_run **runs = arena_take(&all, collection->job_count, sizeof(struct job_run *));
    size_t count = 0;
    for (size_t i = collection->job_count; i-- > 0;) {
        const struct job_run *job = collection->jobs[i];
        if (known(task_of(job)) && !(only_latest && count > 0 && array_of(job) != array_of(*runs)))
            runs[count++] = job;
    }
    qsort(runs, count, sizeof(struct job_run *), by_array_and_task);
    bool goes_on = true;
    for (size_t first = 0, end = 0; first < count && goes_on; first = end) {
        while (end < count && array_of(runs[end]) == array_of(runs[first]))
            end++;
        SCOPED(arena) arena = {0};
        struct split split;
        goes_on = !split_array(&arena, runs + first, end - first, &collection->advice, &split) ||
                  take(&split, state);
    }
}

bool split_predictions(struct arena *arena, const struct prediction *predictions,
                       const struct query *query, const struct policy *policy, struct split *split)
{
    *split = (struct split){predictions->group.name, NULL,
                            arena_take(arena, query->count, sizeof(struct task)), .is_timed = true};
    const struct prediction *heaviest = predictions;
    int64_t top_bytes = 0;
    int64_t longest_s = 0;
    for (size_t i = 0; i < query->count; i++) {
        struct request request = prediction_advise(&predictions[i], policy, &split->record).request;
        if (!known(request.bytes))
            return false;
        heaviest = request.bytes > top_bytes ? &predictions[i] : heaviest;
        top_bytes = max_i64(top_bytes, request.bytes);
        longest_s = max_i64(longest_s, request.time_s);
        add_task(split, (struct task){(int64_t)i + 1, request.bytes,
                                      predictions[i].forecasts[FIGURE_TIME].expected});
    }
    split->advice = prediction_advise(heaviest, policy, &split->record);
    split->advice.request.time_s = split->is_timed && longest_s > 0 ? longest_s : UNKNOWN;
    find_tiers(arena, split);
    return true;
}

void split_report_tier(const struct split *split, size_t tier, struct record *record)
{
    struct advice advice = split->advice;
    if (tier + 1 < split->tiers.count) {
        /* The largest need for which the margin gives the tier's request. */
        int64_t bytes = split->tiers.request_bytes[tier];
        struct usage usage =
            usage_scaled(&advice.usage, scale(bytes, 1 / margin_factor(advice.policy)) - 1);
        usage.flags |= advice.usage.flags & USAGE_PREDICTED;
        advice = advice_for(&usage, advice.policy);
        advice.request.bytes = bytes;
        advice.request.time_s = split->advice.request.time_s;
    }
    record_like(record, &split->record);
    record->array_job_id = split->array_job_id;
    advice_report(&advice, record);
}
