#include "peakmem/base/base.h"

enum { FIRST_CAPACITY = 256 };

bool text_reserve(struct text *text, size_t extra)
{
    size_t needed = text->length + extra + 1;
    if (text->failed || needed <= text->capacity)
        return !text->failed;
    size_t capacity = text->capacity ? text->capacity : FIRST_CAPACITY;
    while (capacity < needed)
        capacity *= 2;
    char *data = realloc(text->data, capacity);
    if (!data) {
        text->failed = true;
        return false;
    }
    data[text->length] = '\0';
    text->data = data;
    text->capacity = capacity;
    return true;
}

void text_add_bytes(struct text *text, const char *bytes, size_t length)
{
    if (!text_reserve(text, length))
        return;
    memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void text_add(struct text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

void text_add_char(struct text *text, char character)
{
    text_add_bytes(text, &character, 1);
}

void text_repeat(struct text *text, const char *string, size_t times)
{
    for (size_t i = 0; i < times; i++)
        text_add(text, string);
}

void text_printf(struct text *text, const char *format, ...)
{
    size_t room = strlen(format);
    while (text_reserve(text, room)) {
        va_list arguments;
        va_start(arguments, format);
        room = text->capacity - text->length;
        int length = vsnprintf(text->data + text->length, room, format, arguments);
        va_end(arguments);
        if (length >= 0 && (size_t)length < room) {
            text->length += (size_t)length;
            return;
        }
        text->data[text->length] = '\0';
        text->failed = length < 0;
        room = (size_t)length;
    }
}

void text_truncate(struct text *text, size_t length)
{
    text->failed = false;
    text->length = length;
    if (text->data)
        text->data[length] = '\0';
}

void text_free(struct text *text)
{
    free(text->data);
    *text = (struct text){0};
}

const char *text_string(const struct text *text)
{
    return text->data ? text->data : "";
}

struct phrase phrase_of(const char *format, ...)
{
    struct phrase phrase;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(phrase.text, sizeof phrase.text, format, arguments);
    va_end(arguments);
    return phrase;
}

struct phrase phrase_until(const char *string, const char *stops)
{
    return phrase_of("%.*s", (int)strcspn(string, stops), string);
}

struct phrase counted(int64_t count, const char *noun)
{
    const char *ending = ends_with(noun, "s") ? "es" : "s";
    return phrase_of("%" PRId64 " %s%s", count, noun, count == 1 ? "" : ending);
}
