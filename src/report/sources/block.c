#include "peakmem/report/sources/history.h"

static const char OPENING[] = "Job Id:";

/* Without blanks, nor the quotes and separators that a spreadsheet puts around a line. */
static struct slice trimmed(const char *from, const char *to)
{
    while (from < to && strchr(BLANKS "\"", *from))
        from++;
    while (to > from && strchr(BLANKS "\",;", to[-1]))
        to--;
    return (struct slice){from, (size_t)(to - from)};
}

/* seff and qstat begin alike. */
static bool is_opening(struct slice text)
{
    size_t length = strlen(OPENING);
    return text.length > length && strncasecmp(text.start, OPENING, length) == 0 &&
           starts_with_digit(text.start + length + strspn(text.start + length, " \t"));
}

/* The first of a label counts, since later ones are in the notes that follow a block. */
static void take_value(struct block *block, int role, struct slice value, int64_t line_number)
{
    block->wrapped_role = known(role) && !block->lines[role] ? role : UNKNOWN;
    if (!known(block->wrapped_role))
        return;
    block->lines[role] = line_number;
    text_truncate(&block->values[role], 0);
    text_add_bytes(&block->values[role], value.start, value.length);
}

/* The role among `roles` of the label that the text begins with, or UNKNOWN. */
static int label_role(const struct source *source, uint64_t roles, struct slice text,
                      struct slice *value)
{
    enum { LABEL_BYTES_MAX = 64 };
    size_t length = (size_t)min_i64((int64_t)text.length, LABEL_BYTES_MAX);
    const char *mark = memmem(text.start, length, source->label_mark, strlen(source->label_mark));
    const char *tab = *source->label_mark == ' ' ? memchr(text.start, '\t', length) : NULL;
    mark = tab && (!mark || tab < mark) && !source->label_mark[1] ? tab : mark;
    if (!mark)
        return UNKNOWN;
    struct slice label = trimmed(text.start, mark);
    *value = trimmed(mark + strlen(source->label_mark), text.start + text.length);
    return source_role_of(source, roles, label.start, label.length);
}

/* A key label begins a block, unless it is new to the one that is open. */
static int take_labelled(struct block *block, struct import *import, const struct source *source,
                         struct slice text, int64_t line_number)
{
    bool is_its_block = block->is_open && (!block->source || block->source == source);
    struct slice value;
    int role = label_role(source, is_its_block ? ALL_ROLES : source->key_roles, text, &value);
    if (!known(role))
        return UNKNOWN;
    if (!is_its_block || (block->lines[role] && source->key_roles & ROLE(role)))
        block_finish(block, import);
    block->is_open = true;
    block->source = source;
    take_value(block, role, value, line_number);
    return role;
}

bool block_take_line(struct block *block, struct import *import, const struct line *line,
                     int64_t line_number)
{
    struct slice text = trimmed(line->start, line->end);
    int role = UNKNOWN;
    if (is_opening(text)) {
        block_finish(block, import);
        block->is_open = true;
        role = BLOCK_JOB_ID;
        take_value(block, role, trimmed(text.start + strlen(OPENING), line->end), line_number);
    }
    for (const struct source *const *source = SOURCES; *source && !known(role); source++)
        if ((*source)->label_mark)
            role = take_labelled(block, import, *source, text, line_number);
    if (known(role)) {
        block->unended_role = line->end == line->last ? block->wrapped_role : UNKNOWN;
        block->indent = strspn(line->start, " \t");
        return true;
    }
    if (block->source != &QSTAT || text.length == 0)
        return false;

    /* qstat wraps a long value in the middle of a word, and indents the rest further. */
    size_t indent = strspn(line->start, " \t");
    bool has_label = memmem(text.start, text.length, " = ", strlen(" = "));
    if (known(block->wrapped_role) && !has_label && indent > 0 &&
        (indent > block->indent || line->start[indent - 1] == '\t') &&
        block->values[block->wrapped_role].length < LINE_BYTES_MAX)
        text_add_bytes(&block->values[block->wrapped_role], text.start, text.length);
    else
        block->wrapped_role = UNKNOWN;
    return false;
}

/* Python escapes every letter that is not ASCII. */
static struct slice unescaped(struct slice value, struct text *room)
{
    const char *string = NULL;
    if (value.start[-1] != '"' || !text_reserve(room, value.length))
        return value;
    struct json json = {value.start - 1, room->data};
    return json_string(&json, &string) ? (struct slice){string, strlen(string)} : value;
}

void block_take_json_benchmark(struct block *block, struct import *import, const struct line *line,
                               int64_t line_number)
{
    block_finish(block, import);
    SCOPED(text) room = {0};
    struct pairs pairs = pairs_in(line->start, line->end);
    while (pairs_next(&pairs))
        take_value(block, source_role_of(&SNAKEMAKE, ALL_ROLES, pairs.key.start, pairs.key.length),
                   unescaped(pairs.value, &room), line_number);
    block->unended_role = UNKNOWN;
    block->source = pairs.is_whole ? &SNAKEMAKE : NULL;
    if (!pairs.is_whole)
        import->on_fault(import->state, line_number, "the benchmark is damaged; skipped");
    block_finish(block, import);
}

static void hand_over(struct block *block, struct import *import)
{
    const struct source *source = block->source;
    struct row *row = &block->row;
    row->cells[0] = "";
    row->fault = row->date_fault = (struct fault){0};
    row->unended_column = block->unended_role + 1;
    uint64_t roles = 0;
    for (int role = 0; role < ROLES_MAX; role++) {
        roles |= block->lines[role] ? ROLE(role) : 0;
        row->column_of[role] = (uint16_t)(block->lines[role] ? role + 1 : 0);
        row->cells[role + 1] = text_string(&block->values[role]);
    }
    /* A job may well print "Job ID: 7" and "Nodes: 2" itself. */
    if (source->label_mark && !(roles & source->sufficient_roles))
        return;
    source->take_row(import, row);
    const struct fault *fault = row->fault.why ? &row->fault : &row->date_fault;
    if (fault->why)
        import_name_fault(import, source, max_i64(block->lines[fault->role], block->lines[0]), 0,
                          fault,
                          row->fault.why ? "the run is skipped" : "the run is read without it");
}

void block_finish(struct block *block, struct import *import)
{
    if (block->source)
        hand_over(block, import);
    block->is_open = false;
    block->source = NULL;
    memset(block->lines, 0, sizeof block->lines);
}

void block_free(struct block *block)
{
    for (size_t role = 0; role < COUNT_OF(block->values); role++)
        text_free(&block->values[role]);
}
