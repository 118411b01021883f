#include "peakmem/report/sources/history.h"

static bool is_prompt(const struct line *line)
{
    return line_has(line, "$ ") || line_has(line, "sacct ") || line_has(line, "FORMAT=") ||
           line_has(line, "format=");
}

static const char *name_in(const struct row *names, int column)
{
    const char *name = names->cells[column];
    while (*name == '#' || *name == ' ')
        name++;
    return name;
}

/* Every line that is not a row is tried as a header, and this rules out most of them quickly. */
static bool has_key_name(const struct source *source, const struct row *names, int count)
{
    for (int column = 1; column <= count; column++) {
        const char *name = name_in(names, column);
        if (known(source_role_of(source, source->key_roles, name, strlen(name))))
            return true;
    }
    return false;
}

/* Returns how many of the names the source knows, or 0 if the header is not its own. */
static int match_names(const struct source *source, const struct row *names, struct header *header)
{
    int matches = 0;
    header->source = source;
    for (int column = 1; column <= header->columns; column++) {
        const char *name = name_in(names, column);
        int role = source_role_of(source, ALL_ROLES, name, strlen(name));
        header->named_columns = *name ? column : header->named_columns;
        if (!known(role) || header->column_of[role])
            continue;
        header->column_of[role] = (uint16_t)column;
        header->roles |= ROLE(role);
        if (source->free_text_roles & ROLE(role))
            header->free_text_column = column;
        matches++;
    }
    /* With a comma or a semicolon, one name may well stand in a sentence. */
    bool suffices = (header->roles & source->sufficient_roles) && strchr("| ", header->separator);
    return suffices || matches >= 2 ? matches : 0;
}

/* Joins the words of each of the source's names, as in "Used Mem (GB)". Returns the new count. */
static int join_names(const struct source *source, struct row *names, int count)
{
    int joined = 0;
    for (int first = 1, last = 1; first <= count; first = ++last) {
        for (int end = first + 1; end <= count && end < first + 3; end++) {
            struct phrase name = phrase_of("%s%s%s", names->cells[first], names->cells[first + 1],
                                           end > first + 1 ? names->cells[end] : "");
            last =
                known(source_role_of(source, ALL_ROLES, name.text, strlen(name.text))) ? end : last;
        }
        char *name = (char *)names->cells[first];
        for (int i = first + 1; i <= last; i++)
            memmove(name + strlen(name), names->cells[i], strlen(names->cells[i]) + 1);
        names->cells[++joined] = name;
    }
    return joined;
}

static bool is_ruler_next(const struct line *line)
{
    return line->last > line->end && starts_with(line->end + strspn(line->end, BLANKS), "--");
}

bool table_find_header(struct table_reader *table, struct line line, struct header *header)
{
    int most = 0;
    line.last = line.last > line.end ? line.end + 1 : line.end;
    for (const char *separator = "|\t;, "; *separator; separator++) {
        if (!strchr("| ", *separator) &&
            !memchr(line.start, *separator, (size_t)(line.end - line.start)))
            continue;
        struct line alone = {line.start, line.end, line.end};
        int count = 0;
        for (size_t i = 0; SOURCES[i]; i++) {
            if (!SOURCES[i]->key_roles || SOURCES[i]->label_mark)
                continue;
            bool joins = *separator == ' ' && SOURCES[i]->has_blanks_in_names;
            if (joins && !line_has(&line, "Mem") && !line_has(&line, "MEM"))
                continue;
            if (count == 0)
                count = *separator == ' '
                            ? split_at_blanks(&line, 1, &table->store, &table->row)
                            : split_at(&alone, *separator, &table->store, &table->row);
            struct header tried = {.separator = *separator,
                                   .columns =
                                       joins ? join_names(SOURCES[i], &table->row, count) : count};
            count = joins ? 0 : count;
            if (!has_key_name(SOURCES[i], &table->row, tried.columns))
                continue;
            int matches = match_names(SOURCES[i], &table->row, &tried);
            /* A sentence may well use two of the names. */
            bool is_prose =
                *separator == ' ' && 2 * matches <= tried.columns && !is_ruler_next(&line);
            if (matches > most && !is_prose) {
                most = matches;
                *header = tried;
            }
        }
    }
    return most > 0 && !is_prompt(&line);
}

