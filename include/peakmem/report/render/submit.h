/* The commands that submit some of an array's tasks. Pure. */
#pragma once

#include "peakmem/base/arena.h"

struct submission {
    const char *syntax;
    const char *tasks;         /* "7,19-21" */
    int64_t throttle;          /* how many may run at once, or UNKNOWN */
    const char *directives[2]; /* "#SBATCH --mem=8G"; NULL or empty for none */
    const char *name;
    const char *script; /* may be NULL */
};

/* PBS Pro and Grid Engine take only one range of tasks, and so get a line for each. */
bool submit_takes_list(const char *syntax);

/* For a syntax without such a command, it only names the tasks. */
void submit_add(struct text *out, const struct submission *submission);

/* Adds ascending ids as ranges, and returns how many of them fitted. */
size_t ranges_add(struct text *out, const int64_t *ids, size_t count, const char *separator,
                  size_t most_ranges);

/* "7,19-21". Sorts the ids. */
const char *submit_list_tasks(struct arena *arena, int64_t *ids, size_t count);

/* Whether a shell takes the word as it stands, and a command not for an option. */
bool is_plain_word(const char *word);
