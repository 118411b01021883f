#include "peakmem/base/base.h"

int64_t take_integer(const char **cursor, int64_t largest)
{
    const char *at = *cursor;
    while (*at == ' ' || *at == '\t')
        at++;
    int64_t value = starts_with_digit(at) ? 0 : UNKNOWN;
    for (; starts_with_digit(at); at++)
        if (known(value))
            value = value > (largest - (*at - '0')) / 10 ? UNKNOWN : value * 10 + (*at - '0');
    *cursor = at;
    return value;
}

double take_fraction(const char **cursor)
{
    double digits = 0;
    double divisor = 1;
    for (++*cursor; starts_with_digit(*cursor); ++*cursor) {
        if (divisor < 1e15) {
            digits = digits * 10 + (**cursor - '0');
            divisor *= 10;
        }
    }
    return digits / divisor;
}

double take_decimal(const char **cursor)
{
    *cursor += strspn(*cursor, BLANKS);
    bool is_bare = **cursor == '.' && starts_with_digit(*cursor + 1);
    double whole = is_bare ? 0 : (double)take_integer(cursor, QUANTITY_MAX);
    return whole >= 0 && **cursor == '.' ? whole + take_fraction(cursor) : whole;
}

bool rest_is(const char *rest, const char *word)
{
    size_t length = strlen(word);
    rest += strspn(rest, BLANKS);
    return strncasecmp(rest, word, length) == 0 &&
           rest[length + strspn(rest + length, BLANKS)] == '\0';
}

int64_t parse_count(const char *string)
{
    if (!string)
        return UNKNOWN;
    int64_t count = take_integer(&string, INT32_MAX);
    return rest_is(string, "") ? count : UNKNOWN;
}

double parse_percent(const char *string)
{
    double percent = take_decimal(&string);
    return rest_is(string, "") || rest_is(string, "%") ? percent : UNKNOWN;
}
