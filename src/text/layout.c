#include "peakmem/text/layout.h"
#include "peakmem/job/need.h"

enum { PAGE_COLUMNS = 80, LABEL_COLUMNS = 11, DIRECTIVE_COLUMNS = 26 };

void layout_label(struct text *out, const char *label)
{
    text_printf(out, "  %-*s", LABEL_COLUMNS - 2, label);
}

void layout_entry(struct text *out, const char *label, const char *format, ...)
{
    char entry[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(entry, sizeof entry, format, arguments);
    va_end(arguments);

    layout_label(out, label);
    size_t used = LABEL_COLUMNS;
    for (const char *word = entry; *word;) {
        size_t gap = strspn(word, " ");
        size_t length = gap + strcspn(word + gap, " ");
        if (used > LABEL_COLUMNS && used + columns_of(word, length) > PAGE_COLUMNS) {
            text_add_char(out, '\n');
            layout_label(out, "");
            used = LABEL_COLUMNS;
            word += gap;
            length -= gap;
        }
        text_add_bytes(out, word, length);
        used += columns_of(word, length);
        word += length;
    }
    text_add_char(out, '\n');
}

void layout_command(struct text *out, const struct record *record, size_t columns)
{
    SCOPED(text) command = {0};
    if (record->label)
        text_printf(&command, "[%s] ", record->label);
    join_command(&command, record->command.words, record->command.count);
    escape_terminal_cut(out, text_string(&command), columns);
}

void layout_rest_of_job(struct text *out, const struct record *record)
{
    if (has_notable_other(record))
        layout_entry(out, "job", "%s more was held by the rest of the job on that node",
                     size_phrase(record->other_bytes).text);
}

/* The remark is a comment, so that the whole line can be pasted. Where none may follow a directive,
 * it has a line of its own. */
static void add_directive(struct text *out, const char *label, const struct directive *directive,
                          const char *comment)
{
    const char *remark = directive->remark.text;
    size_t length = strlen(directive->line.text);
    if (length == 0)
        return;
    layout_label(out, label);
    text_add(out, directive->line.text);
    size_t column = length < DIRECTIVE_COLUMNS ? DIRECTIVE_COLUMNS : length;
    if (*remark && (!comment || LABEL_COLUMNS + column + strlen(remark) + 5 > PAGE_COLUMNS)) {
        text_add_char(out, '\n');
        layout_label(out, "");
    } else if (*remark) {
        text_repeat(out, " ", column - length + 2);
    }
    if (*remark)
        text_printf(out, "%s %s", comment ? comment : "#", remark);
    text_add_char(out, '\n');
}

void layout_request(struct text *out, const struct record *record, const struct advice *advice,
                    const char *time_remark)
{
    if (!advice_has_line(advice))
        return;
    struct directives lines = syntax_write(record, advice);
    struct phrase *remark = &lines.memory.remark;
    *remark = phrase_of("%s%s%s", advice_reason(advice, lines.is_virtual).text,
                        *remark->text ? ", " : "", remark->text);
    if (!*lines.time.remark.text)
        lines.time.remark = phrase_of("%s", time_remark);
    add_directive(out, "request", &lines.memory, lines.comment);
    add_directive(out, "", &lines.alternative, lines.comment);
    add_directive(out, "", &lines.per_gpu, lines.comment);
    add_directive(out, "", &lines.cpus, lines.comment);
    add_directive(out, "", &lines.time, lines.comment);
    if (lines.assumption)
        layout_entry(out, "", "# %s", lines.assumption);
}

void layout_time_request(struct text *out, const struct record *record, const struct advice *advice)
{
    struct directives lines = syntax_write(record, advice);
    add_directive(out, "", &lines.time, lines.comment);
}

void layout_notes(struct text *out, const struct record *record)
{
    for (size_t i = 0; i < record->note_count; i++) {
        SCOPED(text) note = {0};
        escape_terminal(&note, record->notes[i].text);
        layout_entry(out, "note", "%s", text_string(&note));
    }
}

struct phrase signal_name(int64_t signal_number)
{
#define NAMED(name) [SIG##name] = #name
    static const char *const NAMES[] = {
        NAMED(HUP),  NAMED(INT),  NAMED(QUIT), NAMED(ILL),  NAMED(TRAP), NAMED(ABRT),
        NAMED(BUS),  NAMED(FPE),  NAMED(KILL), NAMED(USR1), NAMED(SEGV), NAMED(USR2),
        NAMED(PIPE), NAMED(ALRM), NAMED(TERM), NAMED(XCPU), NAMED(XFSZ), NAMED(VTALRM),
        NAMED(PROF), NAMED(IO),   NAMED(PWR),  NAMED(SYS),
    };
    bool named =
        signal_number > 0 && (size_t)signal_number < COUNT_OF(NAMES) && NAMES[signal_number];
    return named ? phrase_of("%s", NAMES[signal_number]) : phrase_of("%" PRId64, signal_number);
}

struct phrase outcome_phrase(const struct record *record)
{
    static const char *const REASONS[] = {
        [KILLED_FOR_OOM] = "for memory", [KILLED_FOR_KILL_ABOVE] = "by --kill-above"};
    if (record->killed_for == KILLED_FOR_TIME_LIMIT)
        return phrase_of("stopped at the time limit");
    const char *reason = REASONS[record->killed_for];
    if (record->state == STATE_RUNNING || record->state == STATE_DETACHED)
        return phrase_of("still running");
    if (record->state == STATE_SIGNALLED && reason)
        return phrase_of("killed %s", reason);
    if (record->state == STATE_SIGNALLED && known(record->signal)) {
        struct phrase name = signal_name(record->signal);
        return phrase_of("killed by %s%s", name.text[0] <= '9' ? "signal " : "SIG", name.text);
    }
    if (record->state == STATE_SIGNALLED)
        return phrase_of("stopped");
    struct phrase status = known(record->exit_code) ? phrase_of("exit %" PRId64, record->exit_code)
                                                    : phrase_of("exit status unknown");
    return reason ? phrase_of("%s, a process killed %s", status.text, reason) : status;
}

struct phrase percent_phrase(int64_t part, int64_t whole)
{
    double percent = 100 * ratio(part, whole);
    return percent < 1 ? phrase_of("<1%%") : phrase_of("%.0f%%", percent);
}
