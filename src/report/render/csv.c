#include "peakmem/report/render/forms.h"
#include "peakmem/report/sources/plain_table.h"

/* Spreadsheets part cells at any of the first three. When the table is read back, a brace would
 * open a record, and the rest could be cleaned away as marks of pasting. */
static const char NEEDS_QUOTES[] = ",;\t\"\r\n{>\033\xc2\xe2";

static void add_users_text(struct text *out, const char *string, bool is_for_terminal)
{
    SCOPED(text) escaped = {0};
    if (is_for_terminal)
        escape_terminal(&escaped, string);
    string = is_for_terminal ? text_string(&escaped) : string;
    const char *quote = strpbrk(string, NEEDS_QUOTES) ? "\"" : "";
    text_add(out, quote);
    if (*string && strchr(FORMULA_OPENINGS, *string))
        text_add_char(out, '\'');
    for (const char *at; (at = strchr(string, '"')); string = at + 1) {
        text_add_bytes(out, string, (size_t)(at - string));
        text_add(out, "\"\"");
    }
    text_add(out, string);
    text_add(out, quote);
}

static void add_row(struct text *out, const struct record *record, bool is_for_terminal)
{
    const struct field *field = NULL;
    for (size_t column = 0; (field = plain_table_field(column)); column++) {
        struct phrase scratch;
        if (column)
            text_add_char(out, ',');
        if (field->type == FIELD_WORDS) /* a run's command is one shell line */
            add_users_text(out, record->command.words[0], is_for_terminal);
        else if (field->type == FIELD_STRING)
            add_users_text(out, field_text(field, record, &scratch), is_for_terminal);
        else
            text_add(out, field_text(field, record, &scratch));
    }
    text_add_char(out, '\n');
}

void csv_write_runs(struct sink *sink, const struct collection *collection, bool is_for_terminal)
{
    for (size_t column = 0; plain_table_field(column); column++)
        text_printf(&sink->text, "%s%s", column ? "," : "", plain_table_field(column)->name);
    text_add_char(&sink->text, '\n');
    for (size_t i = 0; i < collection->run_count && sink_drain(sink); i++) {
        struct record record;
        job_run_report(collection->runs[i], &record);
        job_run_report_detail(collection->runs[i], &record);
        add_row(&sink->text, &record, is_for_terminal);
    }
}
