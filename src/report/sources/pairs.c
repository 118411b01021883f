#include "peakmem/report/sources/row.h"

struct pairs pairs_in(const char *start, const char *end)
{
    const char *opening = memchr(start, '{', (size_t)(end - start));
    return (struct pairs){.at = opening ? opening : end, .end = end};
}

/* From after the present mark up to the next that is outside all quotes and brackets. */
static struct slice take_item(struct pairs *pairs)
{
    const char *from = ++pairs->at;
    char quote = 0;
    for (size_t depth = 0; pairs->at < pairs->end; pairs->at++) {
        char character = *pairs->at;
        if (quote && character == '\\' && pairs->at + 1 < pairs->end)
            pairs->at++;
        else if (quote)
            quote = (char)(character == quote ? 0 : quote);
        else if (character == '"' || character == '\'')
            quote = character;
        else if (depth == 0 && strchr(":,}", character))
            break;
        else if (strchr("{[(", character))
            depth++;
        else if (depth > 0 && strchr("}])", character))
            depth--;
    }
    const char *to = pairs->at;
    while (from < to && *from == ' ')
        from++;
    while (to > from && to[-1] == ' ')
        to--;
    bool is_quoted = to - from >= 2 && (*from == '"' || *from == '\'') && to[-1] == *from;
    return (struct slice){from + is_quoted, (size_t)(to - from) - (is_quoted ? 2 : 0)};
}

static bool is_at(const struct pairs *pairs, char mark)
{
    return pairs->at < pairs->end && *pairs->at == mark;
}

bool pairs_next(struct pairs *pairs)
{
    if (is_at(pairs, '{') || is_at(pairs, ',')) {
        pairs->key = take_item(pairs);
        if (is_at(pairs, ':')) {
            pairs->value = take_item(pairs);
            return pairs->at < pairs->end;
        }
    }
    pairs->is_whole = is_at(pairs, '}');
    return false;
}
