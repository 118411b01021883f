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
static int64_t request_of(const struct job_run *run, double margin_percent)
{
    if (run->failed_unrelated && known(node_need(run->nodes)))
        return request_for(node_need(run->nodes), margin_percent);
    return run->request_bytes;
}

static const struct job_run *find_heaviest(struct array_tasks array, double margin_percent)
{
    const struct job_run *heaviest = array.runs[0];
    for (size_t i = 1; i < array.count; i++)
        if (request_of(array.runs[i], margin_percent) > request_of(heaviest, margin_percent))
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

bool split_next_array(struct arena *arena, struct array_tasks *tasks,
                      const struct advice_options *options, struct split *split)
{
    struct array_tasks array = {tasks->runs};
    while (array.count < tasks->count && array_of(array.runs[array.count]) == array_of(*array.runs))
        array.count++;
    *tasks = (struct array_tasks){tasks->runs + array.count, tasks->count - array.count};
    const struct job_run *heaviest = find_heaviest(array, options->margin_percent);
    int64_t top_bytes = request_of(heaviest, options->margin_percent);
    if (!known(top_bytes))
        return false;

    const char *job_name = heaviest->entries[0]->names->job_name;
    *split = (struct split){job_name ? job_name : heaviest->name, array_of(heaviest),
                            arena_take(arena, array.count, sizeof(struct task)), .is_timed = true};
    job_run_report(heaviest, &split->record);
    advise_request(&split->record, options);
    split->record.request_bytes = top_bytes;
    split->record.request_s = split->record.request_cpus = UNKNOWN;
    split->reach =
        (struct reach){job_run_nodes(heaviest), job_run_per_cpu_bytes(heaviest, top_bytes)};
    for (size_t i = 0; i < array.count; i++) {
        const struct job_run *run = array.runs[i];
        bool is_sure = known(run->request_bytes) && !job_run_is_partial(run);
        split->unsure_tasks += !is_sure;
        add_task(split, (struct task){task_of(run), is_sure ? run->request_bytes : top_bytes,
                                      run->elapsed_s});
    }
    find_tiers(arena, split);
    return true;
}

bool split_predictions(struct arena *arena, const struct prediction *predictions,
                       const struct query *query, const struct advice_options *options,
                       struct split *split)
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
    prediction_advise(heaviest, options, &split->record);
    split->record.request_s = split->is_timed && longest_s > 0 ? longest_s : UNKNOWN;
    split->reach = prediction_reach(heaviest, &split->record);
    find_tiers(arena, split);
    return true;
}

void split_report_tier(const struct split *split, size_t tier, struct record *record)
{
    const struct record *whole = &split->record;
    int64_t request_bytes = split->tiers.request_bytes[tier];
    double share = ratio(request_bytes, whole->request_bytes);
    record_init(record);
    record->tool = whole->tool;
    record->array_job_id = split->array_job_id;
    record->syntax = whole->syntax;
    record->cpus = whole->cpus;
    record->limit_per_cpu = whole->limit_per_cpu;
    record->margin_percent = whole->margin_percent;
    record->ceiling_bytes = scale(need_of(whole), share);
    /* Address space that is only reserved does not shrink with the task. */
    if (known(whole->virtual_bytes))
        record->virtual_bytes =
            record->ceiling_bytes + excess(whole->virtual_bytes, need_of(whole));
    record->request_bytes = request_bytes;
    record->request_s = whole->request_s;
    record->request = request_text(record, request_bytes);
    struct reach reach = {split->reach.nodes, scale(split->reach.per_cpu_bytes, share)};
    record->directive = record_keep(record, "%s", syntax_write(record, reach).memory.line.text);
    record->request_basis =
        whole->request_basis == BASIS_PREDICTED || tier + 1 == split->tiers.count
            ? whole->request_basis
            : BASIS_MEASURED;
    prediction_unmeasure(record);
}
