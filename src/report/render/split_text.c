#include "peakmem/report/render/prediction_text.h"
#include "peakmem/report/render/submit.h"
#include "peakmem/text/layout.h"

static const double MENTIONED_SHARE = 0.5;
enum { NAME_COLUMNS = 60 };

static const struct field FIELDS[] = {
    {FIELD_OF(struct tier_view, name, FIELD_STRING)},
    {FIELD_OF(struct tier_view, tasks, FIELD_STRING)},
    {FIELD_OF(struct tier_view, task_count, FIELD_INTEGER)},
    {FIELD_OF(struct tier_view, submit, FIELD_STRING)},
    {FIELD_OF(struct tier_view, saved_percent, FIELD_DECIMAL)},
};

const struct field_table TIER_FIELDS = {FIELDS, COUNT_OF(FIELDS)};

struct tier_view tier_view_of(struct arena *arena, const struct split *split, size_t tier,
                              struct record *record)
{
    int64_t *ids = arena_take(arena, split->task_count, sizeof *ids);
    size_t count = 0;
    for (size_t i = 0; i < split->task_count; i++)
        if (tier_of(&split->tiers, &split->tasks[i]) == tier)
            ids[count++] = split->tasks[i].id;
    struct tier_view view = {split->name, submit_list_tasks(arena, ids, count), (int64_t)count,
                             .saved_percent = 100 * split->tiers.saved_share};
    SCOPED(text) text = {0};
    split_report_tier(split, tier, record);
    if (submit_takes_list(record->syntax))
        submit_add(&text, &(struct submission){
                              record->syntax, view.tasks, UNKNOWN, {record->directive}, ""});
    view.submit = text.length > 0 ? arena_intern(arena, text.data) : NULL;
    return view;
}

void split_add_heading(struct text *out, const struct split *split)
{
    escape_terminal_cut(out, split->name, NAME_COLUMNS);
    text_printf(out, ": %s", counted((int64_t)split->task_count, "task").text);
    if (split->array_job_id)
        text_printf(out, " of array %s", escaped_phrase(split->array_job_id, NAME_COLUMNS).text);
    text_add_char(out, '\n');
}

/* A line to paste is never wrapped. */
static bool add_tier(struct text *out, const struct split *split, size_t tier)
{
    SCOPED(arena) arena = {0};
    struct record record;
    struct tier_view view = tier_view_of(&arena, split, tier, &record);
    layout_label(out, tier ? "" : "split");
    if (view.submit) {
        text_printf(out, "%s\n", view.submit);
    } else {
        text_printf(out, "task%s %s:\n", view.task_count == 1 ? "" : "s", view.tasks);
        layout_label(out, "");
        text_printf(out, "%s\n", record.directive);
    }
    return view.submit != NULL;
}

static void add_saving(struct text *out, const struct split *split)
{
    double gib_h = split->tiers.saved_byte_seconds / (double)GIB / 3600;
    struct phrase amount =
        phrase_of(gib_h < 10 ? ", or %.2g GiB-hours" : ", or %.0f GiB-hours", gib_h);
    if (split->tiers.count == 1)
        layout_entry(out, "saves", "too little to be worth a second submission");
    else
        layout_entry(out, "saves", "%.0f%% of what %" PRId64 "M for every task would reserve%s",
                     100 * split->tiers.saved_share, split->record.request_bytes / MIB,
                     split->is_timed && gib_h >= 0.1 ? amount.text : "");
}

void split_add_tiers(struct text *out, const struct split *split)
{
    bool is_predicted = split->record.request_basis == BASIS_PREDICTED;
    bool has_commands = false;
    for (size_t tier = 0; tier < split->tiers.count; tier++)
        has_commands = add_tier(out, split, tier);
    if (has_commands)
        layout_entry(out, "", "(add your job script at the end%s)",
                     split->tiers.count > 1 ? " of each" : "");
    struct directives lines = syntax_write(&split->record, &split->advice);
    if (lines.assumption)
        layout_entry(out, "", "(%s)", lines.assumption);
    if (*lines.time.line.text)
        layout_entry(out, "longest", "%s", lines.time.line.text);
    add_saving(out, split);
    if (is_predicted)
        layout_entry(out, "note",
                     "These are predicted. Task 1 is the first --predict, task 2 the second, and "
                     "so on.");
    else if (split->tiers.count > 1)
        layout_entry(out, "note", "This holds while each task gets the same input as it had.");
    if (split->lacks_tasks)
        layout_entry(out, "note",
                     "Tasks that are waiting or left no record are in no tier: split again when "
                     "all have run.");
    if (split->unsure_tasks > 0)
        layout_entry(out, "note",
                     "%" PRId64 " of the tasks did not finish or could not be fully measured, and "
                     "got the largest request, which may still be too little.",
                     split->unsure_tasks);
}

bool split_add_mention(const struct split *split, void *out)
{
    if (split->tiers.saved_share >= MENTIONED_SHARE && !split->lacks_tasks)
        layout_entry(out, "note",
                     "%s differ so much that %s requests would reserve %.0f%% less than one: add "
                     "--split for the lines to paste.",
                     split->array_job_id ? "The latest array's tasks"
                                         : "As an array's tasks, these",
                     split->tiers.count == 2 ? "two" : "three", 100 * split->tiers.saved_share);
    return true;
}
