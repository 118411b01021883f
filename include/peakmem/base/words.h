/* Small questions about strings. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define BLANKS " \t\r\n"

bool starts_with(const char *string, const char *prefix);
bool ends_with(const char *string, const char *suffix);
const char *base_name(const char *path);

/* What follows `words` at the start of the text, or anywhere in it. NULL if they are not there. */
static inline const char *text_past(const char *text, const char *words)
{
    size_t length = strlen(words);
    return *text == *words && strncmp(text, words, length) == 0 ? text + length : NULL;
}

static inline const char *text_after(const char *text, const char *words)
{
    const char *at = strstr(text, words);
    return at ? at + strlen(words) : NULL;
}

static inline bool starts_with_digit(const char *text)
{
    return *text >= '0' && *text <= '9';
}

/* The list's own copy of the word, or NULL. `list` ends in NULL. */
const char *find_word(const char *word, const char *const *list);

/* Whether the word, or its first `length` bytes, is in `list`, which spaces separate. */
bool is_listed(const char *word, const char *list);
bool is_listed_part(const char *word, size_t length, const char *list);
bool is_listed_in_any_case(const char *word, size_t length, const char *list);

/* The start of the following line, or NULL after the last. */
const char *next_line(const char *line);

/* The strings in a buffer such as /proc/PID/cmdline, as an array to free that ends in NULL. `count`
 * may be NULL. NULL when memory runs out. */
char **split_strings(char *buffer, size_t length, size_t *count);

/* strcmp that takes NULL, and puts it first. */
int compare_strings(const char *a, const char *b);
