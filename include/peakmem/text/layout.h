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
