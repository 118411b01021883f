#include "peakmem/report/script/diff.h"

#include <inttypes.h>
#include <string.h>

#include "peakmem/base/escape.h"

void edits_apply(struct text *out, struct span text, const struct edit *edits, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        text_add_bytes(out, text.start, (size_t)(edits[i].old.start - text.start));
        text_add(out, edits[i].new.text);
        text.start = edits[i].old.end;
    }
    text_add_bytes(out, text.start, (size_t)(text.end - text.start));
}

/* The whole lines that an edit changes: none for one that adds lines between others. */
static struct span lines_of(const struct edit *edit, struct span text)
{
    struct span lines = edit->old;
    while (lines.start > text.start && lines.start[-1] != '\n')
        lines.start--;
    if (lines.start == lines.end && strchr(edit->new.text, '\n'))
        return lines;
    while (lines.end < text.end && *lines.end++ != '\n')
        continue;
    return lines;
}

static int64_t count_lines(struct span text)
{
    int64_t count = 0;
    for (const char *at = text.start; at < text.end; at++)
        count += *at == '\n' || at + 1 == text.end;
    return count;
}

static void add_lines(struct text *out, char sign, struct span text, bool for_terminal)
{
    for (const char *end; text.start < text.end; text.start = end + 1) {
        for (end = text.start; end < text.end && *end != '\n';)
            end++;
        struct text line = {0};
        text_add_char(&line, sign);
        text_add_bytes(&line, text.start, (size_t)(end - text.start));
        if (for_terminal)
            escape_terminal(out, text_string(&line));
        else
            text_add_bytes(out, line.data, line.length);
        text_add(out, end < text.end ? "\n" : "\n\\ No newline at end of file\n");
        text_free(&line);
    }
}

void diff_add(struct text *out, const char *path, struct span text, const struct edits *edits,
              bool for_terminal)
{
    for (int side = 0; side < 2 && edits->count > 0; side++) {
        text_add(out, side ? "+++ " : "--- ");
        escape_terminal(out, path);
        text_add_char(out, '\n');
    }
    const char *done = text.start;
    int64_t old_line = 0;
    int64_t new_line = 0;
    for (size_t first = 0, last; first < edits->count; first = last) {
        struct span old = lines_of(&edits->list[first], text);
        for (last = first + 1; last < edits->count; last++) {
            struct span next = lines_of(&edits->list[last], text);
            if (next.start > old.end)
                break;
            old.end = next.end;
        }
        struct text changed = {0};
        edits_apply(&changed, old, &edits->list[first], last - first);
        struct span new = {text_string(&changed), text_string(&changed) + changed.length};
        int64_t same = count_lines((struct span){done, old.start});
        int64_t old_count = count_lines(old);
        text_printf(out, "@@ -%" PRId64 ",%" PRId64 " +%" PRId64 ",%" PRId64 " @@\n",
                    old_line + same + (old_count > 0), old_count, new_line + same + 1,
                    count_lines(new));
        add_lines(out, '-', old, for_terminal);
        add_lines(out, '+', new, for_terminal);
        old_line += same + old_count;
        new_line += same + count_lines(new);
        done = old.end;
        text_free(&changed);
    }
}
