/* The rows that say which of a script's commands needed the memory. */
#pragma once

#include "peakmem/base/text.h"
#include "peakmem/record/record.h"

enum { PART_ROWS = 5 };

/* Whether a reader would want it named beside the others: it is large, long, or failed. */
bool part_matters(const struct part *part, const struct part *heaviest, int64_t peak_bytes,
                  double elapsed_s);

/* For qsort over pointers to parts. */
int parts_heavier_first(const void *a, const void *b);

/* The `parts` rows, unless only one part matters, and the part that a stopped job was in. Returns
 * whether the rows account for the peak. */
bool layout_parts(struct text *out, const struct record *record, size_t most_rows);
