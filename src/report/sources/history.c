#include "peakmem/report/sources/history.h"

#include <stdlib.h>
#include <string.h>

#include "peakmem/base/words.h"
#include "peakmem/record/reader.h"
#include "peakmem/report/sources/pasted.h"

/* How much text may come before the first header. */
enum { NOTES_BYTES_MAX = 1024 * 1024 };

static const char *buffer_end(const struct stream *stream)
{
    return stream_position(stream) + stream_unread_bytes(stream);
}

/* False if the line is too long. */
static bool line_at(const char *start, const char *end, struct line *line)
{
    if (*start == *BYTE_ORDER_MARK && starts_with(start, BYTE_ORDER_MARK))
        start += strlen(BYTE_ORDER_MARK);
    const char *last = end - start > LINE_BYTES_MAX ? start + LINE_BYTES_MAX : end;
    const char *newline = memchr(start, '\n', (size_t)(last - start));
    *line = (struct line){start, newline ? newline : last, last};
    return newline || last == end;
}

static bool opens_object(const struct line *line)
{
    const char *at = line->start + strspn(line->start, " \t[");
    return *at == '{' && strchr(BLANKS "\"", at[1]);
}

static bool is_record(const struct line *line)
{
    return memmem(line->start, (size_t)(line->end - line->start), RECORD_OPENING,
                  strlen(RECORD_OPENING)) ||
           (opens_object(line) && !block_is_json_benchmark(line));
}

static bool is_history_next(struct history *history, struct stream *stream)
{
    stream_look_ahead(stream, sizeof RECORD_OPENING);
    if (starts_with(stream_position(stream), RECORD_OPENING))
        return false;
    stream_look_ahead(stream, LINE_BYTES_MAX + 1);
    struct line line;
    struct header header;
    /* The next line is offered too, so looking on from each empty one would be quadratic. */
    line_at(stream_position(stream), buffer_end(stream), &line);
    if (line.start + strspn(line.start, " \t\r[],") >= line.end)
        return false;
    for (size_t offset = 0; offset < NOTES_BYTES_MAX && offset < stream_unread_bytes(stream);) {
        stream_look_ahead(stream, offset + LINE_BYTES_MAX + 1);
        line_at(stream_position(stream) + offset, buffer_end(stream), &line);
        if (is_record(&line))
            return false;
        offset = (size_t)(line.end - stream_position(stream)) + 1;
        line = pasted_line_cleaned(&line, &history->cleaned_line);
        if (opens_object(&line) || block_is_opening(&line) ||
            table_find_header(&history->table, line, &header))
            return true;
    }
    return false;
}

static void finish(struct history *history)
{
    table_finish(&history->table, &history->import);
    block_finish(&history->block, &history->import);
}

/* head and tail put "==> PATH <==" above each of several files, and a benchmark needs its path. */
static bool take_file_heading(struct history *history, const struct line *line)
{
    static const char OPENING[] = "==> ";
    static const char CLOSING[] = " <==";
    if (*line->start != '=' || !starts_with(line->start, OPENING))
        return false;
    const char *path = line->start + strlen(OPENING);
    const char *end = memmem(path, (size_t)(line->end - path), CLOSING, strlen(CLOSING));
    if (!end)
        return false;
    text_truncate(&history->heading_path, 0);
    text_add_bytes(&history->heading_path, path, (size_t)(end - path));
    history->import.path = text_string(&history->heading_path);
    return true;
}

/* False for a line that begins a record. */
static bool take_line(struct history *history, struct line *line, int64_t number)
{
    struct import *import = &history->import;
    struct header header;
    if (take_file_heading(history, line))
        return true;
    if (*line->start != '{' && table_take_row(&history->table, import, line, number))
        return true;
    if (is_record(line))
        return false;
    if (opens_object(line)) {
        finish(history);
        block_take_json_benchmark(&history->block, import, line, number);
    } else if (block_is_opening(line)) {
        table_finish(&history->table, import);
        block_take_line(&history->block, import, line, number);
    } else if (table_find_header(&history->table, *line, &header)) {
        finish(history);
        table_begin(&history->table, &header, number);
    } else {
        table_take_other(&history->table, import, *line, number);
        block_take_line(&history->block, import, line, number);
    }
    return true;
}

bool history_read(struct history *history, struct stream *stream)
{
    struct import *import = &history->import;
    if (!is_history_next(history, stream))
        return false;
    record_init(&import->blank);
    import->blank.schema = RECORD_SCHEMA;
    record_init(&import->record);
    for (;;) {
        stream_look_ahead(stream, LINE_BYTES_MAX + sizeof BYTE_ORDER_MARK);
        struct line line;
        if (stream_unread_bytes(stream) == 0)
            break;
        if (!line_at(stream_position(stream), buffer_end(stream), &line)) {
            import->sacct.is_spoiled = true;
            import->on_fault(import->state, stream_line(stream),
                             phrase_of("the line is longer than the limit of %d KiB; skipped, with "
                                       "the rest of the file",
                                       LINE_BYTES_MAX / 1024)
                                 .text);
            stream->at += stream_unread_bytes(stream);
            stream->has_ended = true;
            break;
        }
        struct line cleaned = pasted_line_cleaned(&line, &history->cleaned_line);
        if (!take_line(history, cleaned.start == line.start ? &line : &cleaned,
                       stream_line(stream)))
            break;
        stream->at += (size_t)(line.end - stream_position(stream));
        stream->at += stream_unread_bytes(stream) > 0;
    }
    finish(history);
    return true;
}

void history_free(struct history *history)
{
    block_free(&history->block);
    text_free(&history->heading_path);
    arena_free(&history->import.seen_tasks);
    text_free(&history->import.sacct_refused_ids);
    free(history->import.sacct.steps);
}
