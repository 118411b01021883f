#include "peakmem/report/predict/split.h"

#include <stdlib.h>

#include "peakmem/advice/request.h"
#include "peakmem/base/array.h"
#include "peakmem/base/words.h"

/* Starting a task takes a scheduler about this long, however brief the work. */
static const double SHORTEST_TASK_S = 1;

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
    if (!array_of(a) || !array_of(b))
        return array_of(a) ? 1 : -1;
    int order = ORDER_OF(strtoll(array_of(a), NULL, 10), strtoll(array_of(b), NULL, 10));
    return order ? order : compare_strings(array_of(a), array_of(b));
}

struct array_tasks array_tasks_of(struct arena *arena, const struct collection *collection,
                                  bool only_latest)
{
    struct array_tasks tasks = {arena_take(arena, collection->job_count, sizeof(struct job_run *))};
    for (size_t i = collection->job_count; i-- > 0;) {
        const struct job_run *job = collection->jobs[i];
        bool is_other = only_latest && tasks.count > 0 && array_of(job) != array_of(tasks.runs[0]);
        if (known(task_of(job)) && !is_other)
            tasks.runs[tasks.count++] = job;
    }
    qsort(tasks.runs, tasks.count, sizeof(struct job_run *), by_array_and_task);
    return tasks;
}

/* The limit of a task that failed for another reason says nothing of what it needs. */
static int64_t request_of(const struct job_run *run, const struct policy *policy)
{
    return group_run_request(&(struct group){.has_telling_run = true}, run, policy).bytes;
}

static const struct job_run *find_heaviest(struct array_tasks array, const struct policy *policy)
{
    const struct job_run *heaviest = array.runs[0];
    for (size_t i = 1; i < array.count; i++)
        if (request_of(array.runs[i], policy) > request_of(heaviest, policy))
            heaviest = array.runs[i];
    return heaviest;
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

bool split_next_array(struct arena *arena, struct array_tasks *tasks, const struct policy *options,
                      struct split *split)
{
    struct array_tasks array = {tasks->runs};
    while (array.count < tasks->count && array_of(array.runs[array.count]) == array_of(*array.runs))
        array.count++;
    *tasks = (struct array_tasks){tasks->runs + array.count, tasks->count - array.count};
    const struct job_run *heaviest = find_heaviest(array, options);
    int64_t top_bytes = request_of(heaviest, options);
    if (!known(top_bytes))
        return false;

    const char *job_name = heaviest->entries[0]->names->job_name;
    *split = (struct split){job_name ? job_name : heaviest->name, array_of(heaviest),
                            arena_take(arena, array.count, sizeof(struct task)), .is_timed = true};
    split->advice = group_run_advice(&(struct group){.has_telling_run = true}, heaviest, options,
                                     &split->record);
    advice_cover(&split->advice, &(struct request){.time_s = UNKNOWN, .busy_cpus = UNKNOWN});
    advice_report(&split->advice, &split->record);
    for (size_t i = 0; i < array.count; i++) {
        const struct job_run *run = array.runs[i];
        bool is_sure = known(run->request.bytes) && !job_run_is_partial(run);
        split->unsure_tasks += !is_sure;
        add_task(split, (struct task){task_of(run), is_sure ? run->request.bytes : top_bytes,
                                      run->elapsed_s});
    }
    const struct entry *entry = heaviest->entries[0];
    split->lacks_tasks =
        entry->array_is_waiting || (int64_t)split->task_count < entry->detail->array_tasks;
    find_tiers(arena, split);
    return true;
}

bool split_predictions(struct arena *arena, const struct prediction *predictions,
                       const struct query *query, const struct policy *options, struct split *split)
{
    *split = (struct split){predictions->group.name, NULL,
                            arena_take(arena, query->count, sizeof(struct task)), .is_timed = true};
    const struct prediction *heaviest = predictions;
    int64_t top_bytes = 0;
    int64_t longest_s = 0;
    for (size_t i = 0; i < query->count; i++) {
        struct record *record = &split->record;
        prediction_advise(&predictions[i], options, record);
        if (!known(record->request_bytes))
            return false;
        if (record->request_bytes > top_bytes) {
            top_bytes = record->request_bytes;
            heaviest = &predictions[i];
        }
        longest_s = max_i64(longest_s, record->request_s);
        add_task(split,
                 (struct task){(int64_t)i + 1, record->request_bytes, predictions[i].expected_s});
    }
    split->advice = prediction_advise(heaviest, options, &split->record);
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
