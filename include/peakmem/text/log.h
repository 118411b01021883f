/* The --log file: CSV, with units in the column names and unknown as an empty cell. */
#pragma once

#include "peakmem/measure/summary.h"

extern const char LOG_HEADER[];

void log_add_row(struct text *out, const struct row *row, double start_epoch_s, int64_t gpu_bytes);

/* The file's name, with %h %r %j %p and %% filled in from the record. */
void log_add_path(struct text *out, const char *pattern, const struct record *record);

/* The --live line, without a newline. Parts that do not fit in `columns` are left off. */
void live_add(struct text *out, const struct record *record, int64_t now_bytes, int64_t gpu_bytes,
              size_t columns);
