#include "peakmem/report/merge/parts.h"
#include "peakmem/report/merge/spread.h"

/* A part that is both smaller and briefer than this comes and goes with the sampling. */
static const int64_t SLIGHT_BYTES = 8 * MIB;
static const double SLIGHT_S = 0.25;

static const struct field FIELDS[] = {
    {FIELD_OF(struct part_spread, tool, FIELD_STRING)},
    {FIELD_OF(struct part_spread, run_count, FIELD_INTEGER)},
    {FIELD_OF(struct part_spread, median_bytes, FIELD_BYTES)},
    {FIELD_OF(struct part_spread, max_bytes, FIELD_BYTES)},
    {FIELD_OF(struct part_spread, mean_elapsed_s, FIELD_DECIMAL)},
};

const struct field_table PART_SPREAD_FIELDS = {FIELDS, COUNT_OF(FIELDS)};

static bool is_slight(const struct part *part)
{
    return part->together_bytes < SLIGHT_BYTES &&
           part->elapsed_s < SLIGHT_S * (double)max_i64(part->count, 1);
}

/* The script's ending belongs to the part that it was stopped in, or else that ran last. */
static bool shares_ending(const struct record *script, const struct part *part)
{
    if (record_ran_out(script))
        return part->at_peak > 0 || part->running > 0;
    for (size_t i = 0; i < script->part_count; i++)
        if (!is_slight(&script->parts[i]) && script->parts[i].start_s >= part->end_s &&
            &script->parts[i] != part)
            return false;
    return true;
}

/* What comes after a failure may have had nothing to work on. */
static const char *failure_up_to(const struct record *script, const struct part *part)
{
    bool is_placed = false;
    EACH (other, script->parts, script->part_count) {
        bool has_failed = other->failed > 0 || (record_ran_out(script) && other->at_peak > 0);
        if (has_failed && other->start_s < part->end_s)
            return other->tool;
        is_placed |= has_failed;
    }
    return is_placed ? NULL : script->failed_part;
}

bool part_as_record(const struct record *script, const struct part *part, struct record *alone,
                    const char **words)
{
    if (is_slight(part))
        return false;
    record_init(alone);
    // clang-format off
#define SAME(name) alone->name = script->name;
    SAME(schema) SAME(source) SAME(user) SAME(host) SAME(updated) SAME(coverage) SAME(unread_processes)
    SAME(input_size) SAME(input_unit) SAME(input_origin) SAME(input_count) SAME(kill_above_bytes)
    SAME(scheduler) SAME(job_id) SAME(job_name) SAME(account) SAME(partition) SAME(array_job_id)
    SAME(array_task_id) SAME(job_start) SAME(job_tasks) SAME(job_need_bytes) SAME(time_limit_s)
    SAME(cpus) SAME(node_bytes) SAME(limit_bytes) SAME(limit_source) SAME(limit_per_cpu)
    SAME(other_bytes) SAME(virtual_bytes)
    if (known(script->runtime_bytes) && llabs(script->runtime_bytes - part->peak_bytes) < part->peak_bytes / 20) {
        SAME(runtime) SAME(runtime_bytes) SAME(beside_heap_bytes) SAME(heap_limit_bytes)
    }
#undef SAME
    // clang-format on
    memcpy(alone->inputs, script->inputs, sizeof alone->inputs);
    alone->tool = part->tool;
    const char *word = part->command.count ? part->command.first : part->tool;
    size_t count = 0;
    do {
        words[count++] = word;
        word += strlen(word) + 1;
    } while (count < part->command.count && count < COMMAND_WORDS_MAX);
    alone->command = (struct word_list){count, words};
    alone->start = script->start >= 0 ? script->start + max_f64(part->start_s, 0) : UNKNOWN;
    alone->elapsed_s = part->elapsed_s;
    alone->peak_bytes = part->together_bytes;
    alone->ceiling_bytes = part->ceiling_bytes;
    alone->largest_process_bytes = min_i64(script->largest_process_bytes, part->ceiling_bytes);
    if (!known(part->together_bytes))
        alone->outside_via = script->outside_via ? script->outside_via : script->partly_via;
    bool is_shared = shares_ending(script, part);
    alone->state = is_shared ? script->state : STATE_EXITED;
    alone->exit_code = is_shared ? script->exit_code : 0;
    alone->signal = is_shared ? script->signal : UNKNOWN;
    alone->killed_for = is_shared ? script->killed_for : KILLED_FOR_NOTHING;
    alone->failed_part = failure_up_to(script, part);
    if (part->failed > 0 && alone->exit_code == 0)
        alone->exit_code = UNKNOWN;
    return true;
}

