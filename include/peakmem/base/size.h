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
