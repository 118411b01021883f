#include "peakmem/report/render/table.h"

enum { GAP_COLUMNS = 2 };

void table_add_column(struct table *table, int id, const char *title, bool is_numeric)
{
    table->columns[table->column_count++] = (struct table_column){id, title, is_numeric};
}

/* Row 0 is the header. */
static struct phrase cell_at(const struct table *table, size_t row, size_t column)
{
    return row ? table->cell(table->rows, row - 1, table->columns[column].id)
               : phrase_of("%s", table->columns[column].title);
}

/* Each cell is worked out once, since some sum up a million runs. */
void table_add_text(struct text *out, const struct table *table)
{
    size_t widths[TABLE_COLUMNS_MAX] = {0};
    SCOPED(text) cells = {0};
    for (size_t row = 0; row <= table->row_count; row++) {
        for (size_t column = 0; column < table->column_count; column++) {
            struct phrase cell = cell_at(table, row, column);
            size_t width = columns_of(cell.text, strlen(cell.text));
            widths[column] = width > widths[column] ? width : widths[column];
            text_add_bytes(&cells, cell.text, strlen(cell.text) + 1);
        }
    }
    out->failed |= cells.failed;
    const char *cell = text_string(&cells);
    for (size_t row = 0; row <= table->row_count && !cells.failed; row++) {
        size_t blanks = 0;
        for (size_t column = 0; column < table->column_count; column++, cell += strlen(cell) + 1) {
            size_t padding = widths[column] - columns_of(cell, strlen(cell));
            bool is_numeric = table->columns[column].is_numeric;
            text_repeat(out, " ", blanks + (is_numeric ? padding : 0));
            text_add(out, cell);
            blanks = GAP_COLUMNS + (is_numeric ? 0 : padding);
        }
        text_add_char(out, '\n');
    }
    if (*table->cut.text)
        text_printf(out, "(%s; --all shows every one)\n", table->cut.text);
}

void table_add_html(struct text *out, const struct table *table)
{
    text_add(out, "<div class=\"scroll\"><table>\n");
    for (size_t row = 0; row <= table->row_count; row++) {
        bool is_bad = row && table->is_bad && table->is_bad(table->rows, row - 1);
        const char *tag = row ? "td" : "th";
        text_add(out, is_bad ? "<tr class=\"bad\">" : "<tr>");
        for (size_t column = 0; column < table->column_count; column++)
            html_printf(out,
                        table->columns[column].is_numeric ? "<%s class=\"number\">%s</%s>\n"
                                                          : "<%s>%s</%s>\n",
                        tag, cell_at(table, row, column).text, tag);
        text_add(out, "</tr>\n");
    }
    text_add(out, "</table></div>\n");
    if (*table->cut.text)
        html_printf(out, "<p class=\"faint\">(%s)</p>\n", table->cut.text);
}
