#include "peakmem/report/sources/sacct_job.h"

#include <stdlib.h>

#include "peakmem/base/array.h"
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

static double end_of(const struct sacct_step *step)
{
    return step->start + step->elapsed_s - ROUNDING_S;
}

static int by_start(const void *a, const void *b)
{
    return ORDER_OF(((const struct sacct_step *)a)->start, ((const struct sacct_step *)b)->start);
}

static int largest_first(const void *a, const void *b)
{
    return ORDER_OF(((const struct sacct_step *)b)->total_bytes,
                    ((const struct sacct_step *)a)->total_bytes);
}

/* Those that have ended are moved to the front, so only the running ones are looked at again. */
static int64_t most_at_once_by_clock(struct sacct_step *steps, size_t count)
{
    qsort(steps, count, sizeof *steps, by_start);
    int64_t most_bytes = 0;
    for (size_t latest = 0, first = 0; latest < count; latest++) {
        int64_t bytes = steps[latest].total_bytes;
        for (size_t i = first; i < latest; i++) {
            if (end_of(&steps[i]) > steps[latest].start)
                bytes = min_i64(bytes + steps[i].total_bytes, QUANTITY_MAX);
            else
                steps[i] = steps[first++];
        }
        most_bytes = max_i64(most_bytes, bytes);
    }
    return most_bytes;
}

/* Steps whose times add up to three times the job's ran three at once, and any three may have. */
static int64_t most_at_once_by_length(struct sacct_step *steps, size_t count, double elapsed_s)
{
    double total_s = 0;
    for (size_t i = 0; i < count; i++)
        total_s += max_f64(steps[i].elapsed_s - 2 * ROUNDING_S, 0);
    size_t at_once = elapsed_s > 0 ? (size_t)round_up(total_s / elapsed_s) : 1;
    qsort(steps, count, sizeof *steps, largest_first);
    int64_t bytes = 0;
    for (size_t i = 0; i < at_once && i < count; i++)
        bytes = min_i64(bytes + steps[i].total_bytes, QUANTITY_MAX);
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

void sacct_add_up_steps(struct sacct_step *steps, size_t count, struct record *record)
{
    int64_t launched_bytes = UNKNOWN;
    int64_t single_bytes = 0;
    int64_t per_cpu_bytes = UNKNOWN;
    size_t launched = 0;
    bool has_clock = true;
    bool is_unsampled = has_unsampled_work(steps, count, record->elapsed_s);
    for (size_t i = 0; i < count && record->nodes > 1; i++) {
        if (steps[i].is_script && steps[i].cpus > record->cpus && record->cpus > 0) {
            if (record->limit_per_cpu == 1)
                record->limit_bytes = product_of(record->limit_bytes / record->cpus, steps[i].cpus);
            record->cpus = steps[i].cpus;
        }
    }
    for (size_t i = 0; i < count; i++) {
        struct sacct_step step = steps[i];
        int64_t bytes = heaviest_node_bytes(&step, record);
        record->peak_bytes = max_i64(record->peak_bytes, bytes);
        if (has_unknown_tasks(&step, record))
            record->coverage = COVERAGE_ONE_TASK;
        if (step.is_single) {
            single_bytes = min_i64(single_bytes + or_zero(bytes), QUANTITY_MAX);
        } else if (known(bytes)) {
            launched_bytes = max_i64(launched_bytes, bytes);
            per_cpu_bytes = max_i64(per_cpu_bytes, narrow_step_per_cpu_bytes(&step, record));
            has_clock = has_clock && step.start >= 0 && step.elapsed_s >= 0;
            if (!known(step.total_bytes))
                step.total_bytes = max_i64(product_of(bytes, nodes_of(&step, record)), bytes);
            steps[launched++] = step;
        }
    }
    if (launched > 1) {
        int64_t bytes = has_clock ? most_at_once_by_clock(steps, launched)
                                  : most_at_once_by_length(steps, launched, record->elapsed_s);
        launched_bytes = max_i64(launched_bytes, per_node(bytes, record->nodes));
        record->peak_bytes = max_i64(record->peak_bytes, launched_bytes);
    }
    if (is_unsampled && record->peak_bytes < IDLE_JOB_BYTES)
        record->peak_bytes = UNKNOWN;
    else if (is_unsampled && record->coverage != COVERAGE_ONE_TASK)
        record->coverage = COVERAGE_UNSAMPLED;
    /* The script may have been at its largest while a step was, or at another time. */
    if (known(record->peak_bytes))
        record->ceiling_bytes = min_i64(single_bytes + or_zero(launched_bytes), QUANTITY_MAX);
    if (record->ceiling_bytes > record->peak_bytes)
        record->ceiling_cause = DOUBT_STEPS;
    if (known(record->peak_bytes) &&
        product_of(per_cpu_bytes, record->cpus) > record->ceiling_bytes)
        record->step_per_cpu_bytes = per_cpu_bytes;
}
