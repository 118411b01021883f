#include "peakmem/report/sources/block.h"

#include <string.h>
#include <strings.h>

#include "peakmem/base/words.h"
#include "peakmem/record/json_scan.h"
#include "peakmem/report/sources/pairs.h"

static const char OPENING[] = "Job Id:";

/* Without blanks, nor the quotes and separators that a spreadsheet puts around a line. */
static struct span trimmed(const char *from, const char *to)
{
    while (from < to && strchr(BLANKS "\"", *from))
        from++;
    while (to > from && strchr(BLANKS "\",;", to[-1]))
        to--;
    return (struct span){from, (size_t)(to - from)};
}

bool block_is_opening(const struct line *line)
{
    struct span text = trimmed(line->start, line->end);
    size_t length = strlen(OPENING);
    return text.length > length && strncasecmp(text.start, OPENING, length) == 0 &&
           starts_with_digit(text.start + length + strspn(text.start + length, " \t"));
}

bool block_is_json_benchmark(const struct line *line)
{
    static const char MARK[] = "\"max_rss\"";
    return memmem(line->start, (size_t)(line->end - line->start), MARK, strlen(MARK));
}

/* The first of a label counts, since later ones are in the notes that follow a block. */
static void take_value(struct block *block, int role, struct span value, int64_t line_number)
{
    block->wrapped_role = known(role) && !block->lines[role] ? role : UNKNOWN;
    if (!known(block->wrapped_role))
        return;
    block->lines[role] = line_number;
    text_truncate(&block->values[role], 0);
    text_add_bytes(&block->values[role], value.start, value.length);
}

/* seff writes "Label: value", and qstat "label = value". */
static bool take_labelled(struct block *block, const struct source *source, const char *mark,
                          struct span text, int64_t line_number)
{
    const char *at = memmem(text.start, text.length, mark, strlen(mark));
    if (!at || (block->source && block->source != source))
        return false;
    struct span label = trimmed(text.start, at);
    int role = source_role_of(source, label.start, label.length);
    take_value(block, role, trimmed(at + strlen(mark), text.start + text.length), line_number);
    block->source = known(role) ? source : block->source;
    return block->source;
}

void block_take_line(struct block *block, struct import *import, const struct line *line,
                     int64_t line_number)
{
    struct span text = trimmed(line->start, line->end);
    if (block_is_opening(line)) {
        block_finish(block, import);
        block->is_open = true;
        take_value(block, BLOCK_JOB_ID, trimmed(text.start + strlen(OPENING), line->end),
                   line_number);
    } else if (block->is_open && !take_labelled(block, &QSTAT, " =", text, line_number) &&
               !take_labelled(block, &SEFF, ":", text, line_number)) {
        /* qstat wraps a long value in the middle of a word, and indents the rest. */
        bool is_wrapped = block->source == &QSTAT && known(block->wrapped_role) && text.length &&
                          (*line->start == '\t' || starts_with(line->start, "     ")) &&
                          block->values[block->wrapped_role].length < LINE_BYTES_MAX;
        if (is_wrapped)
            text_add_bytes(&block->values[block->wrapped_role], text.start, text.length);
        else
            block->wrapped_role = UNKNOWN;
    }
}

/* Python escapes every letter that is not ASCII. */
static struct span unescaped(struct span value, struct text *room)
{
    const char *string = NULL;
    if (value.start[-1] != '"' || !text_reserve(room, 2 * (size_t)LINE_BYTES_MAX))
        return value;
    struct json json = {value.start - 1, room->data};
    return json_string(&json, &string) ? (struct span){string, strlen(string)} : value;
}

void block_take_json_benchmark(struct block *block, struct import *import, const struct line *line,
                               int64_t line_number)
{
    block_finish(block, import);
    struct pairs pairs = pairs_in(line->start, line->end);
    while (pairs_next(&pairs))
        take_value(block, source_role_of(&SNAKEMAKE, pairs.key.start, pairs.key.length),
                   unescaped(pairs.value, &block->unescaped), line_number);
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
    for (int role = 0; role < source->role_count; role++) {
        row->column_of[role] = (uint16_t)(block->lines[role] ? role + 1 : 0);
        row->cells[role + 1] = text_string(&block->values[role]);
    }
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
    text_free(&block->unescaped);
}
