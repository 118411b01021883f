/* A growing, always terminated buffer. Start one as {0}. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

/* Declares a struct that its TYPE_free function frees at the end of the block. */
#define SCOPED(type) __attribute__((cleanup(type##_free))) struct type

struct text {
    char *data;
    size_t length;
    size_t capacity;
    bool failed; /* memory ran out; what was added from then on is missing */
};

/* Makes room for `extra` more bytes and the terminator. */
bool text_reserve(struct text *text, size_t extra);
void text_add_bytes(struct text *text, const char *bytes, size_t length);
void text_add(struct text *text, const char *string);
void text_add_char(struct text *text, char character);
void text_repeat(struct text *text, const char *string, size_t times);
PRINTF_LIKE(2) void text_printf(struct text *text, const char *format, ...);
void text_truncate(struct text *text, size_t length);
void text_free(struct text *text);

/* Never NULL. */
const char *text_string(const struct text *text);

/* A figure put into words, returned by value so that it can stand in a printf call. */
struct phrase {
    char text[96];
};

PRINTF_LIKE(1) struct phrase phrase_of(const char *format, ...);

/* The string up to the first of the `stops`. */
struct phrase phrase_until(const char *string, const char *stops);

/* "1 run", "3 runs", "2 processes". */
struct phrase counted(int64_t count, const char *noun);
