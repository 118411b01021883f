#include "peakmem/base/base.h"

static bool is_continuation(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

/* The length of the UTF-8 character at `at`, or 0 where there is none. */
static size_t decode(const char *at, uint32_t *code)
{
    static const uint32_t SMALLEST[] = {0, 0, 0x80, 0x800, 0x10000};
    *code = (unsigned char)at[0];
    if (*code < 0x80)
        return 1;
    if (*code < 0xc0 || *code > 0xf4)
        return 0;
    size_t length = 2U + (*code >= 0xe0) + (*code >= 0xf0);
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if (!is_continuation(at[i]))
            return 0;
        *code = *code << 6 | ((unsigned char)at[i] & 0x3fU);
    }
    bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < SMALLEST[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

/* C0, DEL and C1, the marks that break or reorder a line, and two that YAML and XML refuse. */
static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069) || code == 0xfffe || code == 0xffff;
}

/* Adds one character and returns how many bytes it took. */
static size_t add_printable(struct text *out, const char *at)
{
    uint32_t code = 0;
    size_t length = decode(at, &code);
    if (length && !is_control(code))
        text_add_bytes(out, at, length);
    else if (*at == '\n' || *at == '\t')
        text_add(out, *at == '\n' ? "\\n" : "\\t");
    else if (length > 1)
        text_printf(out, "\\u%04x", code);
    else
        text_printf(out, "\\x%02x", (unsigned char)*at);
    return length ? length : 1;
}

void escape_terminal(struct text *out, const char *string)
{
    while (*string)
        string += add_printable(out, string);
}

void escape_terminal_cut(struct text *out, const char *string, size_t columns)
{
    size_t used = 0;
    size_t cut = out->length;
    while (*string && used <= columns) {
        size_t before = out->length;
        string += add_printable(out, string);
        used += columns_of(text_string(out) + before, out->length - before);
        if (used + strlen("...") <= columns)
            cut = out->length;
    }
    if (used > columns) {
        text_truncate(out, cut);
        text_add(out, "...");
    }
}

struct phrase escaped_phrase(const char *string, size_t columns)
{
    struct phrase phrase;
    SCOPED(text) escaped = {0};
    do {
        text_truncate(&escaped, 0);
        escape_terminal_cut(&escaped, string, columns--);
    } while (escaped.length >= sizeof phrase.text);
    phrase = phrase_of("%s", text_string(&escaped));
    return phrase;
}

void escape_json(struct text *out, const char *string)
{
    text_add_char(out, '"');
    while (*string) {
        uint32_t code = 0;
        size_t length = decode(string, &code);
        if (length == 0 || is_control(code))
            text_printf(out, "\\u%04x", length ? code : 0xfffd);
        else if (code == '"' || code == '\\')
            text_printf(out, "\\%c", *string);
        else
            text_add_bytes(out, string, length);
        string += length ? length : 1;
    }
    text_add_char(out, '"');
}

void escape_html(struct text *out, const char *string)
{
    while (*string) {
        if (strchr("<>&\"'", *string))
            text_printf(out, "&#%d;", *string++);
        else
            string += add_printable(out, string);
    }
}

void html_printf(struct text *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    for (; *format; format++) {
        if (*format != '%' || *++format == '%')
            text_add_char(out, *format);
        else if (*format == 's')
            escape_html(out, va_arg(arguments, const char *));
        else if (*(format += strlen(".1")) == 'f')
            text_printf(out, "%.1f", va_arg(arguments, double));
    }
    va_end(arguments);
}

static void add_shell_word(struct text *out, const char *word)
{
    if (*word && !strpbrk(word, " \t\n'\"\\$`|&;<>()*?[]{}#!")) {
        text_add(out, word);
        return;
    }
    bool plain_in_double_quotes = strchr(word, '\'') && !strpbrk(word, "\"\\$`!");
    char quote = plain_in_double_quotes ? '"' : '\'';
    text_add_char(out, quote);
    for (; *word; word++) {
        if (*word == quote)
            text_add(out, "'\\''");
        else
            text_add_char(out, *word);
    }
    text_add_char(out, quote);
}

void join_command(struct text *out, const char *const *words, size_t count)
{
    if (count == 1) {
        text_add(out, words[0]);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        text_add(out, i ? " " : "");
        add_shell_word(out, words[i]);
    }
}

size_t columns_of(const char *string, size_t length)
{
    size_t columns = 0;
    for (size_t i = 0; i < length; i++)
        columns += !is_continuation(string[i]);
    return columns;
}
