#include "peakmem/report/predict/test_command.h"

#include <string.h>

#include "peakmem/base/escape.h"
#include "peakmem/base/words.h"

/* A longer command may have been cut when it was read. */
enum { COMMAND_BYTES = 300 };

#define OPERATORS "|&;<>()`$\n"
#define WORD_EDGES BLANKS OPERATORS "'\"=,"

static void add_option(struct text *out, const char *option, const char *value)
{
    struct text word = {0};
    text_printf(&word, "%s=%s", option, value);
    /* After another word, since one alone is taken for a shell line and is not quoted. */
    struct text line = {0};
    join_command(&line, (const char *const[]){"-", text_string(&word)}, 2);
    text_add(out, text_string(&line) + strcspn(text_string(&line), " "));
    text_free(&word);
    text_free(&line);
}

/* Only where it stands whole and after the program: "data" is not in "data.py". Returns how often
 * it did. */
static size_t add_replaced(struct text *out, const char *command, const char *word,
                           const char *replacement)
{
    size_t length = strlen(word);
    size_t count = 0;
    for (const char *at = command; *at;) {
        bool is_word = length > 0 && at > command && strchr(WORD_EDGES, at[-1]) &&
                       starts_with(at, word) && strchr(WORD_EDGES, at[length]);
        if (is_word)
            text_add(out, replacement);
        else
            text_add_char(out, *at);
        at += is_word ? length : 1;
        count += is_word;
    }
    return count;
}

/* Whether peakmem would run something else if the line simply followed it. */
static bool needs_shell(const char *line)
{
    if (memchr(line, '=', strcspn(line, BLANKS)))
        return true;
    char quote = '\0';
    for (const char *at = line; *at; at++) {
        if (*at == quote)
            quote = '\0';
        else if (quote == '\'')
            continue;
        else if (*at == '\\' && at[1])
            at++;
        else if (strchr(quote ? "`$" : OPERATORS, *at))
            return true;
        else if (!quote && strchr("'\"", *at))
            quote = *at;
    }
    return false;
}

static void add_line(struct text *out, const char *line)
{
    text_add_char(out, ' ');
    if (needs_shell(line))
        join_command(out, (const char *const[]){"-c", line}, 2);
    else
        text_add(out, line);
}

/* The file to replace, or NULL where it cannot be told from a reference. */
static const char *input_name_of(const struct sample *sample, const struct entry *run)
{
    size_t alike = 0;
    const struct input_file *input = fixed_files_main_input(&sample->fixed, run->detail, &alike);
    bool is_sure = input && sample->run_count > 0 &&
                   (sample->fixed.sizes_differ || count_data_files(run) == 1);
    return is_sure ? input->name : NULL;
}

static void add_command(struct text *out, const struct sample *sample, const struct entry *run)
{
    const char *command = run->names->command;
    if (!*command || strlen(command) >= COMMAND_BYTES)
        command = "COMMAND";
    const char *name = input_name_of(sample, run);
    struct text line = {0};
    if (name) {
        size_t count = add_replaced(&line, command, name, "SAMPLE");
        add_line(out, text_string(&line));
        if (count == 0 && strcmp(name, "/dev/stdin") == 0)
            text_add(out, " <SAMPLE");
    } else {
        /* Of two arguments that equal the size, one may be a number of threads. */
        struct phrase size = phrase_of("%.0f", run->detail->input_size);
        bool has_size = run->detail->input_unit == INPUT_UNIT_COUNT &&
                        add_replaced(&line, command, size.text, "N") == 1;
        add_line(out, has_size ? text_string(&line) : command);
    }
    text_free(&line);
}

void test_command_add(struct text *out, const struct sample *sample, const char *record_folder)
{
    const struct entry *run = sample_example(sample)->entries[0];
    bool has_sizes = sample->run_count > 0;
    text_add(out, "peakmem");
    add_option(out, "--record", record_folder ? record_folder : "DIR");
    if (run->names->label)
        add_option(out, "--label", run->names->label);
    if (!has_sizes || run->detail->input_count == 0)
        add_option(out, "--size", has_sizes && sample->unit == INPUT_UNIT_BYTES ? "SIZE" : "N");
    else if (run->detail->input_origin == INPUT_ORIGIN_GIVEN)
        add_option(out, "--input", "SAMPLE");
    add_command(out, sample, run);
}
