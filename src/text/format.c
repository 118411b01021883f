#include "peakmem/text/format.h"
#include "peakmem/text/layout.h"

const char GNU_DEFAULT_FORMAT[] =
    "%Uuser %Ssystem %Eelapsed %PCPU (%Xavgtext+%Davgdata %Mmaxresident)k\n"
    "%Iinputs+%Ooutputs (%Fmajor+%Rminor)pagefaults %Wswaps";

const char GNU_PORTABLE_FORMAT[] = "real %e\nuser %U\nsys %S";

const char GNU_VERBOSE_FORMAT[] = "\tCommand being timed: \"%C\"\n"
                                  "\tUser time (seconds): %U\n"
                                  "\tSystem time (seconds): %S\n"
                                  "\tPercent of CPU this job got: %P\n"
                                  "\tElapsed (wall clock) time (h:mm:ss or m:ss): %E\n"
                                  "\tAverage shared text size (kbytes): %X\n"
                                  "\tAverage unshared data size (kbytes): %D\n"
                                  "\tAverage stack size (kbytes): %p\n"
                                  "\tAverage total size (kbytes): %K\n"
                                  "\tMaximum resident set size (kbytes): %M\n"
                                  "\tAverage resident set size (kbytes): %t\n"
                                  "\tMajor (requiring I/O) page faults: %F\n"
                                  "\tMinor (reclaiming a frame) page faults: %R\n"
                                  "\tVoluntary context switches: %w\n"
                                  "\tInvoluntary context switches: %c\n"
                                  "\tSwaps: %W\n"
                                  "\tFile system inputs: %I\n"
                                  "\tFile system outputs: %O\n"
                                  "\tSocket messages sent: %s\n"
                                  "\tSocket messages received: %r\n"
                                  "\tSignals delivered: %k\n"
                                  "\tPage size (bytes): %Z\n"
                                  "\tExit status: %x";

struct reference {
    const struct field *field; /* NULL for a name that is no scalar's */
    bool in_mebibytes;
};

static struct reference look_up(const struct field_table *table, const char *name, size_t length)
{
    if (!table)
        return (struct reference){0};
    const struct field *field = field_find(table, name, length);
    if (field)
        return (struct reference){field_is_scalar(field) ? field : NULL, false};
    size_t stem = length - strlen("_mib");
    if (length < strlen("_mib") || length > 64 || !starts_with(name + stem, "_mib"))
        return (struct reference){0};
    struct phrase in_bytes = phrase_of("%.*s_bytes", (int)stem, name);
    return (struct reference){field_find(table, in_bytes.text, strlen(in_bytes.text)), true};
}

/* The name after the next "%{", or NULL. */
static const char *next_name(const char *at)
{
    for (; (at = strpbrk(at, "%\\")) && at[1]; at += 2)
        if (at[0] == '%' && at[1] == '{')
            return at + 2;
    return NULL;
}

bool format_names_fields(const char *format)
{
    return next_name(format) != NULL;
}

static void add_names(struct text *out, const struct field_table *table)
{
    for (size_t i = 0; table && i < table->count; i++)
        if (field_is_scalar(&table->fields[i]))
            text_printf(out, "%s%s", out->length ? " " : "", table->fields[i].name);
}

bool format_check(const char *format, const struct field_table *extra_fields)
{
    for (const char *name = format; (name = next_name(name));) {
        int length = (int)strcspn(name, "}");
        if (name[length] && (look_up(&RECORD_FIELDS, name, (size_t)length).field ||
                             look_up(extra_fields, name, (size_t)length).field))
            continue;
        SCOPED(text) names = {0};
        add_names(&names, extra_fields);
        add_names(&names, &RECORD_FIELDS);
        if (name[length])
            complain("unknown field %%{%.*s}; these are accepted, and _mib in place of _bytes: %s",
                     length < 64 ? length : 64, name, text_string(&names));
        else
            complain("%%{ has no closing brace in the format; write it as in %%{peak_mib}");
        return false;
    }
    return true;
}

static void add_field(struct text *out, struct reference reference, const void *object)
{
    struct phrase scratch;
    const struct field *field = reference.field;
    if (!field)
        return;
    if (reference.in_mebibytes && field_is_known(field, object))
        text_printf(out, "%" PRId64,
                    divide_up(*(const int64_t *)value_at(object, field->offset), MIB));
    else
        escape_terminal(out, field_text(field, object, &scratch));
}

/* Only a process that we did not start has unknown counters. */
static struct phrase count_phrase(int64_t count)
{
    return known(count) ? phrase_of("%" PRId64, count) : phrase_of("?");
}

