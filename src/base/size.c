#include "peakmem/base/base.h"

static const struct {
    char letter;
    int64_t bytes;
} UNITS[] = {{'T', TIB}, {'G', GIB}, {'M', MIB}, {'K', KIB}};

static int64_t unit_bytes(const char *spelling)
{
    spelling += strspn(spelling, BLANKS);
    EACH_IN (unit, UNITS)
        if (toupper((unsigned char)*spelling) == unit->letter &&
            rest_is(spelling + 1 + ((spelling[1] | 0x20) == 'i'),
                    strpbrk(spelling, "bB") ? "B" : ""))
            return unit->bytes;
    return rest_is(spelling, "B") ? 1 : UNKNOWN;
}

int64_t parse_size(const char *string)
{
    double amount = take_decimal(&string);
    int64_t unit = unit_bytes(string);
    double bytes = amount * (double)unit;
    return amount > 0 && known(unit) && bytes <= (double)QUANTITY_MAX ? round_up(bytes) : UNKNOWN;
}

struct phrase size_phrase(int64_t bytes)
{
    if (!known(bytes))
        return phrase_of("unknown");
    for (size_t unit = 0; unit < COUNT_OF(UNITS); unit++) {
        double amount = ratio(bytes, UNITS[unit].bytes);
        if (amount >= 1023.5 / 1024) {
            int decimals = (amount < 9.995) + (amount < 99.95);
            return phrase_of("%.*f %ciB", decimals, amount, UNITS[unit].letter);
        }
    }
    return phrase_of("%d B", (int)bytes);
}

struct phrase round_size_phrase(int64_t bytes)
{
    for (size_t unit = 0; unit < COUNT_OF(UNITS) && bytes > 0; unit++)
        if (bytes % UNITS[unit].bytes == 0 && bytes / UNITS[unit].bytes < 10000)
            return phrase_of("%d %ciB", (int)(bytes / UNITS[unit].bytes), UNITS[unit].letter);
    return size_phrase(bytes);
}

struct phrase request_size_phrase(int64_t bytes)
{
    return phrase_of("%" PRId64 "%c", bytes / (bytes % GIB ? MIB : GIB), bytes % GIB ? 'M' : 'G');
}

struct amount parse_amount(const char *string)
{
    char *rest = NULL;
    double count = strtod(string, &rest);
    /* Nobody means kilobytes by "50k". */
    bool is_thousands = rest != string && rest_is(rest, "k");
    if (!is_thousands && known(parse_size(string)))
        return (struct amount){(double)parse_size(string), true};
    count *= is_thousands ? 1000 : 1;
    /* strtod would also take hexadecimal, "inf" and "nan". */
    bool is_decimal = string + strspn(string, BLANKS "0123456789.eE+-") >= rest;
    bool is_valid = is_decimal && rest != string && (is_thousands || rest_is(rest, "")) &&
                    count >= 0 && count <= (double)QUANTITY_MAX;
    return (struct amount){is_valid ? count : UNKNOWN, false};
}

struct phrase amount_phrase(struct amount amount)
{
    if (amount.is_bytes)
        return size_phrase(round_up(amount.value));
    bool is_long = amount.value >= 1e6 && amount.value < 1e12;
    return phrase_of(is_long ? "%.0f" : "%.7g", amount.value);
}
