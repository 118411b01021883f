#include "peakmem/report/render/submit.h"
#include "peakmem/text/layout.h"

static const char *const COMMANDS[][2] = {{"slurm", "sbatch --array="},
                                          {"torque", "qsub -t "},
                                          {"lsf", "bsub -J \""},
                                          {"pbs", "qsub -J "},
                                          {"sge", "qsub -t "}};

bool submit_takes_list(const char *syntax)
{
    return is_listed(syntax, "slurm torque lsf");
}

static void add_command(struct text *out, const char *command, const struct submission *submission,
                        const char *tasks)
{
    bool is_lsf = strcmp(submission->syntax, "lsf") == 0;
    text_add(out, command);
    if (is_lsf)
        text_printf(out, "%s[", is_plain_word(submission->name) ? submission->name : "array");
    text_printf(out, "%s%s", tasks, is_lsf ? "]" : "");
    if (submission->throttle > 0)
        text_printf(out, "%%%" PRId64, submission->throttle);
    text_add(out, is_lsf ? "\"" : "");
    /* A directive is its scheduler's mark, and then the options of its command. */
    for (size_t i = 0; i < COUNT_OF(submission->directives) && submission->directives[i]; i++)
        text_add(out, strchrnul(submission->directives[i], ' '));
    if (submission->script)
        text_printf(out, " %s%s", is_lsf ? "< " : "", submission->script);
}

void submit_add(struct text *out, const struct submission *submission)
{
    const char *command = NULL;
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        command = strcmp(COMMANDS[i][0], submission->syntax) == 0 ? COMMANDS[i][1] : command;
    if (!command)
        text_printf(out, "run %s again, with the request above", submission->tasks);
    if (submit_takes_list(submission->syntax)) {
        add_command(out, command, submission, submission->tasks);
        return;
    }
    for (const char *at = submission->tasks; command && *at; at += *at == ',') {
        int64_t first = take_integer(&at, INT32_MAX);
        at += *at == '-';
        int64_t last = max_i64(take_integer(&at, INT32_MAX), first);
        /* PBS Pro refuses a range of one, but takes a step that passes the end. */
        bool is_stepped = last == first && strcmp(submission->syntax, "pbs") == 0;
        add_command(
            out, command, submission,
            phrase_of("%" PRId64 "-%" PRId64 "%s", first, last + is_stepped, is_stepped ? ":2" : "")
                .text);
        if (*at) {
            text_add_char(out, '\n');
            layout_label(out, "");
        }
    }
}

static int by_value(const void *a, const void *b)
{
    return ORDER_OF(*(const int64_t *)a, *(const int64_t *)b);
}

size_t ranges_add(struct text *out, const int64_t *ids, size_t count, const char *separator,
                  size_t most_ranges)
{
    size_t end = 0;
    for (size_t ranges = 0; end < count && ranges < most_ranges; ranges++) {
        int64_t first = ids[end++];
        while (end < count && ids[end] <= ids[end - 1] + 1)
            end++;
        text_printf(out, "%s%" PRId64, ranges ? separator : "", first);
        if (ids[end - 1] > first)
            text_printf(out, "-%" PRId64, ids[end - 1]);
    }
    return end;
}

const char *submit_list_tasks(struct arena *arena, int64_t *ids, size_t count)
{
    SCOPED(text) text = {0};
    qsort(ids, count, sizeof *ids, by_value);
    ranges_add(&text, ids, count, ",", count);
    return arena_intern(arena, text_string(&text));
}

bool is_plain_word(const char *word)
{
    for (const char *at = word; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("._+-", *at))
            return false;
    return *word && *word != '-';
}
