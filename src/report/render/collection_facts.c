#include "peakmem/report/merge/parts.h"
#include "peakmem/report/render/outline.h"
#include "peakmem/report/render/submit.h"
#include "peakmem/report/render/table.h"
#include "peakmem/text/layout.h"

enum { MOST_NODES = 8, MOST_RANGES = 40, MOST_OUTLIERS = 5, HOST_COLUMNS = 64 };

/* "ranks 3, 5-9 and 70 more". `ids` has the first `listed` of `count`, in ascending order. */
static void add_ids(struct text *out, const char *label, const char *noun, const int64_t *ids,
                    size_t listed, size_t count, const char *ending)
{
    SCOPED(text) ranges = {0};
    size_t shown = ranges_add(&ranges, ids, listed, ", ", MOST_RANGES);
    if (shown < count)
        text_printf(&ranges, " and %zu more", count - shown);
    layout_entry(out, label, "%s%s %s%s", noun, ids[0] < ids[listed - 1] ? "s" : "",
                 text_string(&ranges), ending);
}

static const char *ending_words(const struct entry *failed)
{
    static const char *const WORDS[] = {[OUTCOME_LOST] = "lost",
                                        [OUTCOME_FAILED] = "exited with an error",
                                        [OUTCOME_KILLED] = "killed",
                                        [OUTCOME_OOM] = "killed for memory"};
    return failed->killed_for == KILLED_FOR_TIME_LIMIT ? "stopped at the time limit"
                                                       : WORDS[failed->outcome];
}

static int by_ending(const struct entry *a, const struct entry *b)
{
    int order = compare_strings(a->array_job_id, b->array_job_id);
    order = order ? order : ORDER_OF(b->outcome, a->outcome);
    return order ? order : compare_strings(ending_words(a), ending_words(b));
}

static int by_ending_then_id(const void *first, const void *second)
{
    const struct entry *a = *(const struct entry *const *)first;
    const struct entry *b = *(const struct entry *const *)second;
    int order = by_ending(a, b);
    order = order ? order : ORDER_OF(a->array_task_id, b->array_task_id);
    return order ? order : ORDER_OF(a->rank, b->rank);
}

/* A line for each way that a launch's ranks, or else a group's tasks, failed. Returns how many. */
static size_t add_failed(struct text *out, const struct job_run *launch, const struct group *group)
{
    SCOPED(arena) scratch = {0};
    size_t most = (size_t)(launch ? launch->entry_count : group->run_count);
    const struct entry **failed = arena_take(&scratch, most, sizeof(struct entry *));
    size_t count = 0;
    for (size_t i = 0; i < most; i++) {
        failed[count] = launch ? launch->entries[i] : group->runs[i]->worst;
        count += launch ? failed[count]->outcome >= OUTCOME_LOST
                        : job_run_failed(group->runs[i]) && known(failed[count]->array_task_id);
    }
    qsort((void *)failed, count, sizeof(struct entry *), by_ending_then_id);
    int64_t *ids = arena_take(&scratch, count, sizeof *ids);
    for (size_t first = 0, end = 0; first < count; first = end) {
        const char *array = launch ? NULL : failed[first]->array_job_id;
        for (; end < count && by_ending(failed[first], failed[end]) == 0; end++)
            ids[end] = launch ? failed[end]->rank : failed[end]->array_task_id;
        struct phrase ending =
            phrase_of("%s%s: %s", array ? " of job " : "",
                      escaped_phrase(array ? array : "", 32).text, ending_words(failed[first]));
        add_ids(out, first ? "" : "failed", launch ? "rank" : "array task", ids + first,
                end - first, end - first, ending.text);
    }
    return count;
}

static struct phrase host_phrase(const char *host)
{
    return escaped_phrase(host ? host : "unknown host", HOST_COLUMNS);
}

static void add_nodes(struct text *out, const struct job_run *run, bool shows_all)
{
    int64_t shown =
        shows_all || run->node_count <= 2 * (int64_t)MOST_NODES ? run->node_count : MOST_NODES;
    for (int64_t i = 0; i < shown; i++) {
        const struct node *node = &run->nodes[i];
        layout_entry(out, i ? "" : "nodes", "%9s  %s, %s%s", size_phrase(node->peak_bytes).text,
                     host_phrase(node->host).text, counted(node->ranks, "rank").text,
                     i == 0 && run->node_count > 1 ? ": the heaviest" : "");
    }
    if (shown < run->node_count)
        layout_entry(out, "", "and %" PRId64 " more, from %s down to %s", run->node_count - shown,
                     size_phrase(run->nodes[shown].peak_bytes).text,
                     size_phrase(run->nodes[run->node_count - 1].peak_bytes).text);
}

static void add_outliers(struct text *out, const struct job_run *run, int64_t median_bytes)
{
    int64_t count = 0;
    EACH_OF (entry, run->entries, run->entry_count) {
        if (entry->peak_bytes > median_bytes * 3 / 2 + 16 * MIB && ++count <= MOST_OUTLIERS)
            layout_entry(out, count > 1 ? "" : "outliers", "%9s  rank %" PRId32 " on %s",
                         size_phrase(entry->peak_bytes).text, entry->rank,
                         host_phrase(entry->host).text);
    }
    if (count > MOST_OUTLIERS)
        layout_entry(out, "", "and %" PRId64 " more above 1.5 times the median",
                     count - MOST_OUTLIERS);
}

