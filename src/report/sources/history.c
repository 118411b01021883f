#include "peakmem/report/sources/history.h"

/* Trying every line as a header is slow, so after this much other text only Slurm's are tried. */
enum { NOTES_BYTES_MAX = 1024 * 1024 };

/* A progress bar can fill a very long line. A longer one still is not text. */
enum { NOTE_LINE_BYTES_MAX = 256 * 1024 * 1024 };

/* A record that is spread over lines has its peak within this many bytes. */
enum { RECORD_HEAD_BYTES = 4096 };

/* In a folder's file, which may be anyone's. */
enum { DAMAGED_RECORDS_MAX = 10000 };

static const char BENCHMARK_KEY[] = "\"max_rss\"";

/* False if the line is too long. */
static bool line_in(const struct stream *stream, struct line *line)
{
    const char *start = stream_position(stream);
    const char *end = start + stream_unread_bytes(stream);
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

/* JSON may be a job's own, unless it stands among records or looks like one. */
static bool is_record(const struct history *history, const struct line *line)
{
    if (starts_with(line->start, "\xff\xfe") || starts_with(line->start, "\xfe\xff"))
        return true;
    if (!memchr(line->start, '{', (size_t)(line->end - line->start)))
        return false;
    if (line_has(line, RECORD_OPENING))
        return true;
    if (!opens_object(line) || line_has(line, BENCHMARK_KEY))
        return false;
    struct line head = {line->start, history->has_notes ? line->end : line->last};
    if (history->has_notes && line->start + strspn(line->start, " \t\r[{") >= line->end)
        head.end += min_i64(line->last - line->end, RECORD_HEAD_BYTES);
    return (history->records > 0 && !history->has_notes) || line_has(&head, "\"peak_bytes\"");
}

static void finish_tables(struct history *history)
{
    table_finish(&history->table, &history->import);
    block_finish(&history->block, &history->import);
}

static void finish_log(struct import *import)
{
    for (const struct source *const *source = SOURCES; *source; source++)
        if ((*source)->take_line && (*source)->finish)
            (*source)->finish(import);
    job_log_finish(import);
}

/* head and tail put "==> PATH <==" above each of several files, and a path can name a run. */
static bool take_file_heading(struct history *history, const struct line *line)
{
    static const char CLOSING[] = " <==";
    const char *path = text_past(line->start, "==> ");
    const char *end =
        path ? memmem(path, (size_t)(line->end - path), CLOSING, strlen(CLOSING)) : NULL;
    if (!end)
        return false;
    finish_log(&history->import);
    text_truncate(&history->heading_path, 0);
    text_add_bytes(&history->heading_path, path, (size_t)(end - path));
    history->import.path = text_string(&history->heading_path);
    return true;
}

/* Sources get the line as a terminal would show it, without the task that srun -l puts first. */
static bool take_log_line(struct history *history, const struct line *line, int64_t number)
{
    struct import *import = &history->import;
    const char *end = line->end;
    while (end > line->start && strchr(BLANKS, end[-1]))
        end--;
    const char *start = memrchr(line->start, '\r', (size_t)(end - line->start));
    start = start ? start + 1 : line->start;
    char *text = memcpy(history->log_line.bytes, start, (size_t)(end - start));
    text[end - start] = '\0';
    const char *task = text + strspn(text, " ");
    const char *labelled =
        starts_with_digit(task) ? text_past(task + strspn(task, "0123456789"), ": ") : NULL;

    import->log.line = number;
    import->log.is_line_unended = line->end == line->last;
    for (const struct source *const *source = SOURCES; *source && *text; source++)
        if ((*source)->take_line && (*source)->take_line(import, labelled ? labelled : text))
            return true;
    return false;
}

enum line_kind { LINE_NOTE, LINE_HISTORY, LINE_RECORD };

static enum line_kind take_line(struct history *history, struct line *line, int64_t number)
{
    struct import *import = &history->import;
    struct table_reader *table = &history->table;
    struct header header;
    if (take_file_heading(history, line))
        return LINE_NOTE;
    /* A job may print a table of its own, and then a figure. */
    bool is_table_first = *line->start != '{' && !import->log.is_output && !import->refusal.length;
    if (is_table_first && table_take_row(table, import, line, number))
        return LINE_HISTORY;
    if (is_record(history, line))
        return LINE_RECORD;
    if (take_log_line(history, line, number)) {
        table_finish(table, import);
        return LINE_HISTORY;
    }
    if (!is_table_first && *line->start != '{' && table_take_row(table, import, line, number))
        return LINE_HISTORY;
    if (opens_object(line) && line_has(line, BENCHMARK_KEY)) {
        finish_tables(history);
        block_take_json_benchmark(&history->block, import, line, number);
    } else if (block_take_line(&history->block, import, line, number)) {
        table_finish(table, import);
    } else if ((history->notes_bytes < NOTES_BYTES_MAX ||
                strstr(history->log_line.bytes, "MaxRSS")) &&
               table_find_header(table, *line, &header)) {
        finish_tables(history);
        table_begin(table, &header, number);
    } else {
        table_take_other(table, import, *line, number);
        return LINE_NOTE;
    }
    return LINE_HISTORY;
}

static void take_fault(struct history *history, int64_t line, const char *what, const char *extent)
{
    char message[256];
    snprintf(message, sizeof message, "%s; skipped%s", what, extent);
    history->import.on_fault(history->import.state, line, message);
}

static void give_up(struct history *history, const char *why)
{
    struct stream *stream = &history->reader.stream;
    take_fault(history, stream_line(stream), why, ", with the rest of the file");
    history->import.sacct.is_spoiled = history->has_history = true;
    stream->at += stream_unread_bytes(stream);
    stream->has_ended = true;
}

static void take_damage(void *state, int64_t line, int64_t last_line, const char *what)
{
    struct history *history = state;
    take_fault(history, line, what,
               last_line > line ? phrase_of(" through line %" PRId64, last_line).text : "");
    if (++history->damaged_records == DAMAGED_RECORDS_MAX && !history->reader.on_line)
        give_up(history, phrase_of("%d records are damaged", DAMAGED_RECORDS_MAX).text);
}

static void take_record(void *state, const struct record *record)
{
    struct history *history = state;
    history->records++;
    history->import.on_record(history->import.state, record);
}

/* Outside a table only the end of a line that is too long can matter. */
static void pass_long_line(struct history *history, int64_t *passed_bytes)
{
    bool is_row = history->table.header.source && !history->import.log.is_output;
    int64_t most_bytes = is_row ? LINE_BYTES_MAX : NOTE_LINE_BYTES_MAX;
    *passed_bytes += LINE_BYTES_MAX / 2;
    history->reader.stream.at += LINE_BYTES_MAX / 2;
    if (*passed_bytes + LINE_BYTES_MAX > most_bytes)
        give_up(history, phrase_of("the line is longer than the limit of %s",
                                   round_size_phrase(most_bytes).text)
                             .text);
}

/* From the start of a line up to the next record. Text in which there is no history is damage,
 * unless it is a job's own. */
static void read_text(void *state, struct stream *stream)
{
    struct history *history = state;
    stream_look_ahead(stream, sizeof RECORD_OPENING);
    if (starts_with(stream_position(stream), RECORD_OPENING))
        return;
    int64_t first_note = 0;
    int64_t last_note = 0;
    bool has_history = false;
    for (int64_t passed_bytes = 0;;) {
        stream_look_ahead(stream, LINE_BYTES_MAX + sizeof BYTE_ORDER_MARK);
        struct line line;
        if (stream_unread_bytes(stream) == 0)
            break;
        if (!line_in(stream, &line) && !is_record(history, &line)) {
            pass_long_line(history, &passed_bytes);
            continue;
        }
        passed_bytes = 0;
        int64_t number = stream_line(stream);
        struct line cleaned = pasted_line_cleaned(&line, &history->cleaned_line);
        enum line_kind kind =
            take_line(history, cleaned.start == line.start ? &line : &cleaned, number);
        if (kind == LINE_RECORD)
            break;
        size_t length = (size_t)(line.end - stream_position(stream));
        has_history |= kind == LINE_HISTORY;
        history->notes_bytes = kind == LINE_HISTORY ? 0 : history->notes_bytes + length + 1;
        if (kind == LINE_NOTE && line.start + strspn(line.start, " \t\r[],") < line.end) {
            history->has_notes = true;
            first_note = first_note ? first_note : number;
            last_note = number;
        }
        stream->at += length;
        stream->at += stream_unread_bytes(stream) > 0;
    }
    finish_tables(history);
    history->has_history |= has_history;
    bool is_whole_file = stream_unread_bytes(stream) == 0 && history->records == 0;
    if (first_note && !has_history && !history->import.log.is_output && !is_whole_file)
        take_damage(history, first_note, last_note,
                    "not a record, nor anything that peakmem-history(7) lists");
}

int history_read(struct history *history, int fd, bool records_only)
{
    struct import *import = &history->import;
    history->has_history = history->has_notes = false;
    history->records = history->damaged_records = import->runs = import->waiting_jobs = 0;
    history->notes_bytes = 0;
    import->log.is_output = job_log_is_name(import->path);
    import->log.lsf_part = LSF_OUTSIDE;
    history->reader.on_record = take_record;
    history->reader.on_damage = take_damage;
    history->reader.on_line = records_only ? NULL : read_text;
    history->reader.state = history;
    int status = reader_read(&history->reader, fd);

    /* A table without memory in the output of a job that has a figure is the job's own. */
    int64_t runs = import->runs;
    finish_log(import);
    if (import->refusal.length && import->runs == runs)
        import->on_fault(import->state, import->refusal_line, import->refusal.data);
    text_truncate(&import->refusal, 0);
    return status;
}

void history_free(struct history *history)
{
    reader_free(&history->reader);
    block_free(&history->block);
    text_free(&history->table.held_total);
    text_free(&history->heading_path);
    lookup_free(&history->import.seen_tasks);
    text_free(&history->import.refusal);
    text_free(&history->import.sacct.host_lists);
    free(history->import.sacct.steps);
}
