#include "peakmem/record/json.h"

enum { REPLACEMENT = 0xfffd, EXACT_DIGITS = 15 };

bool json_fail(struct json *json, const char *fault)
{
    if (!json->fault)
        json->fault = fault;
    return false;
}

static int64_t hex_quad(const char *at)
{
    struct phrase digits = phrase_of("%.4s", at);
    bool is_whole = strspn(digits.text, "0123456789abcdefABCDEF") == 4;
    return is_whole ? strtol(digits.text, NULL, 16) : UNKNOWN;
}

static char *put_utf8(char *out, int64_t code)
{
    int extra = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(extra ? (0xff80 >> extra) | code >> (6 * extra) : code);
    while (extra-- > 0)
        *out++ = (char)(0x80 | (code >> (6 * extra) & 0x3f));
    return out;
}

/* `json->at` is at the backslash. Returns the new end of the output, or NULL. */
static char *unescape(struct json *json, char *out)
{
    static const char LETTERS[] = "\"\\/bfnrt";
    const char *letter = json->at[1] ? strchr(LETTERS, json->at[1]) : NULL;
    if (letter) {
        json->at += 2;
        *out = "\"\\/\b\f\n\r\t"[letter - LETTERS];
        return out + 1;
    }
    int64_t code = json->at[1] == 'u' ? hex_quad(json->at + 2) : UNKNOWN;
    if (!known(code))
        return NULL;
    json->at += 6;
    int64_t low = starts_with(json->at, "\\u") ? hex_quad(json->at + 2) : UNKNOWN;
    if (code >= 0xd800 && code < 0xdc00 && low >= 0xdc00 && low < 0xe000) {
        json->at += 6;
        return put_utf8(out, 0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00));
    }
    return put_utf8(out, code == 0 || (code >= 0xd800 && code < 0xe000) ? REPLACEMENT : code);
}

bool json_string(struct json *json, const char **string)
{
    if (!json_take(json, '"'))
        return json_fail(json, "a quoted string is missing");
    char *out = json->strings;
    for (;;) {
        const char *at = json->at;
        while ((unsigned char)*at >= ' ' && *at != '"' && *at != '\\')
            *out++ = *at++;
        json->at = at;
        if (*at == '"')
            break;
        if (*at != '\\')
            return json_fail(json, "a string is not closed");
        out = unescape(json, out);
        if (!out)
            return json_fail(json, "a string has a bad escape");
    }
    json->at++;
    *out = '\0';
    *string = json->strings;
    json->strings = out + 1;
    return true;
}

bool json_number(struct json *json, double *number)
{
    json_peek(json);
    const char *at = json->at;
    uint64_t whole = 0;
    for (unsigned digit; (digit = (unsigned)(*at - '0')) <= 9; at++)
        whole = whole * 10 + digit;
    if (at > json->at && at - json->at <= EXACT_DIGITS && *at != '.' && (*at | 0x20) != 'e') {
        *number = (double)(int64_t)whole;
        json->at = at;
        return true;
    }
    char *end = NULL;
    const char *digits = json->at + (*json->at == '-');
    if (!starts_with_digit(digits) || (digits[1] | 0x20) == 'x')
        return json_fail(json, "a value is missing");
    *number = strtod(json->at, &end);
    json->at = end;
    return true;
}

bool json_name(struct json *json, const char **name)
{
    return json_string(json, name) &&
           (json_take(json, ':') || json_fail(json, "a colon is missing"));
}

bool json_take_word(struct json *json, const char *word)
{
    bool is_there = json_peek(json) == *word && starts_with(json->at, word);
    json->at += is_there ? strlen(word) : 0;
    return is_there;
}

static bool skip_scalar(struct json *json)
{
    const char *string = NULL;
    double number = 0;
    return json_take_word(json, "null") || json_take_word(json, "true") ||
           json_take_word(json, "false") ||
           (*json->at == '"' ? json_string(json, &string) : json_number(json, &number));
}

/* NOLINTNEXTLINE(misc-no-recursion): JSON_DEPTH_MAX bounds it */
bool json_skip(struct json *json, int depth)
{
    char opening = json_peek(json);
    if (opening != '{' && opening != '[')
        return skip_scalar(json);
    if (depth >= JSON_DEPTH_MAX)
        return json_fail(json, "it is nested deeper than the limit of 32 levels");
    json->at++;
    const char *name = NULL;
    for (size_t i = 0; json_next(json, opening == '{' ? '}' : ']', i); i++)
        if (opening == '[' || json_name(json, &name))
            json_skip(json, depth + 1);
    return !json->fault;
}
