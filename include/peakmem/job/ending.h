/* What the way that a run ended says about its memory. Pure. */
#pragma once

#include "peakmem/record/record.h"

/* Also where a shell reported the death as exit code 128 + N. */
bool died_of(const struct record *record, int signal_number);

/* Whether what cannot be dropped came close to the limit. False without a limit. */
bool is_near_limit(const struct record *record);

/* Killed for memory: for certain, or near the limit in the way that a limit kills. */
bool ran_out_of_memory(const struct record *record);

/* Failed, with nothing that points to memory or time. Such a run says only what it was seen to
 * hold, and nothing about the limit. */
bool failed_far_from_limit(const struct record *record);

/* Whether the job's time was up, and the run was killed or told to stop. */
bool met_time_limit(const struct record *record, bool was_told_to_stop);
