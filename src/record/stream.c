#include "peakmem/record/reader.h"

enum { CHUNK_BYTES = 256 * 1024 };

void stream_open(struct stream *stream, int fd)
{
    *stream = (struct stream){.buffer = stream->buffer, .fd = fd, .line = 1};
    text_truncate(&stream->buffer, 0);
}

int64_t stream_line(struct stream *stream)
{
    const char *end = stream_position(stream);
    const char *at = end - (stream->at - stream->counted);
    for (; (at = memchr(at, '\n', (size_t)(end - at))); at++)
        stream->line++;
    stream->counted = stream->at;
    return stream->line;
}

static void turn_returns_into_newlines(struct stream *stream, size_t from)
{
    char *at = stream->buffer.data + from;
    char *end = stream->buffer.data + stream->buffer.length;
    if (!stream->has_begun)
        stream->ends_lines_with_cr = !memchr(at, '\n', (size_t)(end - at));
    stream->has_begun = true;
    while (stream->ends_lines_with_cr && (at = memchr(at, '\r', (size_t)(end - at))))
        *at = '\n';
}

bool stream_fetch_more(struct stream *stream)
{
    struct text *buffer = &stream->buffer;
    if (stream->has_ended)
        return false;
    stream_line(stream);
    size_t kept = stream_unread_bytes(stream);
    if (kept > 0)
        memmove(buffer->data, stream_position(stream), kept);
    text_truncate(buffer, kept);
    stream->at = stream->counted = 0;
    size_t goal = kept + (kept > CHUNK_BYTES ? kept : CHUNK_BYTES);
    if (!text_reserve(buffer, goal - kept))
        stream->status = -ENOMEM;
    while (buffer->length < goal && stream->status == 0 && !stream->has_ended) {
        ssize_t got = read(stream->fd, buffer->data + buffer->length, goal - buffer->length);
        stream->status = got < 0 ? -errno : 0;
        stream->has_ended = got == 0;
        text_truncate(buffer, buffer->length + (got > 0 ? (size_t)got : 0));
    }
    if (buffer->length > kept)
        turn_returns_into_newlines(stream, kept);
    stream->has_ended = stream->has_ended || stream->status != 0;
    return true;
}
