#include "peakmem/base/amount.h"

#include <stdlib.h>
#include <string.h>

#include "peakmem/base/number.h"
#include "peakmem/base/size.h"
#include "peakmem/base/words.h"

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
