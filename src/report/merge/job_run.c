#include "peakmem/report/merge/job_run.h"
#include "peakmem/report/merge/spread.h"

int nodes_heaviest_first(const void *a, const void *b)
{
    int order = ORDER_OF(node_need(b), node_need(a));
    return order ? order
                 : compare_strings(((const struct node *)a)->host, ((const struct node *)b)->host);
}

static void build_nodes(struct arena *arena, struct job_run *run)
{
    size_t count = (size_t)run->entry_count;
    struct entry **placed = run->entries;
    if (count > 1) {
        placed = arena_take(arena, count, sizeof(struct entry *));
        memcpy(placed, run->entries, count * sizeof(struct entry *));
        qsort(placed, count, sizeof(struct entry *), entries_by_host);
    }
    for (size_t i = 0; i < count; i++)
        run->node_count += i == 0 || placed[i]->host != placed[i - 1]->host;
    run->nodes = arena_take(arena, (size_t)run->node_count, sizeof *run->nodes);

    struct node *node = run->nodes;
    for (size_t first = 0, end = 0; first < count; first = end, node++) {
        while (end < count && placed[end]->host == placed[first]->host)
            end++;
        *node = (struct node){placed[first]->host, placed + first, (int64_t)(end - first)};
        node_add_up(node);
    }
    qsort(run->nodes, (size_t)run->node_count, sizeof *run->nodes, nodes_heaviest_first);
}

static void span_ranks(struct job_run *run)
{
    double end = UNKNOWN;
    run->start = UNKNOWN;
    EACH_OF (entry, run->entries, run->entry_count) {
        if (entry->outcome > run->worst->outcome)
            run->worst = entry;
        if (entry->start >= 0 && (run->start < 0 || entry->start < run->start))
            run->start = entry->start;
        end = max_f64(end, entry_end(entry));
        run->is_nested &= entry->is_nested;
    }
    run->elapsed_s =
        run->entry_count == 1 || run->start < 0 ? run->worst->elapsed_s : end - run->start;
}

struct rank_spread job_run_rank_spread(const struct job_run *run)
{
    const struct entry *first = run->entries[0];
    struct rank_spread spread = {first, first, first->peak_bytes};
    if (run->entry_count == 1)
        return spread;
    SCOPED(arena) scratch = {0};
    int64_t *peaks = arena_take(&scratch, (size_t)run->entry_count, sizeof *peaks);
    size_t measured = 0;
    EACH_OF (entry, run->entries, run->entry_count) {
        if (entry->peak_bytes > spread.largest->peak_bytes)
            spread.largest = entry;
        if (min_known(entry->peak_bytes, spread.smallest->peak_bytes) !=
            spread.smallest->peak_bytes)
            spread.smallest = entry;
        if (known(entry->peak_bytes))
            peaks[measured++] = entry->peak_bytes;
    }
    spread.median_bytes = median_of(peaks, measured);
    return spread;
}

size_t job_run_list_missing(const struct job_run *run, int64_t ranks[MOST_MISSING_LISTED])
{
    int64_t most = run->command_count > 1 ? 0 : min_i64(run->missing_ranks, MOST_MISSING_LISTED);
    int64_t count = 0;
    for (int64_t rank = 0; count < most; rank++)
        if (rank - count >= run->entry_count || run->entries[rank - count]->rank != rank)
            ranks[count++] = rank;
    return (size_t)count;
}

struct usage job_run_usage(const struct job_run *run, const struct record *record)
{
    if (run->usage)
        return *run->usage;
    struct usage usage = usage_of(record);
    usage.nodes = job_run_nodes(run);
    const struct source *source = run->entries[0]->names->source;
    usage.flags |= source && source->is_accounting ? USAGE_WHOLE_JOB : 0;
    usage.flags |= source && source->is_sampled ? USAGE_MAY_BE_CACHE : 0;
    if (source && record->state == STATE_RUNNING && !usage.limit_bytes)
        usage.flags |= USAGE_RUNNING_LIMIT_UNKNOWN;
    /* A node with few CPUs may need more on each than the heaviest. */
    for (const struct node *node = run->nodes + 1; node < run->nodes + run->node_count; node++)
        if (node->cpus > 0)
            usage.per_cpu_bytes =
                max_i64(usage.per_cpu_bytes,
                        excess(node_need(node), or_zero(node->file_bytes)) / node->cpus);
    return usage;
}

void job_run_advise(struct job_run *run, const struct usage *usage, const struct policy *policy)
{
    run->request = advice_for(usage, policy).request;
    run->failed_unrelated = usage_failed_unrelated(usage);
    run->outcome = run->worst->outcome;
    run->killed_for = run->worst->killed_for;
    run->has_asked_limit =
        run->entries[0]->limit_source != LIMIT_CGROUP || run->entries[0]->names->scheduler;
}