static struct phrase cpu_percent(const struct record *record)
{
    if (record->user_s < 0 || record->elapsed_s <= 0)
        return phrase_of("?%%");
    return phrase_of("%" PRId64 "%%",
                     (int64_t)(100 * (record->user_s + record->system_s) / record->elapsed_s));
}

static struct phrase letter_phrase(char letter, const struct record *record)
{
    const struct {
        char letter;
        int64_t count;
    } counts[] = {
        {'M', known(record->max_rss_bytes) ? record->max_rss_bytes / KIB : UNKNOWN},
        {'F', record->major_faults},
        {'R', record->minor_faults},
        {'I', record->blocks_in},
        {'O', record->blocks_out},
        {'c', record->involuntary_switches},
        {'w', record->voluntary_switches},
        {'W', record->swaps},
        {'k', record->signals_delivered},
        {'r', record->messages_received},
        {'s', record->messages_sent},
        {'x', record->state == STATE_SIGNALLED ? 0 : record->exit_code},
        {'Z', sysconf(_SC_PAGESIZE)},
    };
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (counts[i].letter == letter)
            return count_phrase(counts[i].count);
    double seconds = letter == 'U'   ? record->user_s
                     : letter == 'S' ? record->system_s
                                     : record->elapsed_s;
    if (strchr("EeUS", letter))
        return seconds < 0 ? phrase_of("?")
                           : (letter == 'E' ? elapsed_phrase : hundredths_phrase)(seconds);
    if (letter == 'P' || letter == '%')
        return letter == 'P' ? cpu_percent(record) : phrase_of("%%");
    /* Linux does not keep the averages. */
    return strchr("XDpKt", letter) ? phrase_of("0") : phrase_of("?%c", letter);
}

/* %Tt, %Tx, %Tn, %Ts and %To: how the command ended. Empty where one does not apply. */
static void add_termination(struct text *out, char letter, const struct record *record)
{
    bool signalled = record->state == STATE_SIGNALLED;
    if (letter == 't' && (signalled || known(record->exit_code)))
        text_add(out, signalled ? "signalled" : "normal");
    else if (letter == 'x' && known(record->exit_code))
        text_add(out, count_phrase(record->exit_code).text);
    else if (letter == 'n' && signalled)
        text_add(out, count_phrase(record->signal).text);
    else if (letter == 's' && signalled)
        text_add(out, signal_name(record->signal).text);
    else if (letter == 'o' && record->exit_code == 0)
        text_add(out, "ok");
}

/* `at` is just past the percent sign. Returns what follows the directive. */
static const char *add_directive(struct text *out, const char *at,
                                 const struct format_source *source)
{
    const struct record *record = source->record;
    if (*at == '{') {
        size_t length = strcspn(at + 1, "}");
        add_field(out, look_up(&RECORD_FIELDS, at + 1, length), record);
        add_field(out, look_up(source->extra_fields, at + 1, length), source->extra);
        return at + length + 2;
    }
    if (*at == 'T' && at[1] && strchr("txnso", at[1])) {
        add_termination(out, at[1], record);
        return at + 2;
    }
    if (*at != 'C')
        text_add(out, letter_phrase(*at, record).text);
    for (size_t i = 0; *at == 'C' && i < record->command.count; i++)
        text_printf(out, "%s%s", i ? " " : "", record->command.words[i]);
    return at + 1;
}

static const char *add_escape(struct text *out, const char *at)
{
    if (*at == 't' || *at == 'n') {
        text_add_char(out, *at == 't' ? '\t' : '\n');
    } else {
        text_add(out, *at == '\\' ? "" : "?\\");
        text_add_bytes(out, at, *at != '\0');
    }
    return at + (*at != '\0');
}

void format_add(struct text *out, const char *format, const struct format_source *source)
{
    for (const char *at = format; *at;) {
        if (at[0] == '%' && at[1] == '\0') {
            text_add_char(out, '?'); /* GNU time ends here, without its newline */
            return;
        }
        if (*at == '%')
            at = add_directive(out, at + 1, source);
        else if (*at == '\\')
            at = add_escape(out, at + 1);
        else
            text_add_char(out, *at++);
    }
    text_add_char(out, '\n');
}

void format_add_status_line(struct text *out, const struct record *record)
{
    if (record->state == STATE_SIGNALLED)
        text_printf(out, "Command terminated by signal %" PRId64 "\n", record->signal);
    else if (record->exit_code > 0)
        text_printf(out, "Command exited with non-zero status %" PRId64 "\n", record->exit_code);
}
