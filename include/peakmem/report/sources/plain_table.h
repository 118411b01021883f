/* A table whose header has the record's own field names: what --csv writes, or a person types. */
#pragma once

#include "peakmem/record/fields.h"

/* The fields that such a table can hold, in the order of --csv. NULL past the last. */
const struct field *plain_table_field(size_t column);

/* A spreadsheet takes text that begins with one of these for a formula, even after blanks, unless
 * an apostrophe comes first. So that it can be taken off again, an apostrophe gets one too. */
#define FORMULA_OPENINGS "=+-@' \t\r\n"
