#include "peakmem/record/json.h"
#include "peakmem/report/merge/comparison.h"
#include "peakmem/report/merge/parts.h"
#include "peakmem/report/render/forms.h"

#define ADD(name, type, value) json_add_value(out, name, FIELD_##type, &(TYPE_OF_##type){value})

static const struct field NODE_FIELDS[] = {
    {FIELD_OF(struct node, host, FIELD_STRING)},
    {FIELD_OF(struct node, ranks, FIELD_INTEGER)},
    {FIELD_OF(struct node, peak_bytes, FIELD_BYTES)},
    {FIELD_OF(struct node, ceiling_bytes, FIELD_BYTES)},
    {FIELD_OF(struct node, other_bytes, FIELD_BYTES)},
    {FIELD_OF(struct node, limit_bytes, FIELD_BYTES)},
};

static void add_run(struct text *out, const struct job_run *run)
{
    static const char *const OUTCOMES[] = {
        [OUTCOME_SUCCEEDED] = "succeeded", [OUTCOME_RUNNING] = "running", [OUTCOME_LOST] = "lost",
        [OUTCOME_FAILED] = "failed",       [OUTCOME_KILLED] = "killed",   [OUTCOME_OOM] = "oom",
    };
    const struct entry *first = run->entries[0];
    const struct entry *theirs = run->accounting;
    struct rank_spread ranks = job_run_rank_spread(run);
    ADD("job_id", STRING, first->job_id);
    ADD("array_job_id", STRING, first->array_job_id);
    ADD("array_task_id", INTEGER, first->array_task_id);
    ADD("launch_id", STRING, first->detail->launch_id);
    ADD("start", TIMESTAMP, run->start);
    ADD("program", STRING, first->names->program);
    ADD("outcome", STRING, OUTCOMES[run->worst->outcome]);
    ADD("exit_code", INTEGER, run->worst->exit_code);
    ADD("signal", INTEGER, (int64_t)run->worst->signal);
    ADD("elapsed_s", DECIMAL, run->elapsed_s);
    ADD("peak_bytes", BYTES, run->nodes->peak_bytes);
    ADD("is_lower_bound", FLAG, job_run_is_partial(run));
    ADD("limit_bytes", BYTES, run->nodes->limit_bytes);
    ADD("request_bytes", BYTES, run->request.bytes);
    ADD("heaviest_node", STRING, run->nodes->host);
    ADD("ranks", INTEGER, first->detail->ranks);
    ADD("found_ranks", INTEGER, run->entry_count);
    ADD("smallest_rank", INTEGER, ranks.smallest->rank);
    ADD("smallest_rank_bytes", BYTES, ranks.smallest->peak_bytes);
    ADD("median_rank_bytes", BYTES, ranks.median_bytes);
    ADD("largest_rank", INTEGER, ranks.largest->rank);
    ADD("largest_rank_bytes", BYTES, ranks.largest->peak_bytes);
    ADD("missing_rank_count", INTEGER, run->missing_ranks);
    ADD("name", STRING, run->name);
    ADD("source", STRING, source_name(first->names->source));
    ADD("user", STRING, group_key_value(BY_USER, run));
    ADD("input_size", DECIMAL, first->detail->input_size);
    ADD("commands", INTEGER, run->command_count);
    ADD("is_nested", FLAG, run->is_nested);
    ADD("reserved_gib_h", DECIMAL, run->reserved_gib_h);
    ADD("unused_gib_h", DECIMAL, run->unused_gib_h);
    ADD("accounting_source", STRING, theirs ? theirs->names->source->name : NULL);
    ADD("accounting_peak_bytes", BYTES, theirs ? theirs->peak_bytes : UNKNOWN);
    text_add(out, "\"missing_ranks\":[");
    int64_t missing[MOST_MISSING_LISTED];
    for (size_t i = 0, count = job_run_list_missing(run, missing); i < count; i++)
        text_printf(out, "%s%" PRId64, i ? "," : "", missing[i]);
    text_add(out, "],\"nodes\":[");
    json_add_objects(out, &(struct field_table){NODE_FIELDS, COUNT_OF(NODE_FIELDS)}, run->nodes,
                     (size_t)run->node_count, sizeof *run->nodes);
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
    text_add(out, "],\"part_spreads\":[");
    SCOPED(arena) arena = {0};
    struct part_spreads spreads = part_spreads_of(&arena, group);
    json_add_objects(out, &PART_SPREAD_FIELDS, spreads.list, spreads.count, sizeof *spreads.list);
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
    if (collection->comparison) {
        text_add(out, "],\"changes\":[");
        json_add_objects(out, &CHANGE_FIELDS, collection->comparison->changes,
                         collection->comparison->count, sizeof(struct change));
    }
    text_add(out, "]}\n");
}
