/* Takes a command apart as far as naming it needs. Word lists here end in NULL. */
#pragma once

#include "peakmem/record/record.h"

enum { COMMAND_WORDS_MAX = 64 };

/* Start one as {0}, and free `text` at the end. */
struct shell_word {
    struct text text;       /* without its quotes */
    char redirection;       /* the < or > before it, or 0 */
    bool follows_separator; /* such as ; or | */
    bool is_pattern;        /* a shell would expand it, as *.csv */
};

/* Takes the next word of a shell line and moves `line` past it. False at the end. With `expands`,
 * ~/ and the variables of our own environment are filled in. */
bool command_take_word(const char **line, bool expands, struct shell_word *word);

/* What does not fit is left off. */
struct simple_command {
    const char *words[COMMAND_WORDS_MAX + 1];
    char text[1024];
};

/* Takes the next command of a shell line, without its quotes and redirections, and moves `line`
 * past it. False at the end. */
bool command_take(const char **line, struct simple_command *command);

/* Past NAME=value and programs that only run the command after their options, such as `timeout 9`.
 * With `launchers`, also past those that may run it elsewhere, such as `srun -n 4`. */
const char *const *command_past_prefixes(const char *const *words, bool launchers);

/* Past options and their values. `valued` lists those whose value is the next word. */
const char *const *command_past_options(const char *const *words, const char *valued);

/* What a person would call a run's work. Pure. */

/* The record's `tool`; for one that lacks it, its label, else tool_of_command. Never NULL. The
 * result points into the record or into `scratch`. */
const char *record_tool(const struct record *record, struct phrase *scratch);

/* The program, or the script or jar behind an interpreter, with its subcommand. Of a shell line,
 * the command that held the most. */
struct phrase tool_of_command(const struct record *record);

/* The same for a running process's words, of which there is at least one, and which end in NULL. */
struct phrase tool_of_words(const char *const *words);

/* Whether those are of a shell, a wrapper such as `timeout`, or a runner such as `make`. */
bool tool_only_runs_others(const char *const *words);
