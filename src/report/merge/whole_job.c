/* The commands and steps of one job as one run, added up on each node by their timelines. */
#include "peakmem/report/merge/job_run.h"

/* Less than this is what the shell and the wrappers hold. */
static const int64_t UNEXPLAINED_BYTES = 16 * MIB;

static int by_host(const void *a, const void *b)
{
    return entries_by_host((*(const struct node *const *)a)->entries,
                           (*(const struct node *const *)b)->entries);
}

/* The commands added themselves up as they ran, and their records say to what. Where that took in
 * all of them it is the figure, since they printed it; else the timelines may show more. Ranks that
 * had the node to themselves are added up better here. Returns whether it is the figure. */
static bool take_reported_need(struct node *node, struct entry *const *entries, size_t count,
                               size_t part_count, int64_t least_bytes)
{
    int64_t need_bytes = UNKNOWN;
    int64_t commands = UNKNOWN;
    for (size_t i = 0; i < count; i++) {
        need_bytes = max_i64(need_bytes, entries[i]->detail->job_need_bytes);
        commands = max_i64(commands, entries[i]->detail->job_commands);
    }
    if (!known(node->peak_bytes) || (part_count == 1 && count > 1 && commands <= (int64_t)count))
        return false;
    bool has_all = commands >= (int64_t)count;
    if (!has_all && need_bytes < node_need(node) + UNEXPLAINED_BYTES)
        return false;
    need_bytes = max_i64(need_bytes, least_bytes);
    node->peak_bytes = min_i64(node->peak_bytes, need_bytes);
    node->ceiling_bytes = min_i64(node->ceiling_bytes, need_bytes);
    if (known(node->other_bytes) || need_bytes > node->ceiling_bytes)
        node->other_bytes = need_bytes - node->ceiling_bytes;
    return has_all;
}

/* `entries` are those of `parts` that are not nested. No command alone may need more. */
static struct node add_up(struct entry **entries, size_t count, const struct node *const *parts,
                          size_t part_count, bool *is_reported)
{
    struct node node = {entries[0]->host, entries, (int64_t)count};
    node_narrow_to_peak(&node);
    node_add_up(&node);
    int64_t peak_bytes = node.peak_bytes;
    int64_t least_bytes = 0;
    for (size_t i = 0; i < part_count; i++) {
        peak_bytes = max_i64(peak_bytes, parts[i]->peak_bytes);
        least_bytes = max_i64(least_bytes, node_need(parts[i]));
        if (node_need(parts[i]) > node_need(&node))
            node = *parts[i];
    }
    int64_t need_bytes = node_need(&node);
    node.peak_bytes = peak_bytes;
    node.ceiling_bytes = max_i64(node.ceiling_bytes, peak_bytes);
    if (known(node.other_bytes))
        node.other_bytes = excess(need_bytes, node.ceiling_bytes);
    /* A step may have been given only part of what the job has on the node. */
    for (size_t i = 0; i < count; i++) {
        const struct entry_detail *detail = entries[i]->detail;
        node.limit_bytes =
            max_i64(node.limit_bytes, max_i64(entries[i]->limit_bytes, detail->job_limit_bytes));
        node.cpus = (int32_t)min_i64(
            max_i64(node.cpus, max_i64(entries[i]->cpus, detail->job_cpus)), INT32_MAX);
    }
    *is_reported &= take_reported_need(&node, entries, count, part_count, least_bytes);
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

/* Returns whether each node has the figure that its records report. */
static bool build_nodes(struct arena *arena, struct job_run *const *commands, size_t count,
                        struct job_run *job)
{
    bool is_reported = true;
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
                add_up(entries, entry_count, parts + first, counted - first, &is_reported);
        entries += entry_count;
    }
    qsort(job->nodes, (size_t)job->node_count, sizeof *job->nodes, nodes_heaviest_first);
    return is_reported;
}

/* A failure that has to do with memory or time says more than one that has not. A nested command
 * counts only if it was killed for memory, which its script may have survived. */
static int gravity_of(const struct job_run *run)
{
    int outcome = run->worst->outcome;
    if (run->is_nested && outcome != OUTCOME_OOM)
        return -1;
    if (run->request.basis == BASIS_GUESS)
        return 2 * OUTCOME_OOM;
    return run->failed_unrelated ? 2 * OUTCOME_UNKNOWN + 1 : 2 * outcome;
}

