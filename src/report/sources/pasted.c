#include "peakmem/report/sources/row.h"

static const char NO_BREAK_SPACE[] = "\xc2\xa0";
static const char NARROW_NO_BREAK_SPACE[] = "\xe2\x80\xaf";
static const char COLOUR_OPENING[] = "\033[";

static size_t colour_code_length(const char *at)
{
    if (!starts_with(at, COLOUR_OPENING))
        return 0;
    size_t length = strlen(COLOUR_OPENING);
    length += strspn(at + length, "0123456789;");
    return at[length] == 'm' || at[length] == 'K' ? length + 1 : 0;
}

static size_t blank_length(const char *at)
{
    if (starts_with(at, NO_BREAK_SPACE))
        return strlen(NO_BREAK_SPACE);
    return starts_with(at, NARROW_NO_BREAK_SPACE) ? strlen(NARROW_NO_BREAK_SPACE) : 0;
}

struct line pasted_line_cleaned(const struct line *line, struct cell_store *room)
{
    static const char FIRST_BYTES[] = "\033\xc2\xe2\n";
    const char *start = line->start;
    while (*start == '>' && start < line->end)
        start += 1 + (start[1] == ' ' && start + 1 < line->end);
    if (start + strcspn(start, FIRST_BYTES) >= line->end)
        return (struct line){start, line->end, line->last};
    char *out = room->bytes;
    bool is_quoted = false;
    for (const char *at = start; at < line->end;) {
        is_quoted ^= *at == '"';
        size_t colour = is_quoted ? 0 : colour_code_length(at);
        size_t blank = is_quoted ? 0 : blank_length(at);
        /* A crash leaves zero bytes in a file, and one would cut a figure short unseen. */
        if (!colour)
            *out++ = (char)(blank ? ' ' : *at ? *at : '?');
        at += colour + blank ? colour + blank : 1;
    }
    /* A quote that is still open runs on into lines that the copy lacks. */
    if (is_quoted)
        return *line;
    memcpy(out, "\n", sizeof "\n");
    return (struct line){room->bytes, out, out + (line->last > line->end)};
}
