#include "peakmem/report/render/collection_json.h"

#include <inttypes.h>

#include "peakmem/record/json_write.h"
#include "peakmem/report/merge/comparison.h"

enum { MOST_MISSING_LISTED = 10000 };

struct run_view {
    const char *job_id;
    const char *array_job_id;
    int64_t array_task_id;
    const char *launch_id;
    double start;
    const char *program;
    const char *outcome;
    int64_t exit_code;
    int64_t signal;
    double elapsed_s;
    int64_t peak_bytes;
    int64_t is_lower_bound;
    int64_t limit_bytes;
    int64_t request_bytes;
    const char *heaviest_node;
    int64_t ranks;
    int64_t found_ranks;
    int64_t smallest_rank;
    int64_t smallest_rank_bytes;
    int64_t median_rank_bytes;
    int64_t largest_rank;
    int64_t largest_rank_bytes;
    int64_t missing_rank_count;
    const char *name;
    const char *source;
    const char *user;
    double input_size;
    int64_t commands;
    int64_t is_nested;
    double reserved_gib_h;
    double unused_gib_h;
    const char *accounting_source;
    int64_t accounting_peak_bytes;
};

#define VIEWED(member, type) FIELD_OF(struct run_view, member, FIELD_##type)

static const struct field RUN_FIELDS[] = {
    {VIEWED(job_id, STRING)},
    {VIEWED(array_job_id, STRING)},
    {VIEWED(array_task_id, INTEGER)},
    {VIEWED(launch_id, STRING)},
    {VIEWED(start, TIMESTAMP)},
    {VIEWED(program, STRING)},
    {VIEWED(outcome, STRING)},
    {VIEWED(exit_code, INTEGER)},
    {VIEWED(signal, INTEGER)},
    {VIEWED(elapsed_s, DECIMAL)},
    {VIEWED(peak_bytes, BYTES)},
    {VIEWED(is_lower_bound, FLAG)},
    {VIEWED(limit_bytes, BYTES)},
    {VIEWED(request_bytes, BYTES)},
    {VIEWED(heaviest_node, STRING)},
    {VIEWED(ranks, INTEGER)},
    {VIEWED(found_ranks, INTEGER)},
    {VIEWED(smallest_rank, INTEGER)},
    {VIEWED(smallest_rank_bytes, BYTES)},
    {VIEWED(median_rank_bytes, BYTES)},
    {VIEWED(largest_rank, INTEGER)},
    {VIEWED(largest_rank_bytes, BYTES)},
    {VIEWED(missing_rank_count, INTEGER)},
    {VIEWED(name, STRING)},
    {VIEWED(source, STRING)},
    {VIEWED(user, STRING)},
    {VIEWED(input_size, DECIMAL)},
    {VIEWED(commands, INTEGER)},
    {VIEWED(is_nested, FLAG)},
    {VIEWED(reserved_gib_h, DECIMAL)},
    {VIEWED(unused_gib_h, DECIMAL)},
    {VIEWED(accounting_source, STRING)},
    {VIEWED(accounting_peak_bytes, BYTES)},
};

static const struct field NODE_FIELDS[] = {
    {FIELD_OF(struct node, host, FIELD_STRING)},
    {FIELD_OF(struct node, ranks, FIELD_INTEGER)},
    {FIELD_OF(struct node, peak_bytes, FIELD_BYTES)},
    {FIELD_OF(struct node, ceiling_bytes, FIELD_BYTES)},
    {FIELD_OF(struct node, other_bytes, FIELD_BYTES)},
    {FIELD_OF(struct node, limit_bytes, FIELD_BYTES)},
};

