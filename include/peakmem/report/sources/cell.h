/* Numbers, sizes and times as other tools print them and spreadsheets save them. Pure.
 * Each parser returns NULL, or why the text cannot be read. */
#pragma once

#include "peakmem/base/base.h"

/* Empty, or a word for a missing value, such as "-" or "NA". */
bool cell_is_missing(const char *text);

/* Whether sacct has cut the text to fit its column. */
bool cell_is_cut(const char *text);

/* Whether it begins as "1.234" does, which is over a thousand where commas mark decimals. */
bool cell_has_doubtful_point(const char *text);

/* "12", "1.5", "1,5", "1,234,567", "3.1E+08", "24%". "1,234" is ambiguous. */
const char *cell_number(const char *text, double *number);

/* "1.50T", "3145728kb", "1.5 GB": powers of 1024. A bare number counts `bare_bytes` each. */
const char *cell_size(const char *text, int64_t bare_bytes, int64_t *bytes);

/* "[D-]HH:MM:SS", "MM:SS.mmm", "4m 19s". A bare number counts `bare_s` each, unless that is 0. */
const char *cell_duration(const char *text, double bare_s, double *seconds);

/* "2026-12-26T17:05:00", a blank for the T, "Sat Dec 26 17:05:00 2026", or a count of seconds or
 * milliseconds since the epoch. Without a zone it is local time. */
const char *cell_moment(const char *text, double *epoch_s);
