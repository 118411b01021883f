/* Unsigned decimal numbers, as the kernel and people write them. */
#pragma once

#include "peakmem/base/quantity.h"

/* Reads digits after any spaces and moves past them. UNKNOWN for none, or past `largest`. */
int64_t take_integer(const char **cursor, int64_t largest);

/* The same for "2", "2.5" or ".5"; and for the digits after a decimal mark, which is at the cursor.
 */
double take_decimal(const char **cursor);
double take_fraction(const char **cursor);

/* A string that is one integer up to INT32_MAX, blanks aside. UNKNOWN otherwise or for NULL. */
int64_t parse_count(const char *string);

/* "20" or "20%". UNKNOWN otherwise. */
double parse_percent(const char *string);

/* Whether the rest of a string is `word`, in either case and blanks aside. */
bool rest_is(const char *rest, const char *word);