void table_begin(struct table_reader *table, const struct header *header, int64_t line_number)
{
    table->header = *header;
    table->header_line = line_number;
    table->ruler.count = 0;
    table->rows = 0;
    table->has_named_date_fault = false;
    table->row.cells[0] = "";
    table->row.is_bare_usual = header->source == &PLAIN_TABLE;
    table->row.follows_blank = false;
    table->row.may_mark_thousands_with_points = header->separator == ';';
    memcpy(table->row.column_of, header->column_of, sizeof header->column_of);
}

/* sacct -P does not quote a bar in a job's name, so the cells too many belong to that. */
static int join_free_text(struct table_reader *table, int count)
{
    const char **cells = table->row.cells;
    int column = table->header.free_text_column;
    int extra = count - table->header.columns;
    char *out = table->store.bytes + (cells[column] - table->store.bytes);
    for (int i = 1; i <= extra; i++) {
        out += strlen(out);
        *out++ = '|';
        memmove(out, cells[column + i], strlen(cells[column + i]) + 1);
    }
    memmove(&cells[column + 1], &cells[column + 1 + extra],
            (size_t)(table->header.columns - column) * sizeof *cells);
    return table->header.columns;
}

static int split_row(struct table_reader *table, struct line *line)
{
    const struct header *header = &table->header;
    if (table->ruler.count)
        return split_by_ruler(line, &table->ruler, &table->store, &table->row);
    if (header->separator == ' ') {
        int count = is_prompt(line) ? 0 : split_at_blanks(line, 2, &table->store, &table->row);
        return count == 0 || count == header->columns
                   ? count
                   : split_at_blanks(line, 1, &table->store, &table->row);
    }
    int count = split_at(line, header->separator, &table->store, &table->row);
    if (header->separator == '|' && header->free_text_column && count > header->columns &&
        count <= COLUMNS_MAX)
        return join_free_text(table, count);
    /* Editors strip tabs from the end of a line. */
    if (header->separator == '\t' && 2 * count > header->columns && line->end < line->last)
        while (count < header->columns)
            table->row.cells[++count] = "";
    return count;
}

static bool has_figure(const struct row *row, int count)
{
    for (int column = 1; column <= count; column++)
        if (starts_with_digit(row->cells[column]))
            return true;
    return false;
}

static bool fits(const struct header *header, int count)
{
    return count >= header->named_columns && count <= header->columns;
}

/* The rows before show what a whole cell looks like in the last column. */
static void check_last_cell(struct table_reader *table, const struct line *line)
{
    struct row *row = &table->row;
    const char *text = row->cells[table->header.named_columns];
    row->unended_column = line->end == line->last ? table->header.named_columns : 0;
    if (!row->unended_column && starts_with_digit(text) && strcmp(text, "0") != 0)
        row->is_bare_usual = !text[strspn(text, "0123456789")];
}

/* A spreadsheet's last row would pass for the heaviest run. It has only figures after its name. */
static bool is_total(const struct table_reader *table)
{
    const char *const *cells = table->row.cells;
    if (table->rows == 0 || starts_with_digit(cells[1]) ||
        !(is_listed(cells[1], "Total TOTAL Totals Sum") || strcmp(cells[1], "Grand Total") == 0))
        return false;
    for (int column = 2; column <= table->header.named_columns; column++)
        if (!starts_with_digit(cells[column]) && !cell_is_missing(cells[column]))
            return false;
    return true;
}

static void hand_over(struct table_reader *table, struct import *import, int64_t line_number)
{
    const struct source *source = table->header.source;
    struct row *row = &table->row;
    bool is_refused = source->remedy && !(table->header.roles & source->memory_roles);
    table->rows++;
    row->line = line_number;
    row->date_fault.why = NULL;
    if (is_refused)
        import_refuse(import, table->header_line, source->remedy);
    else
        source->take_row(import, row);
    if (row->fault.why && !is_refused) {
        import_name_fault(import, source, line_number, row->column_of[row->fault.role], &row->fault,
                          "the run is skipped");
    } else if (row->date_fault.why && !table->has_named_date_fault) {
        import_name_fault(import, source, line_number, row->column_of[row->date_fault.role],
                          &row->date_fault, "such runs are read without their date");
        table->has_named_date_fault = true;
    }
}