void facts_add_launch(struct text *out, const struct job_run *run, bool shows_all)
{
    struct rank_spread ranks = job_run_rank_spread(run);
    layout_entry(out, "ranks", "%9s  the largest, rank %" PRId32 " on %s",
                 size_phrase(ranks.largest->peak_bytes).text, ranks.largest->rank,
                 host_phrase(ranks.largest->host).text);
    layout_entry(out, "", "%9s  the median", size_phrase(ranks.median_bytes).text);
    layout_entry(out, "", "%9s  the smallest, rank %" PRId32,
                 size_phrase(ranks.smallest->peak_bytes).text, ranks.smallest->rank);
    add_outliers(out, run, ranks.median_bytes);
    add_nodes(out, run, shows_all);
    int64_t missing[MOST_MISSING_LISTED];
    size_t listed = job_run_list_missing(run, missing);
    if (listed > 0)
        add_ids(out, "missing", "rank", missing, listed, (size_t)run->missing_ranks, "");
    add_failed(out, run, NULL);
}

static const char *which_node(const struct job_run *run)
{
    const struct source *source = run->entries[0]->names->source;
    if (source && source->is_mean_of_nodes && job_run_nodes(run) > 1)
        return ", the mean of its nodes";
    return job_run_nodes(run) > 1 ? ", the heaviest node" : "";
}

static void add_peak(struct text *out, const struct group *group)
{
    const struct job_run *heaviest = group->heaviest;
    const char *host = heaviest->nodes[0].host;
    if (!known(group->max_bytes))
        layout_entry(out, "peak", "unknown");
    else if (group->run_count > 1)
        layout_entry(out, "peak", "median %s, 95th percentile %s, maximum %s",
                     size_phrase(group->median_bytes).text, size_phrase(group->p95_bytes).text,
                     run_cell(heaviest, COLUMN_PEAK).text);
    else
        layout_entry(out, "peak", "%s%s%s%s%s", job_run_is_partial(heaviest) ? "at least " : "",
                     size_phrase(group->max_bytes).text, host ? " on " : "",
                     host ? host_phrase(host).text : "", which_node(heaviest));
}

/* What ran when the job that decides was at its peak. */
static void add_held_by(struct text *out, const struct job_run *job)
{
    const struct node *node = job->nodes;
    const struct entry *largest = node->entries[0];
    for (int64_t i = 1; i < node->ranks; i++)
        if (node->entries[i]->peak_bytes > largest->peak_bytes)
            largest = node->entries[i];
    struct phrase tool = escaped_phrase(largest->names->tool, HOST_COLUMNS);
    if (node->ranks > 1)
        layout_entry(out, "held by", "%" PRId64 " at once, the largest %s with %s", node->ranks,
                     tool.text, size_phrase(largest->peak_bytes).text);
    else
        layout_entry(out, "held by", "%s", tool.text);
}

static void add_part_spreads(struct text *out, const struct group *group,
                             const struct record *record)
{
    SCOPED(arena) arena = {0};
    struct part_spreads spreads = part_spreads_of(&arena, group);
    size_t shown = spreads.count > PART_ROWS ? PART_ROWS - 1 : spreads.count;
    for (size_t i = 0; i < shown && shown > 1; i++) {
        const struct part_spread *part = &spreads.list[i];
        struct phrase runs = phrase_of(", in %s", counted(part->run_count, "run").text);
        layout_entry(out, i ? "" : "parts", "median %8s, maximum %8s  %s, for %s%s",
                     size_phrase(part->median_bytes).text, size_phrase(part->max_bytes).text,
                     escaped_phrase(part->tool, PART_TOOL_COLUMNS).text,
                     part_time_phrase(part->mean_elapsed_s).text,
                     part->run_count < group->run_count ? runs.text : "");
    }
    if (shown < spreads.count)
        layout_entry(out, "", "and %zu more, up to %s; --by=part shows them", spreads.count - shown,
                     size_phrase(spreads.list[shown].max_bytes).text);
    layout_stopped_part(out, record);
}

void facts_add_group(struct text *out, const struct group *group, const struct record *record)
{
    const struct job_run *deciding = group->deciding;
    add_peak(out, group);
    if (group->run_count > 1)
        add_part_spreads(out, group, record);
    else
        layout_parts(out, record, PART_ROWS);
    if (deciding->command_count > 1)
        add_held_by(out, deciding);
    if (deciding->accounting && deciding->is_all_of_job)
        layout_entry(out, deciding->accounting->names->source->name,
                     "%s for job %s, beside peakmem's %s, which the request follows",
                     run_cell(deciding, COLUMN_ACCOUNTING).text,
                     run_cell(deciding, COLUMN_JOB).text,
                     size_phrase(deciding->nodes[0].peak_bytes).text);
    layout_rest_of_job(out, record);
    if (known(record->gpu_peak_bytes))
        layout_entry(out, "gpu", "%s, the most of any one rank on one device",
                     size_phrase(record->gpu_peak_bytes).text);
    int64_t tasks = (int64_t)add_failed(out, NULL, group);
    int64_t others = group->failed_runs - tasks;
    if (others > 0 && group->run_count > 1)
        layout_entry(out, tasks ? "" : "failed", "%s",
                     counted(others, tasks ? "other run" : "run").text);
}
