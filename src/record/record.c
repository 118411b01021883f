#include "peakmem/record/record.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "peakmem/base/words.h"
#include "peakmem/record/fields.h"

void record_init(struct record *record)
{
    fields_clear(&RECORD_FIELDS, record);
    fields_clear(&TIMELINE_FIELDS, record);
    record->kept_length = 0;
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

bool record_is_rank(const struct record *record)
{
    return known(record->rank) && record->ranks != 1;
}

bool record_failed(const struct record *record)
{
    return record->state == STATE_SIGNALLED || record->exit_code > 0 ||
           record->killed_for != KILLED_FOR_NOTHING;
}

#define WORD_ENDS BLANKS ";|&<>()"

/* Past brackets, VAR=value and whole commands such as `cd folder &&`. */
static const char *first_program(const char *line)
{
    static const char *const PREPARING[] = {"cd", "export", "set",    "source",
                                            ".",  "module", "ulimit", NULL};
    for (const char *word = line;;) {
        word += strspn(word, BLANKS ";&({");
        size_t length = strcspn(word, WORD_ENDS);
        if (find_word(phrase_of("%.*s", (int)length, word).text, PREPARING))
            word += strcspn(word, ";&\n");
        else if (memchr(word, '=', length))
            word += length;
        else
            return length ? word : line;
    }
}

struct phrase record_program(const struct record *record)
{
    if (record->command.count == 0)
        return phrase_of("unknown");
    const char *word = record->command.words[0];
    size_t length = strlen(word);
    if (record->command.count == 1) {
        word = first_program(word);
        length = strcspn(word, WORD_ENDS);
    }
    const char *slash = memrchr(word, '/', length);
    const char *name = slash ? slash + 1 : word;
    return phrase_of("%.*s", (int)(word + length - name), name);
}
