/* The rows that say which of a script's commands needed the memory. */
#pragma once

#include "peakmem/record/record.h"

enum { PART_ROWS = 5, PART_TOOL_COLUMNS = 24 };

/* Fills `sorted` with those that are large, long or failed, and then with the others; each kind
 * heaviest first. Returns the number of the first kind. */
size_t parts_that_matter(const struct part *parts, size_t count, double elapsed_s,
                         const struct part **sorted);

/* "200 x align.py", safe for a terminal. */
struct phrase part_name_phrase(const struct part *part);
struct phrase part_time_phrase(double seconds);

/* The `parts` rows, unless only one part matters, and the next function's line. With PARTS_MAX
 * rows, all are shown. Returns whether the rows account for the peak. */
bool layout_parts(struct text *out, const struct record *record, size_t most_rows);

/* The part that the job was stopped in, if any. */
void layout_stopped_part(struct text *out, const struct record *record);