static void add_command(struct usage *total, const struct job_run *run, bool is_reported)
{
    struct record record;
    job_run_report(run, &record);
    struct usage usage = run->is_nested ? usage_of_nested(&record) : usage_in_job(&record);
    usage.per_cpu_bytes = max_i64(usage.per_cpu_bytes, job_run_usage(run, &record).per_cpu_bytes);
    struct usage reported = usage_reported_for_job(&record);
    /* Each command looks for unmeasured work anew, and the last knows best. Where the job has a
     * cgroup, it also sees what earlier ones left running. */
    total->unmeasured_bytes = known(record.job_commands) && !record.step_id
                                  ? reported.unmeasured_bytes
                                  : total->unmeasured_bytes;
    total->flags &= known(record.other_bytes) ? ~USAGE_LEFT_GROWING : ~0;
    usage_add(total, &usage);
    if (is_reported)
        usage_add(total, &reported);
}

static struct usage usage_of_job(struct job_run *const *commands, size_t count,
                                 const struct job_run *job, bool is_reported)
{
    struct record record;
    job_run_report(job, &record);
    struct usage timelines = usage_of(&record);
    struct usage usage = {.elapsed_ms = timelines.elapsed_ms,
                          .limit_bytes = timelines.limit_bytes,
                          .nodes = job_run_nodes(job)};
    if (!is_reported) {
        /* Records say when their commands held memory, but not when they kept CPUs busy. */
        timelines.flags = job->entry_count > 1 ? USAGE_SEVERAL_TASKS : 0;
        timelines.killed_at_bytes = timelines.measured_ms = 0;
        usage_add(&usage, &timelines);
    }
    for (size_t i = 0; i < count; i++)
        add_command(&usage, commands[i], is_reported);
    if (job->accounting && job->accounting->outcome == OUTCOME_SUCCEEDED)
        usage.flags &= ~USAGE_END_UNKNOWN;
    /* The commands that have ended say nothing of those that are still to come. */
    if (job->accounting && job->accounting->outcome == OUTCOME_RUNNING)
        usage.flags |= USAGE_CUT_SHORT;
    return usage;
}

static void span_commands(struct job_run *const *commands, size_t count, struct job_run *job)
{
    const struct job_run *gravest = commands[0];
    const struct job_run *heaviest = commands[0];
    double end = UNKNOWN;
    job->start = UNKNOWN;
    EACH_OF (run, commands, count) {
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
        job->command_count++;
    }
    if (job->start >= 0 && job->elapsed_s >= 0)
        job->elapsed_s = max_f64(job->elapsed_s, end - job->start);
    job->worst = gravest->worst;
    job->name = heaviest->entries[0]->names->tool;
}

struct job_run *whole_job_of(struct arena *arena, struct job_run *const *commands, size_t count,
                             const struct entry *accounting, const struct policy *policy)
{
    struct job_run *job = arena_take(arena, 1, sizeof *job);
    *job = (struct job_run){
        .accounting = accounting, .elapsed_s = UNKNOWN, .is_job = true, .is_all_of_job = true};
    size_t capacity = 0;
    for (size_t i = 0; i < count; i++)
        capacity += (size_t)commands[i]->entry_count;
    job->entries = arena_take(arena, capacity, sizeof(struct entry *));
    for (size_t i = 0; i < count; i++)
        job->entry_count += (int32_t)add_unnested(job->entries + job->entry_count,
                                                  commands[i]->entries, commands[i]->entry_count);
    if (job->entry_count == 0)
        return NULL;
    span_commands(commands, count, job);
    bool is_reported = build_nodes(arena, commands, count, job);
    if (accounting) {
        /* The scheduler has also seen the time after the last command. */
        job->elapsed_s = max_f64(job->elapsed_s, accounting->elapsed_s);
        for (int32_t i = 0; i < job->node_count; i++)
            if (!known(job->nodes[i].limit_bytes))
                job->nodes[i].limit_bytes = accounting->limit_bytes;
    }
    struct usage *usage = arena_take(arena, 1, sizeof *usage);
    *usage = usage_of_job(commands, count, job, is_reported);
    job->usage = usage;
    job_run_advise(job, usage, policy);

    EACH_OF (run, commands, count) {
        run->job = job;
        run->accounting = accounting;
        /* A record that does not tell of its job speaks for it only where that asks no more. */
        run->is_all_of_job = !run->is_nested && job->command_count == 1 &&
                             (known(run->entries[0]->detail->job_commands) ||
                              (job->request.bytes <= run->request.bytes &&
                               job->request.time_s <= run->request.time_s));
        job->exceeds_commands |= !run->is_nested && !run->is_all_of_job;
        if (run->is_all_of_job) {
            run->usage = usage;
            job_run_advise(run, usage, policy);
        }
    }
    return job;
}