static struct run_view view_of(const struct job_run *run)
{
    static const char *const OUTCOMES[] = {[OUTCOME_SUCCEEDED] = "succeeded",
                                           [OUTCOME_UNKNOWN] = NULL,
                                           [OUTCOME_RUNNING] = "running",
                                           [OUTCOME_LOST] = "lost",
                                           [OUTCOME_FAILED] = "failed",
                                           [OUTCOME_KILLED] = "killed",
                                           [OUTCOME_OOM] = "oom"};
    const struct entry *first = run->entries[0];
    struct rank_spread ranks = job_run_rank_spread(run);
    return (struct run_view){
        .job_id = first->job_id,
        .array_job_id = first->array_job_id,
        .array_task_id = first->array_task_id,
        .launch_id = first->detail->launch_id,
        .start = run->start,
        .program = first->names->program,
        .outcome = OUTCOMES[run->worst->outcome],
        .exit_code = run->worst->exit_code,
        .signal = (int64_t)run->worst->signal,
        .elapsed_s = run->elapsed_s,
        .peak_bytes = run->nodes[0].peak_bytes,
        .is_lower_bound = job_run_is_partial(run),
        .limit_bytes = run->nodes[0].limit_bytes,
        .request_bytes = run->request.bytes,
        .heaviest_node = run->nodes[0].host,
        .ranks = first->detail->ranks,
        .found_ranks = run->entry_count,
        .smallest_rank = ranks.smallest->rank,
        .smallest_rank_bytes = ranks.smallest->peak_bytes,
        .median_rank_bytes = ranks.median_bytes,
        .largest_rank = ranks.largest->rank,
        .largest_rank_bytes = ranks.largest->peak_bytes,
        .missing_rank_count = run->missing_ranks,
        .name = run->name,
        .source = source_name(first->names->source),
        .user = group_key_value(BY_USER, run),
        .input_size = first->detail->input_size,
        .commands = run->command_count,
        .is_nested = run->is_nested,
        .reserved_gib_h = run->reserved_gib_h,
        .unused_gib_h = run->unused_gib_h,
        .accounting_source = run->accounting ? run->accounting->names->source->name : NULL,
        .accounting_peak_bytes = run->accounting ? run->accounting->peak_bytes : UNKNOWN,
    };
}

static void add_run(struct text *out, const struct job_run *run)
{
    struct run_view view = view_of(run);
    json_add_fields(out, &(struct field_table){RUN_FIELDS, COUNT_OF(RUN_FIELDS)}, &view);
    text_add(out, ",\"missing_ranks\":[");
    int64_t listed = 0;
    for (struct rank_gap gap = {0}; job_run_next_gap(run, &gap);)
        for (int64_t i = 0; i < gap.count && listed < MOST_MISSING_LISTED; i++)
            text_printf(out, "%s%" PRId64, listed++ ? "," : "", gap.first + i);
    text_add(out, "],\"nodes\":[");
    for (int64_t i = 0; i < run->node_count; i++) {
        text_add(out, i ? ",{" : "{");
        json_add_fields(out, &(struct field_table){NODE_FIELDS, COUNT_OF(NODE_FIELDS)},
                        &run->nodes[i]);
        text_add_char(out, '}');
    }
    text_add_char(out, ']');
}

static void add_group(struct sink *sink, const struct collection *collection,
                      const struct group *group)
{
    struct text *out = &sink->text;
    struct record record;
    group_report(collection, group, &record);
    json_add_fields(out, &GROUP_FIELDS, group);
    text_add_char(out, ',');
    json_add_fields(out, &RECORD_FIELDS, &record);
    text_add(out, ",\"failed_array_tasks\":[");
    for (int64_t i = 0, listed = 0; i < group->run_count; i++) {
        int64_t task = group->runs[i]->worst->array_task_id;
        if (job_run_failed(group->runs[i]) && known(task))
            text_printf(out, "%s%" PRId64, listed++ ? "," : "", task);
    }
    text_add(out, "],\"runs\":[");
    for (int64_t i = 0; i < group->run_count && sink_drain(sink); i++) {
        text_add(out, i ? ",{" : "{");
        add_run(out, group->runs[i]);
        text_add_char(out, '}');
    }
    text_add_char(out, ']');
}

void collection_write_json(struct sink *sink, const struct collection *collection)
{
    struct text *out = &sink->text;
    text_printf(out, "{\"schema\":%d,\"records\":%zu,\"skipped\":%" PRId64 ",\"groups\":[",
                RECORD_SCHEMA, collection->entry_count, collection->skipped);
    for (size_t i = 0; i < collection->group_count && sink_drain(sink); i++) {
        text_add(out, i ? ",{" : "{");
        add_group(sink, collection, &collection->groups[i]);
        text_add_char(out, '}');
    }
    for (size_t i = 0; collection->comparison && i < collection->comparison->count; i++) {
        text_add(out, i ? ",{" : "],\"changes\":[{");
        json_add_fields(out, &CHANGE_FIELDS, &collection->comparison->changes[i]);
        text_add_char(out, '}');
    }
    text_add(out, "]}\n");
}
