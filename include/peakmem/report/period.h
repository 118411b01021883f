/* The values of --since and --until. */
#pragma once

#include "peakmem/base/base.h"

/* "2026-12", "2026-12-26" or "2026-12-26 14:30" in local time, an RFC 3339 time, or an age such as
 * "30d". As an end, a month or a day is included whole. Seconds since the epoch, or UNKNOWN. */
double parse_period_bound(const char *string, bool is_end, double now);
