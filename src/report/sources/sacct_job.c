#include "peakmem/report/sources/sacct_job.h"

#include <stdlib.h>

#include "peakmem/base/array.h"
#include "peakmem/report/sources/placement.h"
#include "peakmem/report/sources/source.h"
#include "peakmem/report/sources/trust.h"

/* sacct rounds to seconds, so steps that ran in turn can seem to overlap by this much. */
static const double ROUNDING_S = 1;

/* Steps that are briefer than this share of their job, such as "srun hostname", are not its work.
 */
static const double NOTABLE_SHARE = 0.1;

static int64_t nodes_of(const struct sacct_step *step, const struct record *record)
{
    if (step->is_single)
        return 1;
    return step->nodes > 0 ? step->nodes : max_i64(min_known(record->nodes, step->tasks), 1);
}

static bool has_unknown_tasks(const struct sacct_step *step, const struct record *record)
{
    return !step->is_single && step->tasks <= 0 && !known(step->total_bytes) &&
           known(step->largest_task_bytes) && step->cpus != 1 && record->cpus != 1;
}

/* Slurm fills the first node first, and only the script's CPUs tell how many that one has. */
static int64_t most_tasks_on_a_node(const struct sacct_step *step, const struct record *record)
{
    int64_t nodes = nodes_of(step, record);
    int64_t even = per_node(step->tasks, nodes);
    if (step->tasks <= nodes || step->cpus <= 0 || nodes != record->nodes)
        return even;
    return clamp_i64(step->tasks * record->cpus / step->cpus, even, step->tasks - nodes + 1);
}

/* No node held more than its tasks at the size of the largest, nor more than all tasks together. */
static int64_t heaviest_node_bytes(const struct sacct_step *step, const struct record *record)
{
    int64_t tasks = step->is_single ? 1 : most_tasks_on_a_node(step, record);
    int64_t bytes = min_known(product_of(step->largest_task_bytes, tasks), step->total_bytes);
    return max_i64(bytes, step->largest_task_bytes);
}

/* Under --mem-per-cpu, a step on part of the job's CPUs gets only that part of its memory. */
static int64_t narrow_step_per_cpu_bytes(const struct sacct_step *step, const struct record *record)
{
    int64_t cpus = per_node(step->cpus, nodes_of(step, record));
    return cpus > 0 && cpus < record->cpus ? divide_up(heaviest_node_bytes(step, record), cpus)
                                           : UNKNOWN;
}

static int largest_first(const void *a, const void *b)
{
    return ORDER_OF(((const struct load *)b)->bytes, ((const struct load *)a)->bytes);
}

/* Steps whose times add up to three times the job's ran three at once, and any three may have. */
static size_t keep_those_at_once(struct load *loads, size_t count, double elapsed_s)
{
    double total_s = 0;
    for (size_t i = 0; i < count; i++) {
        total_s += max_f64(loads[i].end - loads[i].start - ROUNDING_S, 0);
        loads[i] = (struct load){0, 1, loads[i].bytes, loads[i].cpus, loads[i].nodes};
    }
    qsort(loads, count, sizeof *loads, largest_first);
    return (size_t)clamp_f64(elapsed_s > 0 ? total_s / elapsed_s + 0.999 : 1, 1, (double)count);
}

static bool is_beside_script(const struct sacct_step *step, struct node_set on, bool is_placed,
                             const struct record *record)
{
    for (size_t i = 0; i < on.count && is_placed; i++)
        if (on.nodes[i] == 0)
            return true;
    return !(on.count && is_placed) &&
           !(step->is_mpi_daemon && nodes_of(step, record) < record->nodes);
}

/* The most that launched steps held on one node: on any, or only on the script's. */
static int64_t launched_bytes(const struct sacct_job *job, const struct record *record,
                              bool beside_script)
{
    struct load few[4];
    struct load *loads =
        job->step_count <= COUNT_OF(few) ? few : calloc(job->step_count, sizeof *loads);
    if (!loads)
        return QUANTITY_MAX;
    struct node_numbers numbers = {0};
    size_t count = 0;
    bool has_clock = true;
    for (const struct sacct_step *step = job->steps; step < job->steps + job->step_count; step++) {
        int64_t nodes = nodes_of(step, record);
        struct load load = {step->start, step->start + max_f64(step->elapsed_s - ROUNDING_S, 1e-3),
                            heaviest_node_bytes(step, record),
                            max_i64(per_node(max_i64(step->cpus, step->tasks), nodes), 1), nodes};
        if (step->is_single || !known(load.bytes))
            continue;
        bool is_placed = step->hosts && job->script_hosts &&
                         node_set_of(&numbers, job->host_lists.data + job->script_hosts).count;
        if (step->hosts)
            load.on = node_set_of(&numbers, job->host_lists.data + step->hosts);
        if (beside_script && !is_beside_script(step, load.on, is_placed, record))
            continue;
        has_clock = has_clock && step->start >= 0 && step->elapsed_s >= 0;
        loads[count++] = load;
    }
    if (!has_clock && count > 1)
        count = keep_those_at_once(loads, count, record->elapsed_s);
    int64_t bytes =
        placement_most_bytes(loads, count, &numbers, max_i64(record->nodes, 1), record->cpus);
    node_numbers_free(&numbers);
    if (loads != few)
        free(loads);
    return bytes;
}