/* Another row has come, so the one that was held is a run with the name of a total. */
static void release_total(struct table_reader *table, struct import *import)
{
    struct text *held = &table->held_total;
    struct line line = {held->data, held->data + held->length - 1, held->data + held->length};
    split_row(table, &line);
    table->row.fault = (struct fault){0};
    table->row.unended_column = 0;
    hand_over(table, import, table->held_line);
    text_truncate(held, 0);
}

bool table_take_row(struct table_reader *table, struct import *import, struct line *line,
                    int64_t line_number)
{
    const struct header *header = &table->header;
    if (!header->source || header->columns > COLUMNS_MAX)
        return false;
    if (table->rows == 0 && line->start + strspn(line->start, " \t\r") >= line->end)
        table->row.follows_blank = true;
    if (header->separator == ' ' && table->rows == 0 && !table->ruler.count) {
        if (split_find_ruler(line, &table->ruler) && table->ruler.count == header->columns &&
            !header->source->has_blanks_in_names)
            return true;
        table->ruler.count = 0;
    }
    struct line whole = *line;
    int count = split_row(table, &whole);
    if (!fits(header, count) || !has_figure(&table->row, count))
        return false;
    if (table->held_total.length) {
        release_total(table, import);
        whole = *line;
        split_row(table, &whole);
    }
    *line = whole;
    if (is_total(table)) {
        text_add_bytes(&table->held_total, line->start, (size_t)(line->end - line->start));
        text_add_char(&table->held_total, '\n');
        table->held_line = line_number;
        return true;
    }
    table->row.fault = (struct fault){0};
    check_last_cell(table, line);
    hand_over(table, import, line_number);
    return true;
}

static int filled_cells(const struct row *row, int count)
{
    int filled = 0;
    for (int column = 1; column <= count; column++)
        filled += row->cells[column][strspn(row->cells[column], "-=:+")] != '\0';
    return filled;
}

void table_take_other(struct table_reader *table, struct import *import, struct line line,
                      int64_t line_number)
{
    const struct header *header = &table->header;
    struct row *row = &table->row;
    if (!header->source || header->columns > COLUMNS_MAX || is_prompt(&line))
        return;
    int count = split_row(table, &line);
    struct phrase why = phrase_of("the row has %s, and the header %d", counted(count, "cell").text,
                                  header->columns);
    row->fault = (struct fault){fits(header, count) ? NULL : why.text};
    if (table->ruler.count && count == 0) {
        row->fault.why = "the row is out of line with the dashes above it";
        count = split_at_blanks(&line, 1, &table->store, row);
    }
    if (count == 0)
        return;
    /* Where blanks part cells, a note has as many as a row, but begins with no figure. */
    bool begins_as_row =
        header->separator == ' ' ? starts_with_digit(row->cells[1]) : !strchr(row->cells[1], ' ');
    bool is_row = row->fault.why
                      ? has_figure(row, count) && (begins_as_row || 2 * count > header->columns)
                      : header->separator != ' ' && filled_cells(row, count) > 1;
    if (!is_row || (row->fault.why && ends_with(row->cells[count], ":")))
        return;
    while (count < header->columns)
        row->cells[++count] = "";
    row->unended_column = 0;
    if (!is_total(table))
        hand_over(table, import, line_number);
}

void table_finish(struct table_reader *table, struct import *import)
{
    const struct source *source = table->header.source;
    if (source && table->header.columns > COLUMNS_MAX)
        import->on_fault(
            import->state, table->header_line,
            phrase_of("the table has more than the limit of %d columns; skipped", COLUMNS_MAX)
                .text);
    if (source && source->finish)
        source->finish(import);
    table->header.source = NULL;
    text_truncate(&table->held_total, 0);
}
