#include "peakmem/record/record.h"
#include "peakmem/record/command.h"

void record_init(struct record *record)
{
#define SCALAR(type, name)                                                                         \
    record->name = _Generic(record->name, const char * : NULL, default : UNKNOWN);
#define CHOICE(type, name, ...) record->name = 0;
#define LIST(type, name, items)
#include "peakmem/record/field_list.h"
    record->command.count = record->part_count = record->input_count = record->top_count = 0;
    record->gpu_count = record->note_count = record->kept_length = 0;
    record->timeline.count = record->timeline_pss.count = 0;
    record->timeline_bucket_s = UNKNOWN;
}

void record_copy(struct record *to, const struct record *from)
{
    memcpy(to, from, offsetof(struct record, kept_length));
    to->kept_length = 0;
}

const char *record_keep(struct record *record, const char *format, ...)
{
    char *string = record->kept + record->kept_length;
    size_t room = sizeof record->kept - record->kept_length;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(string, room, format, arguments);
    va_end(arguments);
    if (length < 0 || (size_t)length >= room)
        return "";
    record->kept_length += (size_t)length + 1;
    return string;
}

void record_add_note(struct record *record, const char *code, const char *text)
{
    if (record->note_count < NOTES_MAX)
        record->notes[record->note_count++] = (struct note){code, text};
}

bool record_is_own(const struct record *record)
{
    return !record->source || strcmp(record->source, "peakmem") == 0;
}

bool record_is_rank(const struct record *record)
{
    return known(record->rank) && record->ranks != 1;
}

bool record_failed(const struct record *record)
{
    return record->state == STATE_SIGNALLED || record->exit_code > 0 ||
           record->killed_for != KILLED_FOR_NOTHING;
}

struct phrase record_program(const struct record *record)
{
    const char *first = record->command.count ? record->command.words[0] : "unknown";
    const char *line = record->command.count == 1 ? first : "";
    for (struct simple_command command; command_take(&line, &command);) {
        const char *const *word = command.words;
        while (*word && (strchr(*word, '=') || is_listed(*word, "{")))
            word++;
        if (*word && !is_listed(*word, "cd export set source . module ulimit"))
            return phrase_of("%s", base_name(*word));
    }
    /* A line that only prepares is named for its first word. */
    int length = (int)strcspn(first, record->command.count == 1 ? BLANKS ";|&" : "");
    const char *slash = memrchr(first, '/', (size_t)length);
    const char *name = slash ? slash + 1 : first;
    return phrase_of("%.*s", (int)(first + length - name), name);
}
