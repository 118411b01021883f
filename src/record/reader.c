#include "peakmem/record/reader.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "peakmem/base/words.h"

enum { CHUNK_BYTES = 256 * 1024 };

/* A token that the buffer's end cuts short makes the scan stop within this many bytes of it. */
enum { LONGEST_TOKEN_BYTES = 16 };

struct stream {
    struct reader *reader;
    int fd;
    bool has_ended;
    int status;
    size_t at;
    int64_t line; /* the line that `counted` is on */
    size_t counted;
};

static size_t unread_bytes(const struct stream *stream)
{
    return stream->reader->input.length - stream->at;
}

static const char *position(const struct stream *stream)
{
    return text_string(&stream->reader->input) + stream->at;
}

static int64_t line_now(struct stream *stream)
{
    const char *end = position(stream);
    const char *at = text_string(&stream->reader->input) + stream->counted;
    for (; (at = memchr(at, '\n', (size_t)(end - at))); at++)
        stream->line++;
    stream->counted = stream->at;
    return stream->line;
}

/* Drops what has been read, and at least doubles the rest, so that retries stay linear. */
static bool fetch_more(struct stream *stream)
{
    struct text *input = &stream->reader->input;
    if (stream->has_ended)
        return false;
    line_now(stream);
    size_t kept = unread_bytes(stream);
    if (kept > 0)
        memmove(input->data, position(stream), kept);
    text_truncate(input, kept);
    stream->at = stream->counted = 0;
    size_t goal = kept + (kept > CHUNK_BYTES ? kept : CHUNK_BYTES);
    text_truncate(&stream->reader->strings, 0);
    if (!text_reserve(input, goal - kept) || !text_reserve(&stream->reader->strings, 2 * goal))
        stream->status = -ENOMEM;
    while (input->length < goal && stream->status == 0 && !stream->has_ended) {
        ssize_t got = read(stream->fd, input->data + input->length, goal - input->length);
        stream->status = got < 0 ? -errno : 0;
        stream->has_ended = got == 0;
        text_truncate(input, input->length + (got > 0 ? (size_t)got : 0));
    }
    stream->has_ended = stream->has_ended || stream->status != 0;
    return true;
}

/* Moves past blanks, byte-order marks and the punctuation of an array of records, as `jq -s`
 * makes. Returns the column reached, or UNKNOWN at the end. */
static int64_t find_start(struct stream *stream)
{
    for (int64_t column = 0;; stream->at++, column++) {
        if (unread_bytes(stream) < strlen("\xef\xbb\xbf"))
            fetch_more(stream);
        if (unread_bytes(stream) == 0)
            return UNKNOWN;
        const char *at = position(stream);
        if (starts_with(at, "\xef\xbb\xbf"))
            stream->at += 2;
        else if (*at == '\n')
            column = -1;
        else if (!*at || !strchr(BLANKS "[],", *at))
            return column;
    }
}

/* The next record starts as ours do, or else starts a line and is indented no further than the
 * damaged one was. Returns the last line that was skipped. */
static int64_t skip_damage(struct stream *stream, int64_t indent)
{
    static const char OPENING[] = "{\"schema\":";
    int64_t line = line_now(stream);
    int64_t last_line = line;
    stream->at++;
    for (int64_t column = UNKNOWN;; stream->at++) {
        if (unread_bytes(stream) < sizeof OPENING)
            fetch_more(stream);
        char character = *position(stream);
        if (unread_bytes(stream) == 0 ||
            (character == '{' &&
             ((known(column) && column <= indent) || starts_with(position(stream), OPENING))))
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

static void read_one(struct stream *stream, int64_t indent)
{
    struct reader *reader = stream->reader;
    struct json json;
    struct phrase wrong;
    size_t length = 0;
    do {
        json = (struct json){position(stream), reader->strings.data, NULL};
        wrong = json_read_record(&json, &reader->words, &reader->record);
        length = (size_t)(json.at - position(stream));
    } while (json.fault && unread_bytes(stream) - length < LONGEST_TOKEN_BYTES &&
             length <= RECORD_SIZE_MAX && fetch_more(stream) && stream->status == 0);

    if (length > RECORD_SIZE_MAX)
        wrong = phrase_of("the record is larger than the limit of %d MiB",
                          (int)(RECORD_SIZE_MAX / MIB));
    else if (starts_with(position(stream), "\xff\xfe") || starts_with(position(stream), "\xfe\xff"))
        wrong = phrase_of("the text is UTF-16; convert it with iconv -f UTF-16 -t UTF-8");
    int64_t line = wrong.text[0] ? line_now(stream) : UNKNOWN;
    int64_t last_line = json.fault ? skip_damage(stream, indent) : line;
    stream->at += json.fault ? 0 : length;
    if (wrong.text[0])
        reader->on_damage(reader->state, line, last_line, wrong.text);
    else
        reader->on_record(reader->state, &reader->record);
}

int reader_read(struct reader *reader, int fd)
{
    struct stream stream = {.reader = reader, .fd = fd, .line = 1};
    text_truncate(&reader->input, 0);
    for (int64_t indent; known(indent = find_start(&stream)) && stream.status == 0;)
        read_one(&stream, indent);
    return stream.status;
}

void reader_free(struct reader *reader)
{
    text_free(&reader->input);
    text_free(&reader->strings);
    free(reader->words.words);
}
