/* How large an input is: a number of bytes, or of anything else, such as rows or atoms. */
#pragma once

#include "peakmem/base/text.h"

struct amount {
    double value; /* UNKNOWN for none */
    bool is_bytes;
};

/* "2500000", "2.5e6", "50k" or, as bytes, "40G": from 0 up to QUANTITY_MAX. UNKNOWN otherwise. */
struct amount parse_amount(const char *string);

/* "8.40 MiB"; a count in full, or from ten million to three digits, as "2.5e+07". */
struct phrase amount_phrase(struct amount amount);