static bool has_figure(const struct sacct_step *step)
{
    return known(step->largest_task_bytes) || known(step->total_bytes);
}

/* The work is in the steps that were launched, or where none has a figure, in the script. */
static bool has_unsampled_work(const struct sacct_step *steps, size_t count, double elapsed_s)
{
    bool has_launched_figure = false;
    bool lacks_script_figure = false;
    double unsampled_s = 0;
    for (size_t i = 0; i < count; i++) {
        const struct sacct_step *step = &steps[i];
        if (step->is_single)
            lacks_script_figure |= step->is_script && !has_figure(step);
        else if (has_figure(step))
            has_launched_figure = true;
        else if (step->elapsed_s < 0)
            return true;
        else
            unsampled_s += step->elapsed_s;
    }
    return (lacks_script_figure && !has_launched_figure) ||
           unsampled_s > NOTABLE_SHARE * max_f64(elapsed_s, 0);
}

/* Slurm fills the first node first, so the script's may have more CPUs than the mean. */
static void take_first_nodes_cpus(const struct sacct_step *script, struct record *record)
{
    if (record->nodes <= 1 || record->cpus <= 0 || script->cpus <= record->cpus)
        return;
    if (record->limit_per_cpu == 1)
        record->limit_bytes = product_of(record->limit_bytes / record->cpus, script->cpus);
    record->cpus = script->cpus;
}

void sacct_add_up_steps(const struct sacct_job *job, struct record *record)
{
    const struct sacct_step *end = job->steps ? job->steps + job->step_count : NULL;
    for (const struct sacct_step *step = job->steps; step != end; step++)
        if (step->is_script)
            take_first_nodes_cpus(step, record);
    int64_t script_bytes = 0;
    int64_t extern_bytes = 0;
    int64_t per_cpu_bytes = UNKNOWN;
    bool has_launched = false;
    for (const struct sacct_step *step = job->steps; step != end; step++) {
        int64_t bytes = heaviest_node_bytes(step, record);
        int64_t *sum_bytes = step->is_script ? &script_bytes : &extern_bytes;
        record->peak_bytes = max_i64(record->peak_bytes, bytes);
        if (has_unknown_tasks(step, record))
            record->coverage = COVERAGE_ONE_TASK;
        if (step->is_single)
            *sum_bytes = min_i64(*sum_bytes + or_zero(bytes), QUANTITY_MAX);
        else if (known(bytes))
            per_cpu_bytes = max_i64(per_cpu_bytes, narrow_step_per_cpu_bytes(step, record));
        has_launched |= !step->is_single && known(bytes);
    }
    int64_t any_node_bytes = has_launched ? launched_bytes(job, record, false) : 0;
    int64_t beside_script_bytes =
        has_launched && record->nodes > 1 ? launched_bytes(job, record, true) : any_node_bytes;
    if (has_launched)
        record->peak_bytes = max_i64(record->peak_bytes, any_node_bytes);

    bool is_unsampled = has_unsampled_work(job->steps, job->step_count, record->elapsed_s);
    if (is_unsampled && record->peak_bytes < IDLE_JOB_BYTES)
        record->peak_bytes = UNKNOWN;
    else if (is_unsampled && record->coverage != COVERAGE_ONE_TASK)
        record->coverage = COVERAGE_UNSAMPLED;
    if (!known(record->peak_bytes))
        return;

    /* The script may have been at its largest while a step was, or at another time. */
    record->ceiling_bytes = min_i64(
        extern_bytes + max_i64(script_bytes + beside_script_bytes, any_node_bytes), QUANTITY_MAX);
    if (record->ceiling_bytes > record->peak_bytes)
        record->ceiling_cause = DOUBT_STEPS;
    if (product_of(per_cpu_bytes, record->cpus) > record->ceiling_bytes)
        record->step_per_cpu_bytes = per_cpu_bytes;
}
