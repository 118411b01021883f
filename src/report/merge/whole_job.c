#include "peakmem/report/merge/whole_job.h"

#include <stdlib.h>
#include <string.h>

#include "peakmem/advice/job.h"
#include "peakmem/report/merge/launches.h"
#include "peakmem/report/merge/overlap.h"

/* Less than this is what the shell and the wrappers hold. */
#define UNEXPLAINED_BYTES (16 * MIB)

static int by_host(const void *a, const void *b)
{
    return entries_by_host((*(const struct node *const *)a)->entries,
                           (*(const struct node *const *)b)->entries);
}

/* A step may have been given only part of what the job has on the node. */
static void take_allocation(struct node *node, struct entry *const *entries, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct entry_detail *detail = entries[i]->detail;
        node->limit_bytes =
            max_i64(node->limit_bytes, max_i64(entries[i]->limit_bytes, detail->job_limit_bytes));
        node->cpus = (int32_t)min_i64(
            max_i64(node->cpus, max_i64(entries[i]->cpus, detail->job_cpus)), INT32_MAX);
    }
}

/* The wrapper adds up whole peaks, where timelines say more. But a figure of its that even whole
 * peaks do not explain comes from staged files, or from commands that left no record. */
static void allow_for_unrecorded(struct node *node, struct entry *const *entries, size_t count)
{
    int64_t job_need_bytes = UNKNOWN;
    for (size_t i = 0; i < count; i++)
        job_need_bytes = max_i64(job_need_bytes, entries[i]->detail->job_need_bytes);
    if (known(node->peak_bytes) && job_need_bytes > node_need(node) &&
        job_need_bytes > overlap_ceilings_bytes(entries, count) + UNEXPLAINED_BYTES)
        node->other_bytes = job_need_bytes - node->ceiling_bytes;
}

/* `entries` are those of `parts` that are not nested. No command alone may need more. */
static struct node add_up(struct entry **entries, size_t count, const struct node *const *parts,
                          size_t part_count)
{
    struct node node = {entries[0]->host, entries, (int64_t)overlap_at_peak(entries, count)};
    node_add_up(&node);
    int64_t peak_bytes = node.peak_bytes;
    for (size_t i = 0; i < part_count; i++) {
        peak_bytes = max_i64(peak_bytes, parts[i]->peak_bytes);
        if (node_need(parts[i]) > node_need(&node))
            node = *parts[i];
    }
    int64_t need_bytes = node_need(&node);
    node.peak_bytes = peak_bytes;
    node.ceiling_bytes = max_i64(node.ceiling_bytes, peak_bytes);
    if (known(node.other_bytes))
        node.other_bytes = excess(need_bytes, node.ceiling_bytes);
    node.busiest_cpus = (float)overlap_busiest_cpus(entries, count);
    take_allocation(&node, entries, count);
    allow_for_unrecorded(&node, entries, count);
    return node;
}

static size_t add_unnested(struct entry **to, struct entry *const *from, int64_t count)
{
    size_t added = 0;
    for (int64_t i = 0; i < count; i++)
        if (!from[i]->is_nested)
            to[added++] = from[i];
    return added;
}

static void build_nodes(struct arena *arena, struct job_run *const *commands, size_t count,
                        struct job_run *job)
{
    size_t part_count = 0;
    for (size_t i = 0; i < count; i++)
        part_count += (size_t)commands[i]->node_count;
    const struct node **parts = arena_take(arena, part_count, sizeof(struct node *));
    for (size_t i = 0, at = 0; i < count; i++)
        for (int32_t node = 0; node < commands[i]->node_count; node++)
            parts[at++] = &commands[i]->nodes[node];
    qsort(parts, part_count, sizeof(struct node *), by_host);

    job->nodes = arena_take(arena, part_count, sizeof *job->nodes);
    struct entry **entries = arena_take(arena, (size_t)job->entry_count, sizeof(struct entry *));
    for (size_t first = 0, end = 0; first < part_count; first = end) {
        size_t entry_count = 0;
        size_t counted = first;
        for (const char *host = parts[first]->host; end < part_count && parts[end]->host == host;
             end++) {
            size_t added =
                add_unnested(entries + entry_count, parts[end]->entries, parts[end]->ranks);
            entry_count += added;
            if (added)
                parts[counted++] = parts[end];
        }
        if (entry_count)
            job->nodes[job->node_count++] =
                add_up(entries, entry_count, parts + first, counted - first);
        entries += entry_count;
    }
}

