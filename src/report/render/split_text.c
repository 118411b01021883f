#include "peakmem/report/render/split_text.h"

#include <inttypes.h>
#include <string.h>

#include "peakmem/base/escape.h"
#include "peakmem/base/words.h"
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

/* PBS Pro and Grid Engine take only one range of tasks. */
static const struct {
    const char *syntax;
    const char *before_tasks;
    const char *after_tasks;
} SUBMITTERS[] = {
    {"slurm", "sbatch --array=", ""},
    {"torque", "qsub -t ", ""},
    {"lsf", "bsub -J \"array[", "]\""},
};

static int64_t add_task_list(struct text *out, const struct split *split, size_t tier)
{
    const struct task *tasks = split->tasks;
    int64_t count = 0;
    for (size_t first = 0, end = 0; first < split->task_count; first = end) {
        end = first + 1;
        if (tier_of(&split->tiers, &tasks[first]) != tier)
            continue;
        while (end < split->task_count && tasks[end].id == tasks[end - 1].id + 1 &&
               tier_of(&split->tiers, &tasks[end]) == tier)
            end++;
        text_printf(out, "%s%" PRId64, count ? "," : "", tasks[first].id);
        if (end - first > 1)
            text_printf(out, "-%" PRId64, tasks[end - 1].id);
        count += (int64_t)(end - first);
    }
    return count;
}

struct tier_view tier_view_of(struct arena *arena, const struct split *split, size_t tier,
                              struct record *record)
{
    struct text text = {0};
    split_report_tier(split, tier, record);
    struct tier_view view = {split->name, .task_count = add_task_list(&text, split, tier),
                             .saved_percent = 100 * split->tiers.saved_share};
    view.tasks = arena_intern(arena, text_string(&text));
    for (size_t i = 0; i < COUNT_OF(SUBMITTERS); i++) {
        if (strcmp(SUBMITTERS[i].syntax, record->syntax) != 0)
            continue;
        /* A directive is its scheduler's mark, and then the options of its command. */
        text_truncate(&text, 0);
        text_printf(&text, "%s%s%s%s", SUBMITTERS[i].before_tasks, view.tasks,
                    SUBMITTERS[i].after_tasks, record->directive + strcspn(record->directive, " "));
        view.submit = arena_intern(arena, text_string(&text));
    }
    text_free(&text);
    return view;
}

void split_add_heading(struct text *out, const struct split *split)
{
    escape_terminal_cut(out, split->name, NAME_COLUMNS);
    text_printf(out, ": %zu task%s", split->task_count, plural((int64_t)split->task_count, "s"));
    if (split->array_job_id)
        text_printf(out, " of array %s", escaped_phrase(split->array_job_id, NAME_COLUMNS).text);
    text_add_char(out, '\n');
}

/* A line to paste is never wrapped. */
static bool add_tier(struct text *out, const struct split *split, size_t tier)
{
    struct arena arena = {0};
    struct record record;
    struct tier_view view = tier_view_of(&arena, split, tier, &record);
    layout_label(out, tier ? "" : "split");
    if (view.submit) {
        text_printf(out, "%s\n", view.submit);
    } else {
        text_printf(out, "task%s %s:\n", plural(view.task_count, "s"), view.tasks);
        layout_label(out, "");
        text_printf(out, "%s\n", record.directive);
    }
    arena_free(&arena);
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
    if (split->unsure_tasks > 0)
        layout_entry(out, "note",
                     "%" PRId64 " of the tasks did not finish or could not be fully measured, and "
                     "got the largest request, which may still be too little.",
                     split->unsure_tasks);
}

static bool is_worth_mention(const struct split *split)
{
    return split->tiers.saved_share >= MENTIONED_SHARE;
}

void split_add_mention(struct text *out, const struct split *split)
{
    if (is_worth_mention(split))
        layout_entry(
            out, "note",
            "%s%s differ so much that %s requests would reserve %.0f%% less than one: add "
            "--split for the lines to paste.",
            split->array_job_id                              ? "The tasks of array "
            : split->record.request_basis == BASIS_PREDICTED ? "As an array's tasks, these"
                                                             : "The array's tasks",
            escaped_phrase(split->array_job_id ? split->array_job_id : "", NAME_COLUMNS).text,
            split->tiers.count == 2 ? "two" : "three", 100 * split->tiers.saved_share);
}

void split_mention_latest(struct text *out, const struct collection *collection)
{
    struct arena arena = {0};
    struct array_tasks tasks = array_tasks_of(&arena, collection, true);
    struct split split;
    if (tasks.count > 0 && split_next_array(&arena, &tasks, &collection->advice, &split))
        split_add_mention(out, &split);
    arena_free(&arena);
}
