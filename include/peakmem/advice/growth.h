/* Memory that was still climbing when the run ended, or is climbing now. Pure. */
#pragma once

#include "peakmem/measure/summary.h"

/* In bytes a second, if memory has climbed steadily up to now; else UNKNOWN. */
int64_t growth_rate(const struct summary *summary);

/* How long until the record's growth takes it to its limit, or UNKNOWN. */
double growth_to_limit_s(const struct record *record);

/* Whether that comes before the job's time is up. */
bool growth_beats_time_limit(const struct record *record);

/* "20.0 MiB a second", or by the minute or hour where that reads better. */
struct phrase growth_phrase(int64_t bytes_per_s);
