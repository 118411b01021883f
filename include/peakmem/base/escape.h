/* Users' text, kept as text in each place that it goes. */
#pragma once

#include "peakmem/base/text.h"

/* Control characters and bytes that are not UTF-8 become \n, \x1b and the like. */
void escape_terminal(struct text *out, const char *string);

/* The same, cut to `columns` with "..." at the end. */
void escape_terminal_cut(struct text *out, const char *string, size_t columns);
struct phrase escaped_phrase(const char *string, size_t columns);

/* A quoted JSON string. Bytes that are not UTF-8 become U+FFFD. */
void escape_json(struct text *out, const char *string);

/* Safe between tags and inside a quoted attribute. */
void escape_html(struct text *out, const char *string);

/* As text_printf for %s, %.1f and %% alone, with each string escaped. */
PRINTF_LIKE(2) void html_printf(struct text *out, const char *format, ...);

/* Words as they would be typed, quoted where a shell needs it. A single word is a shell line. */
void join_command(struct text *out, const char *const *words, size_t count);

/* Counts characters, not bytes. */
size_t columns_of(const char *string, size_t length);
