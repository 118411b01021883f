#include "peakmem/report/render/forms.h"
#include "peakmem/report/render/outline.h"
#include "peakmem/report/render/prediction_text.h"
#include "peakmem/report/render/table.h"
#include "peakmem/text/layout.h"

enum { MOST_ROWS = 40, MOST_LAUNCHES = 6, COMMAND_COLUMNS = 160 };
enum { MOST_SECTIONS = 200, MOST_RANKED_SECTIONS = 10, MOST_ROWS_UNDER_RANKING = 12 };

static void add_launches(struct text *out, const struct table *table, bool shows_all)
{
    const struct job_run *const *rows = table->rows;
    size_t launches = 0;
    for (size_t i = 0; i < table->row_count; i++)
        launches += job_run_ranks(rows[i]) > 1;
    bool is_cut = !shows_all && launches > MOST_LAUNCHES;
    EACH_OF (run, rows, table->row_count) {
        const char *command = run->entries[0]->names->command;
        if (job_run_ranks(run) == 1 || (is_cut && !run->decides_request))
            continue;
        text_add(out, "\nlaunch of ");
        escape_terminal_cut(out, *command ? command : run->name, COMMAND_COLUMNS);
        if (run->entries[0]->job_id)
            text_printf(out, ", job %s", run_cell(run, COLUMN_JOB).text);
        text_printf(out, ", %s\n", run_cell(run, COLUMN_START).text);
        facts_add_launch(out, run, shows_all);
    }
    if (is_cut)
        text_add(out,
                 "\n(only launches that decide a request are detailed; --all shows every one)\n");
}

static const char *time_remark_of(const struct group *group, const struct advice *advice)
{
    bool is_job = advice->usage.flags & USAGE_WHOLE_JOB;
    if (group->run_count > 1)
        return is_job ? "the longest job" : "the longest run";
    if (is_job)
        return "the whole job";
    return entry_is_own(group->deciding->entries[0]) ? "this command alone" : "this run";
}

static void add_section(struct text *out, struct collection *collection, struct outline *outline,
                        const struct section *section)
{
    const struct group *group = section->group;
    struct record record;
    struct advice advice = section_report(collection, outline, section, &record);
    text_add(out, section->is_whole_job ? "\nthe whole job, " : "\n");
    escape_terminal_cut(out, group->name, COMMAND_COLUMNS);
    const char *user = group_key_value(BY_USER, group->runs[0]);
    if (collection->by.parts_users && user)
        text_printf(out, " of %s", escaped_phrase(user, COMMAND_COLUMNS).text);
    text_printf(out, ": %s\n", section_extent(collection, section).text);
    facts_add_group(out, group, &record);
    layout_request(out, &record, &advice, time_remark_of(group, &advice));
    layout_notes(out, &record);
}

static void add_sections(struct text *out, struct collection *collection, size_t most_sections)
{
    struct outline outline = outline_of(collection, most_sections);
    if (outline.left_out > 0)
        text_printf(out, "\n(the requests of %zu more groups are left out; --all shows them)\n",
                    outline.left_out);
    for (size_t i = 0; i < outline.count; i++)
        add_section(out, collection, &outline, &outline.sections[i]);
}

static void add_ranking(struct text *out, struct collection *collection, bool shows_all)
{
    struct table ranking = waste_table_of(collection, shows_all ? SIZE_MAX : MOST_ROWS);
    table_add_text(out, &ranking);
    SCOPED(text) total = {0};
    waste_add_total(&total, collection);
    text_add_char(out, '\n');
    layout_entry(out, "in all", "%s", text_string(&total));
    layout_entry(out, "note", "%s", WASTE_LEGEND);

    add_sections(out, collection, shows_all ? SIZE_MAX : MOST_RANKED_SECTIONS);
    struct table runs = run_table_of(collection, shows_all ? SIZE_MAX : MOST_ROWS_UNDER_RANKING);
    text_add_char(out, '\n');
    table_add_text(out, &runs);
}

void collection_add_text(struct text *out, struct collection *collection, bool shows_all)
{
    if (collection->comparison) {
        struct table changes = comparison_table_of(collection->comparison);
        table_add_text(out, &changes);
        text_printf(out, "\n%s\n", comparison_result(collection->comparison).text);
        return;
    }
    if (group_keys_rank_waste(&collection->by)) {
        add_ranking(out, collection, shows_all);
        return;
    }
    struct table runs = run_table_of(collection, shows_all ? SIZE_MAX : MOST_ROWS);
    table_add_text(out, &runs);
    add_launches(out, &runs, shows_all);
    add_sections(out, collection, shows_all ? SIZE_MAX : MOST_SECTIONS);
    splits_for_each(collection, true, split_add_mention, out);
    text_add(out, collection->rerun_lines ? collection->rerun_lines : "");
}
