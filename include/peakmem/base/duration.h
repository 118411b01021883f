/* Durations and moments, to and from text. */
#pragma once

#include "peakmem/base/quantity.h"
#include "peakmem/base/text.h"

/* Moves past a unit such as "ms", "min" or "days", and returns its seconds; else UNKNOWN. */
double take_time_unit(const char **cursor);

/* "0.5", "10s", "250ms", "5m", "1h". UNKNOWN otherwise. */
double parse_seconds(const char *string);

/* "0:54", or from one hour "1:02:03". */
struct phrase clock_phrase(double seconds);

/* As GNU time shows elapsed time: "1:05.97", or from one hour "1:02:03". */
struct phrase elapsed_phrase(double seconds);

/* Seconds cut, not rounded, to hundredths. */
struct phrase hundredths_phrase(double seconds);

/* RFC 3339 in UTC, to the microsecond. */
struct phrase timestamp_phrase(double epoch_s);

/* RFC 3339 with any offset. UNKNOWN otherwise. */
double parse_timestamp(const char *string);