struct job_run *job_run_of(struct arena *arena, struct entry **entries, size_t count,
                           const struct policy *policy)
{
    struct job_run *run = arena_take(arena, 1, sizeof *run);
    *run = (struct job_run){
        .entries = entries,
        .entry_count = (int32_t)count,
        .command_count = 1,
        .name = entries[0]->names->tool,
        .worst = entries[0],
        .reserved_gib_h = UNKNOWN,
        .unused_gib_h = UNKNOWN,
        .is_nested = true,
    };
    span_ranks(run);
    build_nodes(arena, run);
    int64_t ranks = max_i64(entries[0]->detail->ranks, (int64_t)entries[count - 1]->rank + 1);
    if (known(entries[0]->rank))
        run->missing_ranks = (int32_t)min_i64(excess(ranks, run->entry_count), INT32_MAX);
    struct record record;
    job_run_report(run, &record);
    struct usage usage = job_run_usage(run, &record);
    job_run_advise(run, &usage, policy);
    return run;
}

int64_t job_run_ranks(const struct job_run *run)
{
    return run->command_count > 1 ? 1 : (int64_t)run->entry_count + run->missing_ranks;
}

int64_t job_run_nodes(const struct job_run *run)
{
    const struct entry *first = run->entries[0];
    return run->is_job || !entry_is_own(first) ? max_i64(run->node_count, first->nodes)
                                               : run->node_count;
}

static void report_entries(const struct job_run *run, struct record *record)
{
    record->coverage = run->missing_ranks ? COVERAGE_SOME_RANKS : COVERAGE_UNKNOWN;
    for (int32_t i = 0; i < run->entry_count; i++) {
        entry_report(run->entries[i], record);
        if (!known(run->entries[i]->peak_bytes) && job_run_ranks(run) > 1)
            record->coverage = COVERAGE_SOME_RANKS;
    }
    record->left_running = positive_or_unknown(record->left_running);
    record->unread_processes = positive_or_unknown(record->unread_processes);
}

/* What cannot be dropped may be highest at another moment than the peak, or on another node, so
 * this takes each node's entries at their highest at once. A job's nodes list only what ran at the
 * peak, so all its entries are taken as if they had one node. */
static int64_t nonfile_bytes_of(const struct job_run *run)
{
    int64_t most_bytes = 0;
    bool is_launch = run->command_count == 1;
    for (int32_t n = 0; n < (is_launch ? run->node_count : 1); n++) {
        struct entry **entries = is_launch ? run->nodes[n].entries : run->entries;
        int64_t bytes = 0;
        for (int64_t i = 0; i < (is_launch ? run->nodes[n].ranks : run->entry_count); i++)
            add_bounded(&bytes, min_known(entries[i]->detail->nonfile_high_bytes,
                                          entries[i]->ceiling_bytes));
        most_bytes = max_i64(most_bytes, bytes);
    }
    return most_bytes;
}

void job_run_report(const struct job_run *run, struct record *record)
{
    const struct entry *first = run->entries[0];
    record_init(record);
    node_report(&run->nodes[0], record);
    report_entries(run, record);
    record->schema = RECORD_SCHEMA;
    record->version = PEAKMEM_VERSION;
    record->command = (struct word_list){1, &first->names->command};
    record->tool = run->command_count > 1 ? run->name : first->names->tool;
    record->label = run->command_count > 1 ? NULL : first->names->label;
    record->job_id = first->job_id;
    record->start = run->start;
    record->elapsed_s = run->elapsed_s;
    record->state = run->worst->state;
    record->exit_code = run->worst->exit_code;
    record->signal = (int64_t)run->worst->signal;
    record->killed_for = run->worst->killed_for;
    record->busiest_cpus = run->entry_count == 1 ? first->detail->busiest_cpus : UNKNOWN;
    if (run->entry_count > 1 && known(record->nonfile_high_bytes))
        record->nonfile_high_bytes = min_known(nonfile_bytes_of(run), record->ceiling_bytes);

    if (run->command_count > 1) {
        record->launch_id = record->step_id = NULL;
        record->ranks = UNKNOWN;
    }
    if (!entry_is_own(first))
        record->user_s = first->user_s;
    if (record->killed_for == KILLED_FOR_OOM && known(run->worst->limit_bytes) && !run->is_job)
        record->limit_bytes = run->worst->limit_bytes;
}

void job_run_report_detail(const struct job_run *run, struct record *record)
{
    record->user_s = record->system_s = UNKNOWN;
    EACH_OF (entry, run->entries, run->entry_count) {
        if (entry->host == run->nodes[0].host) {
            add_known(&record->user_s, entry->user_s);
            add_known(&record->system_s, entry->detail->system_s);
        }
    }
    if (run->entry_count == 1) {
        record->pid = run->entries[0]->detail->pid;
        record->nested_in = run->entries[0]->detail->nested_in;
    }
}
