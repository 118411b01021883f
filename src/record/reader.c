#include "peakmem/record/reader.h"

/* A token that the buffer's end cuts short makes the scan stop within this many bytes of it. */
enum { LONGEST_TOKEN_BYTES = 16 };

/* Moves past blanks, byte-order marks and the punctuation of an array of records, as `jq -s`
 * makes. Returns the column reached, or UNKNOWN at the end. */
static int64_t find_start(struct reader *reader, bool starts_line)
{
    struct stream *stream = &reader->stream;
    for (int64_t column = 0;; stream->at++, column++) {
        if (starts_line && reader->on_line)
            reader->on_line(reader->state, stream);
        stream_look_ahead(stream, strlen(BYTE_ORDER_MARK));
        if (stream_unread_bytes(stream) == 0)
            return UNKNOWN;
        const char *at = stream_position(stream);
        starts_line = *at == '\n';
        if (starts_with(at, BYTE_ORDER_MARK))
            stream->at += 2;
        else if (starts_line)
            column = -1;
        else if (!*at || !strchr(BLANKS "[],", *at))
            return column;
    }
}

/* The next record starts as ours do, or else starts a line and is indented no further than the
 * damaged one was. Returns the last line that was skipped. */
static int64_t skip_damage(struct stream *stream, int64_t indent)
{
    int64_t line = stream_line(stream);
    int64_t last_line = line;
    stream->at++;
    for (int64_t column = UNKNOWN;; stream->at++) {
        stream_look_ahead(stream, sizeof RECORD_OPENING);
        char character = *stream_position(stream);
        if (stream_unread_bytes(stream) == 0 ||
            (character == '{' && ((known(column) && column <= indent) ||
                                  starts_with(stream_position(stream), RECORD_OPENING))))
            return last_line;
        line += character == '\n';
        last_line = (unsigned char)character > ' ' ? line : last_line;
        if (character == '\n')
            column = 0;
        else
            column =
                known(column) && (character == ' ' || character == '\t') ? column + 1 : UNKNOWN;
    }
}

static void read_one(struct reader *reader, int64_t indent)
{
    struct stream *stream = &reader->stream;
    struct json json;
    struct phrase wrong;
    size_t length = 0;
    do {
        if (!text_reserve(&reader->strings, 2 * stream_unread_bytes(stream))) {
            stream->status = -ENOMEM;
            return;
        }
        json = (struct json){stream_position(stream), reader->strings.data, NULL};
        wrong = json_read_record(&json, &reader->words, &reader->record);
        length = (size_t)(json.at - stream_position(stream));
    } while (json.fault && stream_unread_bytes(stream) - length < LONGEST_TOKEN_BYTES &&
             length <= RECORD_SIZE_MAX && stream_fetch_more(stream) && stream->status == 0);

    const char *start = stream_position(stream);
    if (length > RECORD_SIZE_MAX)
        wrong = phrase_of("the record is larger than the limit of %d MiB",
                          (int)(RECORD_SIZE_MAX / MIB));
    else if (starts_with(start, "\xff\xfe") || starts_with(start, "\xfe\xff"))
        wrong = phrase_of("the text is UTF-16; convert it with iconv -f UTF-16 -t UTF-8");
    else if (*start != '{' && reader->on_line)
        wrong = phrase_of("not a record, nor a table with a header that peakmem-history(7) lists");
    int64_t line = wrong.text[0] ? stream_line(stream) : UNKNOWN;
    int64_t last_line = json.fault ? skip_damage(stream, indent) : line;
    stream->at += json.fault ? 0 : length;
    if (wrong.text[0])
        reader->on_damage(reader->state, line, last_line, wrong.text);
    else
        reader->on_record(reader->state, &reader->record);
}

int reader_read(struct reader *reader, int fd)
{
    stream_open(&reader->stream, fd);
    text_truncate(&reader->strings, 0);
    for (int64_t indent = find_start(reader, true); known(indent) && reader->stream.status == 0;
         indent = find_start(reader, false))
        read_one(reader, indent);
    return reader->stream.status;
}

void reader_free(struct reader *reader)
{
    text_free(&reader->stream.buffer);
    text_free(&reader->strings);
    free(reader->words.words);
}