/* A failure that has to do with memory or time says more than one that has not. A nested command
 * counts only if it was killed for memory, which its script may have survived. */
static int gravity_of(const struct job_run *run)
{
    int outcome = run->worst->outcome;
    if (run->is_nested && outcome != OUTCOME_OOM)
        return -1;
    if (run->request_basis == BASIS_GUESS)
        return 2 * OUTCOME_OOM;
    return run->failed_unrelated ? 2 * OUTCOME_UNKNOWN + 1 : 2 * outcome;
}

/* Where the job had much time that no record covers, other commands ran, on unknown CPUs. */
static void doubt_cpus(struct job_run *const *commands, size_t count, struct job_run *job)
{
    double measured_s = 0;
    double covered_until = 0;
    /* They come by their start, and those that ran at once cover that time only once. */
    for (size_t i = 0; i < count; i++) {
        double end = commands[i]->start + commands[i]->elapsed_s;
        measured_s += max_f64(end - max_f64(commands[i]->start, covered_until), 0);
        covered_until = max_f64(covered_until, end);
    }
    for (int32_t i = 0; i < job->node_count && measured_s < MEASURED_SHARE * job->elapsed_s; i++)
        job->nodes[i].busiest_cpus = UNKNOWN;
}

static void span_commands(struct job_run *const *commands, size_t count, struct job_run *job)
{
    const struct job_run *gravest = commands[0];
    const struct job_run *heaviest = commands[0];
    double end = UNKNOWN;
    job->start = UNKNOWN;
    for (size_t i = 0; i < count; i++) {
        const struct job_run *run = commands[i];
        gravest = gravity_of(run) > gravity_of(gravest) ? run : gravest;
        heaviest = node_need(run->nodes) > node_need(heaviest->nodes) ? run : heaviest;
        if (run->is_nested)
            continue;
        double job_start = run->entries[0]->detail->job_start;
        double start = job_start >= 0 ? min_f64(job_start, run->start) : run->start;
        if (start >= 0 && (job->start < 0 || start < job->start))
            job->start = start;
        end = max_f64(end, run->start + max_f64(run->elapsed_s, 0));
        job->elapsed_s = max_f64(job->elapsed_s, run->elapsed_s);
        job->missing_ranks =
            (int32_t)min_i64((int64_t)job->missing_ranks + run->missing_ranks, INT32_MAX);
        job->has_success |= run->has_success;
        job->command_count++;
    }
    if (job->start >= 0 && job->elapsed_s >= 0)
        job->elapsed_s = max_f64(job->elapsed_s, end - job->start);
    job->worst = gravest->worst;
    job->has_step_kill = gravest->request_basis == BASIS_GUESS &&
                         known(gravest->worst->limit_bytes) &&
                         gravest->worst->limit_bytes < gravest->worst->detail->job_limit_bytes;
    job->name = heaviest->entries[0]->names->tool;
}

/* The scheduler has also seen the time after the last command. */
static void take_accounting(struct job_run *job)
{
    job->elapsed_s = max_f64(job->elapsed_s, job->accounting->elapsed_s);
    for (int32_t i = 0; i < job->node_count; i++)
        if (!known(job->nodes[i].limit_bytes))
            job->nodes[i].limit_bytes = job->accounting->limit_bytes;
}

void whole_job_build(struct arena *arena, struct job_run *const *commands, size_t count,
                     const struct entry *accounting, double margin_percent, struct job_run *job)
{
    *job = (struct job_run){
        .accounting = accounting, .elapsed_s = UNKNOWN, .is_job = true, .is_all_of_job = true};
    size_t capacity = 0;
    for (size_t i = 0; i < count; i++)
        capacity += (size_t)commands[i]->entry_count;
    job->entries = arena_take(arena, capacity, sizeof(struct entry *));
    for (size_t i = 0; i < count; i++)
        job->entry_count += (int32_t)add_unnested(job->entries + job->entry_count,
                                                  commands[i]->entries, commands[i]->entry_count);
    span_commands(commands, count, job);
    build_nodes(arena, commands, count, job);
    if (accounting)
        take_accounting(job);
    doubt_cpus(commands, count, job);
    job_run_finish(job, margin_percent);
    for (size_t i = 0; i < count; i++) {
        struct job_run *run = commands[i];
        run->accounting = accounting;
        run->is_all_of_job = !run->is_nested && job->command_count == 1;
        job->exceeds_commands |= job->command_count > 1 ||
                                 (run->is_all_of_job && (job->request_bytes > run->request_bytes ||
                                                         job->request_s > run->request_s));
    }
}
