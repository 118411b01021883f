#include "peakmem/report/script/edit.h"

/* With its newline. */
static struct span take_line(struct span *text)
{
    const char *newline = memchr(text->start, '\n', span_length(*text));
    struct span line = {text->start, newline ? newline + 1 : text->end};
    text->start = line.end;
    return line;
}

static int64_t count_lines(struct span text)
{
    int64_t count = 0;
    while (span_length(take_line(&text)) > 0)
        count++;
    return count;
}

static void add_line(struct text *out, char sign, struct span line, bool for_terminal)
{
    bool is_ended = line.end[-1] == '\n';
    SCOPED(text) shown = {0};
    text_printf(&shown, "%c%.*s", sign, (int)span_length(line) - is_ended, line.start);
    (for_terminal ? escape_terminal : text_add)(out, text_string(&shown));
    text_add(out, is_ended ? "\n" : "\n\\ No newline at end of file\n");
}

/* Lines change where they stand, and new ones come only at the end of the block. */
void script_add_diff(struct text *out, const char *path, const struct script *script,
                     const struct text *edited, bool for_terminal)
{
    struct span old = script->text;
    struct span new = {text_string(edited), text_string(edited) + edited->length};
    int64_t to_add = count_lines(new) - count_lines(old);
    SCOPED(text) name = {0};
    escape_terminal(&name, path);
    text_printf(out, "--- %s\n+++ %s\n", text_string(&name), text_string(&name));
    for (int64_t line = 1, added = 0; span_length(new) > 0; line++) {
        bool is_added = added < to_add && old.start >= script->block_end;
        struct span before = is_added ? (struct span){0} : take_line(&old);
        struct span after = take_line(&new);
        added += is_added;
        if (!is_added && span_length(before) == span_length(after) &&
            memcmp(before.start, after.start, span_length(after)) == 0)
            continue;
        text_printf(out, "@@ -%" PRId64 "%s +%" PRId64 " @@\n", line - added, is_added ? ",0" : "",
                    line);
        if (!is_added)
            add_line(out, '-', before, for_terminal);
        add_line(out, '+', after, for_terminal);
    }
}
