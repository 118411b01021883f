#include "peakmem/report/sources/sacct_job.h"
#include "peakmem/env/scheduler.h"
#include "peakmem/report/sources/slurm.h"

/* sacct rounds to seconds, so steps that ran in turn can seem to overlap by this much. */
static const double ROUNDING_S = 1;

/* Steps briefer than this share of their job, such as "srun hostname", are not its work. */
static const double NOTABLE_SHARE = 0.1;

/* More than any job has. Past these, further steps count as on unknown nodes. */
enum { HOSTS_MAX = 50000, LISTED_HOSTS_MAX = 2000000 };

static int64_t nodes_of(const struct sacct_step *step, const struct record *record)
{
    if (step->is_single)
        return 1;
    return step->nodes > 0 ? step->nodes
                           : min_known(max_i64(record->nodes, 1), positive_or_unknown(step->tasks));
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

/* Hosts have numbers, in the order in which they are first listed. */
struct node_set {
    int64_t count; /* 0 where the list is missing or cannot be read */
    uint32_t *nodes;
};

/* What one step held on each of its nodes. */
struct load {
    double start;
    double end;
    int64_t bytes;
    int64_t cpus;
    int64_t nodes;
    struct node_set on;
};

static struct node_set node_set_of(struct lookup *lists, struct lookup *hosts, const char *at)
{
    int64_t count = slurm_count_hosts(at);
    struct node_set *set = lookup_value(lists, at, strlen(at), sizeof *set);
    if (set->nodes || count < 1 || count + (int64_t)hosts->count > HOSTS_MAX ||
        count * (int64_t)lists->count > LISTED_HOSTS_MAX)
        return *set;
    set->nodes = arena_take(&lists->arena, (size_t)count, sizeof *set->nodes);
    for (struct host_range range = {at}; hosts_next_range(&range);) {
        for (int64_t i = 0; i < range.count; i++) {
            struct phrase name = hosts_name_in(&range, range.first + i);
            set->nodes[set->count++] = lookup_number(hosts, name.text, strlen(name.text)) - 1;
        }
    }
    return *set;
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

static int densest_first(const void *first, const void *second)
{
    const struct load *a = first;
    const struct load *b = second;
    return ORDER_OF(ratio(b->bytes, b->cpus), ratio(a->bytes, a->cpus));
}

/* The most that one node's CPUs have room for, of the steps whose nodes are unknown. */
static double room_bytes_of(struct load *loads, size_t count, const struct record *record)
{
    qsort(loads, count, sizeof *loads, densest_first);
    double bytes = 0;
    int64_t cpus = record->cpus > 0 ? record->cpus : INT64_MAX;
    for (const struct load *load = loads; load < loads + count && cpus > 0; load++) {
        if (!load->on.count && load->nodes < record->nodes) {
            bytes += (double)load->bytes * min_f64(ratio(cpus, load->cpus), 1);
            cpus -= load->cpus;
        }
    }
    return bytes;
}

struct event {
    double at;
    double bytes; /* negative at a step's end */
    const struct load *load;
};

static int by_time(const void *first, const void *second)
{
    const struct event *a = first;
    const struct event *b = second;
    return a->at != b->at ? ORDER_OF(a->at, b->at) : ORDER_OF(a->bytes, b->bytes);
}

/* The most on any node, and on node 0. */
struct fullest {
    double any_bytes;
    double first_bytes;
};

static struct fullest fullest_of(struct arena *arena, struct load *loads, size_t count,
                                 size_t host_count, const struct record *record)
{
    double room_bytes = room_bytes_of(loads, count, record);
    double *placed_bytes = arena_take(arena, host_count + 1, sizeof *placed_bytes);
    struct event *events = arena_take(arena, 2 * count, sizeof *events);
    for (size_t i = 0; i < count; i++) {
        events[2 * i] = (struct event){loads[i].start, (double)loads[i].bytes, &loads[i]};
        events[2 * i + 1] = (struct event){loads[i].end, -(double)loads[i].bytes, &loads[i]};
    }
    qsort(events, 2 * count, sizeof *events, by_time);

    struct fullest most = {0};
    double everywhere_bytes = 0;
    double unplaced_bytes = 0;
    double mean_bytes = 0;
    EACH (event, events, 2 * count) {
        struct node_set on = event->load->on;
        if (!on.count && event->load->nodes >= record->nodes) {
            everywhere_bytes += event->bytes;
        } else if (!on.count) {
            unplaced_bytes += event->bytes;
            mean_bytes += event->bytes * ratio(event->load->nodes, record->nodes);
        }
        double node_bytes = 0;
        for (int64_t i = 0; i < on.count; i++)
            node_bytes = max_f64(node_bytes, placed_bytes[on.nodes[i]] += event->bytes);
        for (size_t i = 0; i < host_count && !on.count; i++)
            node_bytes = max_f64(node_bytes, placed_bytes[i]);
        /* Under --overlap steps share CPUs, and then some node has at least the mean. */
        double base_bytes =
            everywhere_bytes + max_f64(min_f64(unplaced_bytes, room_bytes), mean_bytes);
        most.any_bytes = max_f64(most.any_bytes, base_bytes + node_bytes);
        most.first_bytes = max_f64(most.first_bytes, base_bytes + placed_bytes[0]);
    }
    return most;
}

/* What launched steps held at once. The script's node is the first. */
static struct fullest launched_by(const struct sacct_job *job, const struct record *record)
{
    SCOPED(lookup) lists = {0};
    SCOPED(lookup) hosts = {0};
    struct load *loads = arena_take(&lists.arena, job->step_count, sizeof *loads);
    const char *names = text_string(&job->host_lists);
    bool knows_first = node_set_of(&lists, &hosts, names + job->script_hosts).count > 0;
    size_t count = 0;
    bool has_clock = true;
    bool spares_first = true;
    EACH (step, job->steps, job->step_count) {
        int64_t nodes = nodes_of(step, record);
        if (step->is_single || !known(heaviest_node_bytes(step, record)))
            continue;
        loads[count++] =
            (struct load){step->start,
                          step->start + max_f64(step->elapsed_s - ROUNDING_S, 1e-3),
                          heaviest_node_bytes(step, record),
                          max_i64(per_node(max_i64(step->cpus, step->tasks), nodes), 1),
                          nodes,
                          node_set_of(&lists, &hosts, names + step->hosts)};
        has_clock = has_clock && step->start >= 0 && step->elapsed_s >= 0;
        spares_first = spares_first && step->is_mpi_daemon && nodes < record->nodes;
    }
    if (!has_clock && count > 1)
        count = keep_those_at_once(loads, count, record->elapsed_s);
    struct fullest most = fullest_of(&lists.arena, loads, count, hosts.count, record);
    most.first_bytes = spares_first ? 0 : knows_first ? most.first_bytes : most.any_bytes;
    return most;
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
    EACH (step, steps, count) {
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
    for (size_t i = 0; i < job->step_count; i++)
        if (job->steps[i].is_script)
            take_first_nodes_cpus(&job->steps[i], record);
    int64_t script_bytes = 0;
    int64_t extern_bytes = 0;
    int64_t per_cpu_bytes = UNKNOWN;
    int64_t largest_bytes = 0;
    size_t launched = 0;
    bool has_narrow = false;
    EACH (step, job->steps, job->step_count) {
        int64_t bytes = heaviest_node_bytes(step, record);
        int64_t *sum_bytes = step->is_script ? &script_bytes : &extern_bytes;
        record->peak_bytes = max_i64(record->peak_bytes, bytes);
        if (has_unknown_tasks(step, record))
            record->coverage = COVERAGE_ONE_TASK;
        if (step->is_single) {
            add_bounded(sum_bytes, bytes);
        } else if (known(bytes)) {
            per_cpu_bytes = max_i64(per_cpu_bytes, narrow_step_per_cpu_bytes(step, record));
            largest_bytes = max_i64(largest_bytes, bytes);
            has_narrow |= nodes_of(step, record) < record->nodes;
            launched++;
        }
    }
    struct fullest most = {(double)largest_bytes, (double)largest_bytes};
    if (launched > 1 || has_narrow)
        most = launched_by(job, record);
    int64_t any_node_bytes =
        (int64_t)clamp_f64(most.any_bytes, (double)largest_bytes, (double)QUANTITY_MAX);
    int64_t beside_script_bytes = (int64_t)min_f64(most.first_bytes, (double)QUANTITY_MAX);
    if (launched > 0)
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
