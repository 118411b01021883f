#pragma once

#include "peakmem/base/quantity.h"
#include "peakmem/base/text.h"

/* "2500M", "2.5g", "4GB", "4 GiB": all powers of 1024. UNKNOWN for 0, a bare number (every
 * scheduler reads one differently) and anything else. */
int64_t parse_size(const char *string);

/* Three significant digits, "1.90 GiB"; "unknown" for UNKNOWN. */
struct phrase size_phrase(int64_t bytes);

/* The same without trailing zeros, for a size that someone chose: "16 GiB". */
struct phrase round_size_phrase(int64_t bytes);

/* As a request is written: "2G", "2500M". */
struct phrase request_size_phrase(int64_t bytes);

/* How large an input is: a number of bytes, or of anything else, such as rows or atoms. */
struct amount {
    double value; /* UNKNOWN for none */
    bool is_bytes;
};

/* "2500000", "2.5e6", "50k" or, as bytes, "40G": from 0 up to QUANTITY_MAX. UNKNOWN otherwise. */
struct amount parse_amount(const char *string);

/* "8.40 MiB"; a count in full, or from ten million to three digits, as "2.5e+07". */
struct phrase amount_phrase(struct amount amount);
