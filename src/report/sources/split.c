#include "peakmem/report/sources/row.h"

static bool is_blank(char character)
{
    return character == ' ' || character == '\t' || character == '\r';
}

/* Terminates the text from `from` up to `to`, and returns its start. */
static const char *trim(char *from, char *to)
{
    while (to > from && is_blank(to[-1]))
        to--;
    *to = '\0';
    while (is_blank(*from))
        from++;
    return from;
}

static char *copy_line(const struct line *line, struct cell_store *store)
{
    size_t length = (size_t)(line->end - line->start);
    memcpy(store->bytes, line->start, length);
    store->bytes[length] = '\0';
    return store->bytes + length;
}

static int split_unquoted(const struct line *line, char separator, struct cell_store *store,
                          struct row *row)
{
    char *end = copy_line(line, store);
    *end = separator;
    int count = 0;
    for (char *at = store->bytes; at <= end && count <= COLUMNS_MAX; at++) {
        char *from = at;
        while (*at != separator)
            at++;
        row->cells[++count] = trim(from, at);
    }
    return count;
}

/* The quote that closes the cell opened at `opening`, or NULL if that quote is only text. */
static const char *closing_quote(const char *opening, const char *last, char separator)
{
    const char *quote = opening;
    while ((quote = memchr(quote + 1, '"', (size_t)(last - quote - 1))) && quote + 1 < last &&
           quote[1] == '"')
        quote++;
    if (!quote)
        return NULL;
    const char *after = quote + 1;
    while (after < last && *after != separator && is_blank(*after))
        after++;
    return after == last || *after == separator || *after == '\n' ? quote : NULL;
}

static int split_quoted(struct line *line, char separator, struct cell_store *store,
                        struct row *row)
{
    char *out = store->bytes;
    int count = 0;
    for (const char *at = line->start; at <= line->end && count <= COLUMNS_MAX; at++) {
        char *from = out;
        while (at < line->end && *at == ' ')
            at++;
        /* sacct quotes nothing, so there a quote never reaches past the line. */
        const char *last = separator == '|' ? line->end : line->last;
        const char *closing = at < last && *at == '"' ? closing_quote(at, last, separator) : NULL;
        if (closing) {
            for (at++; at < closing; at += 1 + (*at == '"'))
                *out++ = *at;
            at++;
            const char *newline = memchr(at, '\n', (size_t)(last - at));
            line->end = newline ? newline : last;
        }
        while (at < line->end && *at != separator)
            *out++ = *at++;
        row->cells[++count] = trim(from, out++);
    }
    return count;
}

int split_at(struct line *line, char separator, struct cell_store *store, struct row *row)
{
    return memchr(line->start, '"', (size_t)(line->end - line->start))
               ? split_quoted(line, separator, store, row)
               : split_unquoted(line, separator, store, row);
}

int split_at_blanks(const struct line *line, size_t least_blanks, struct cell_store *store,
                    struct row *row)
{
    char *end = copy_line(line, store);
    int count = 0;
    for (char *at = store->bytes; count <= COLUMNS_MAX; at++) {
        while (at < end && is_blank(*at))
            at++;
        if (at >= end)
            break;
        char *from = at;
        while (at < end && *at != '\t' && strspn(at, " ") < least_blanks)
            at++;
        row->cells[++count] = trim(from, at);
    }
    return count;
}

int split_by_ruler(const struct line *line, const struct ruler *ruler, struct cell_store *store,
                   struct row *row)
{
    char *end = copy_line(line, store);
    char *at = store->bytes;
    for (int i = 0; i <= ruler->count; i++) {
        char *from = i < ruler->count ? store->bytes + ruler->spans[i].from : end;
        for (; at < from && at < end; at++)
            if (!is_blank(*at))
                return 0;
        if (i == ruler->count)
            break;
        char *to = store->bytes + ruler->spans[i].to;
        if (to < end && !is_blank(*to))
            return 0;
        row->cells[i + 1] = from < end ? trim(from, to < end ? to : end) : "";
        at = to + 1;
    }
    return ruler->count;
}

bool split_find_ruler(const struct line *line, struct ruler *ruler)
{
    ruler->count = 0;
    for (const char *at = line->start; (at += strspn(at, " \t\r")) < line->end;) {
        if (*at != '-' || ruler->count == COLUMNS_MAX)
            return false;
        ruler->spans[ruler->count].from = (size_t)(at - line->start);
        at += strspn(at, "-");
        ruler->spans[ruler->count++].to = (size_t)(at - line->start);
    }
    return ruler->count > 0;
}
