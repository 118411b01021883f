#include "peakmem/record/json.h"
#include "peakmem/report/commands.h"
#include "peakmem/report/render/prediction_text.h"
#include "peakmem/text/format.h"
#include "peakmem/text/layout.h"

struct writer {
    struct sink *sink;
    struct text *out;
    const struct report_settings *settings;
    struct lookup said;
    size_t items;
    size_t answers;
    bool lacks_request;
};

#define OWN(member, type) FIELD_OF(struct prediction, member, FIELD_##type)
#define OF_TIME(member)                                                                            \
    .name = #member "_s", .name_length = sizeof #member + 1, .type = FIELD_DECIMAL,                \
    .offset = offsetof(struct prediction, forecasts[FIGURE_TIME].member)

/* Beside those of its group. */
static const struct field FIELDS[] = {
    {OWN(predict, STRING)},
    {OWN(law, STRING)},
    {OWN(times_largest, DECIMAL)},
    {OWN(fitted_runs, INTEGER)},
    {OWN(low_bytes, BYTES)},
    {OWN(expected_bytes, BYTES)},
    {OWN(high_bytes, BYTES)},
    {OF_TIME(low)},
    {OF_TIME(expected)},
    {OF_TIME(high)},
    {OWN(expected_gpu_bytes, BYTES)},
    {OWN(high_gpu_bytes, BYTES)},
};

const struct field_table *predict_fields(const struct report_settings *settings)
{
    static struct arena arena;
    static struct field_table table;
    if (table.count == 0) {
        size_t count = GROUP_FIELDS.count + COUNT_OF(FIELDS);
        struct field *fields = arena_take(&arena, count, sizeof *fields);
        memcpy(fields, GROUP_FIELDS.fields, GROUP_FIELDS.count * sizeof *fields);
        memcpy(fields + GROUP_FIELDS.count, FIELDS, sizeof FIELDS);
        table = (struct field_table){fields, count};
    }
    return settings->splits ? &TIER_FIELDS : &table;
}

/* One prediction or tier, for a script. */
static void write_item(struct writer *writer, const struct record *record, const void *item)
{
    const struct field_table *fields = predict_fields(writer->settings);
    if (writer->settings->form == FORM_FORMAT) {
        format_add(writer->out, writer->settings->format,
                   &(struct format_source){record, fields, item});
        return;
    }
    text_add(writer->out, writer->items++ ? ",{" : "{");
    json_add_fields(writer->out, fields, item);
    text_add_char(writer->out, ',');
    json_add_fields(writer->out, &RECORD_FIELDS, record);
    text_add_char(writer->out, '}');
}

static void begin_block(struct writer *writer)
{
    text_add(writer->out, writer->items++ ? "\n" : "");
}

static void write_tiers(struct writer *writer, const struct split *split)
{
    SCOPED(arena) arena = {0};
    for (size_t tier = 0; tier < split->tiers.count; tier++) {
        struct record record;
        struct tier_view view = tier_view_of(&arena, split, tier, &record);
        write_item(writer, &record, &view);
    }
}

static bool write_array(const struct split *split, void *state)
{
    struct writer *writer = state;
    if (writer->settings->form == FORM_TEXT) {
        begin_block(writer);
        split_add_heading(writer->out, split);
        split_add_tiers(writer->out, split);
    } else {
        write_tiers(writer, split);
    }
    writer->lacks_request = false;
    return sink_drain(writer->sink);
}

static void warn(struct writer *writer, const char *name, struct record *record)
{
    notes_drop_repeated(record, &writer->said);
    for (size_t i = 0; i < record->note_count; i++)
        if (!is_listed(record->notes[i].code, "one_more_test fixed_files source"))
            complain("%s: %s", name, record->notes[i].text);
}

static bool names_groups(const char *format)
{
    return strstr(format, "%{name}") || strstr(format, "%{tool}") || strstr(format, "%{label}");
}

static void write_for_script(struct writer *writer, const struct prediction *predictions)
{
    const struct report_settings *settings = writer->settings;
    bool is_shown = predictions->role != PREDICTED_STEP || settings->form == FORM_JSON ||
                    names_groups(settings->format);
    for (size_t i = 0; i < settings->query.count; i++) {
        struct record record;
        prediction_advise(&predictions[i], &settings->advice, &record);
        if (!settings->splits && is_shown)
            write_item(writer, &record, &predictions[i]);
        if (settings->form == FORM_FORMAT || settings->splits)
            warn(writer, predictions->group.name, &record);
    }
}

static bool write_predictions(const struct prediction *predictions, void *state)
{
    struct writer *writer = state;
    const struct report_settings *settings = writer->settings;
    bool has_only_files = true;
    for (size_t i = 0; i < settings->query.count; i++) {
        writer->lacks_request |= predictions[i].refusal != REFUSAL_NONE;
        has_only_files &= predictions[i].target->kind == TARGET_FILES;
    }
    writer->answers += predictions->role != PREDICTED_STEP;
    SCOPED(arena) arena = {0};
    struct split split;
    bool is_split =
        predictions->role != PREDICTED_STEP && (settings->splits || has_only_files) &&
        split_predictions(&arena, predictions, &settings->query, &settings->advice, &split);
    if (settings->form != FORM_TEXT) {
        write_for_script(writer, predictions);
        if (is_split && settings->splits)
            write_tiers(writer, &split);
    } else if (is_split && settings->splits) {
        begin_block(writer);
        prediction_add_laws(writer->out, predictions);
        split_add_tiers(writer->out, &split);
        layout_notes(writer->out, &split.record);
    } else {
        begin_block(writer);
        prediction_add_text(writer->out, predictions, &settings->query, &settings->advice);
        if (is_split)
            split_add_mention(&split, writer->out);
    }
    return sink_drain(writer->sink);
}

bool predict_write(struct sink *sink, const struct collection *collection,
                   const struct report_settings *settings)
{
    struct writer writer = {sink, &sink->text, settings,
                            .lacks_request = settings->query.count == 0};
    if (settings->form == FORM_JSON)
        text_printf(writer.out, "{\"schema\":%d,\"records\":%zu,\"skipped\":%" PRId64 ",\"%s\":[",
                    RECORD_SCHEMA, collection->entry_count, collection->skipped,
                    settings->splits ? "tiers" : "groups");
    if (settings->query.count == 0)
        splits_for_each(collection, false, write_array, &writer);
    else
        predictions_for_each(collection, &settings->query, write_predictions, &writer);
    if (settings->query.count == 0 && writer.lacks_request)
        complain("--split found no measured task of a job array; to split new work, give "
                 "--predict for each task's file");
    /* In `--mem=$(...)` the first line would be taken, whichever tool it is for. */
    if (writer.answers > 1 && settings->form == FORM_FORMAT && !names_groups(settings->format))
        complain("these runs are in %zu groups, and each gets a line: add %%{name} to tell them "
                 "apart, or record each tool's tests in a folder of its own",
                 writer.answers);
    if (settings->form == FORM_JSON)
        text_add(writer.out, "]}\n");
    lookup_free(&writer.said);
    return !writer.lacks_request;
}
