/* Reading files of records. */
#pragma once

#include "peakmem/record/json.h"

/* A file read once from start to end, in bounded memory, with its lines counted. */
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Start one as {0}. It can be opened on many files in turn. */
struct stream {
    struct text buffer;
    size_t at;
    int fd;
    bool has_ended;
    bool has_begun;
    bool ends_lines_with_cr; /* as spreadsheets on a Mac may; each is read as a newline */
    int status;              /* 0 or a negative errno */
    int64_t line;            /* the line that `counted` is on */
    size_t counted;
};

void stream_open(struct stream *stream, int fd);

/* Moves and at least doubles the unread bytes, so that retries stay linear. False at the end. */
bool stream_fetch_more(struct stream *stream);

/* The number of the line that the stream is at. */
int64_t stream_line(struct stream *stream);

static inline size_t stream_unread_bytes(const struct stream *stream)
{
    return stream->buffer.length - stream->at;
}

/* The unread bytes, terminated. */
static inline const char *stream_position(const struct stream *stream)
{
    return (stream->buffer.data ? stream->buffer.data : "") + stream->at;
}

/* Afterwards that many bytes are unread, unless the file ends sooner. */
static inline void stream_look_ahead(struct stream *stream, size_t bytes)
{
    while (stream_unread_bytes(stream) < bytes && stream_fetch_more(stream))
        continue;
}

/* Records from a stream: one or many, on lines or spread over them, in bounded memory. */
#define RECORD_SIZE_MAX (16 * MIB)

/* How every record that peakmem writes begins. */
#define RECORD_OPENING "{\"schema\":"

/* Start one with its callback members set and the rest 0. It can read many streams. */
struct reader {
    void (*on_record)(void *state, const struct record *record);
    void (*on_damage)(void *state, int64_t line, int64_t last_line, const char *what);
    void *state;

    /* May be NULL. Is offered each line that begins between records, and may read on from there. */
    void (*on_line)(void *state, struct stream *stream);

    struct stream stream;
    struct text strings;
    struct word_buffer words;
    struct record record;
};

/* Returns 0 or a negative errno. The input is only read. */
int reader_read(struct reader *reader, int fd);
void reader_free(struct reader *reader);
