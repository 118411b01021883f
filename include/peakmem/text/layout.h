/* The look that both programs' reports share: a label, then text, within 80 columns. */
#pragma once

#include "peakmem/advice/syntax.h"

/* Starts a line; "" continues under the label above. */
void layout_label(struct text *out, const char *label);

/* A whole entry, wrapped at spaces. */
PRINTF_LIKE(3) void layout_entry(struct text *out, const char *label, const char *format, ...);

/* The record's command with its label, safe for a terminal. */
void layout_command(struct text *out, const struct record *record, size_t columns);

/* The `job` line, if the rest of the job held enough to matter. */
void layout_rest_of_job(struct text *out, const struct record *record);

/* The `request` lines, if there are any to paste. `time_remark` says what the time covers. */
void layout_request(struct text *out, const struct record *record, const struct advice *advice,
                    const char *time_remark);

/* Its line for the time alone, under the label above. */
void layout_time_request(struct text *out, const struct record *record,
                         const struct advice *advice);

void layout_notes(struct text *out, const struct record *record);

/* "exit 0", "killed by SIGTERM", "killed for memory" and so on. */
struct phrase outcome_phrase(const struct record *record);

/* "TERM", or the number. */
struct phrase signal_name(int64_t signal_number);

/* A whole percentage, but never "0%" for something. */
struct phrase percent_phrase(int64_t part, int64_t whole);

/* The rows that say which of a script's commands needed the memory. */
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