const struct entry *job_run_script(const struct job_run *run)
{
    const struct entry *script = NULL;
    for (int32_t i = 0; i < run->entry_count; i++) {
        if (run->entries[i]->detail->part_count == 0 || run->entries[i]->is_nested > run->is_nested)
            continue;
        if (script)
            return NULL;
        script = run->entries[i];
    }
    return script;
}

void job_run_report_parts(const struct job_run *run, struct record *record)
{
    const struct entry *script = job_run_script(run);
    if (!script)
        return;
    const struct entry_detail *detail = script->detail;
    record->part_count = detail->part_count;
    memcpy(record->parts, detail->parts, detail->part_count * sizeof *detail->parts);
    record->timeline_bucket_s = detail->bucket_s;
    record->timeline.count = detail->buckets;
    for (size_t i = 0; i < detail->buckets; i++)
        record->timeline.bytes[i] = shape_bytes(&detail->total, detail->total.levels[i]);
}

static int by_tool(const void *a, const void *b)
{
    return strcmp((*(const struct part *const *)a)->tool, (*(const struct part *const *)b)->tool);
}

static int heavier_first(const void *first, const void *second)
{
    const struct part_spread *a = first;
    const struct part_spread *b = second;
    return a->max_bytes != b->max_bytes ? ORDER_OF(b->max_bytes, a->max_bytes)
                                        : strcmp(a->tool, b->tool);
}

struct part_spreads part_spreads_of(struct arena *arena, const struct group *group)
{
    size_t most = 0;
    for (int64_t i = 0; i < group->run_count; i++)
        most +=
            job_run_script(group->runs[i]) ? job_run_script(group->runs[i])->detail->part_count : 0;
    const struct part **parts = arena_take(arena, most, sizeof(const struct part *));
    int64_t *sizes = arena_take(arena, most, sizeof *sizes);
    struct part_spreads spreads = {arena_take(arena, most, sizeof *spreads.list)};
    size_t count = 0;
    for (int64_t i = 0; i < group->run_count; i++) {
        const struct entry *script = job_run_script(group->runs[i]);
        for (size_t k = 0; script && k < script->detail->part_count; k++)
            if (!is_slight(&script->detail->parts[k]))
                parts[count++] = &script->detail->parts[k];
    }
    qsort((void *)parts, count, sizeof(const struct part *), by_tool);
    for (size_t i = 0; i < count;) {
        struct part_spread spread = {parts[i]->tool, .max_bytes = UNKNOWN};
        size_t size_count = 0;
        for (; i < count && parts[i]->tool == spread.tool; i++) {
            spread.run_count++;
            spread.mean_elapsed_s +=
                (parts[i]->elapsed_s - spread.mean_elapsed_s) / (double)spread.run_count;
            spread.max_bytes = max_i64(spread.max_bytes, parts[i]->together_bytes);
            sizes[size_count] = parts[i]->together_bytes;
            size_count += known(parts[i]->together_bytes);
        }
        spread.median_bytes = median_of(sizes, size_count);
        spreads.list[spreads.count++] = spread;
    }
    qsort(spreads.list, spreads.count, sizeof *spreads.list, heavier_first);
    return spreads;
}
