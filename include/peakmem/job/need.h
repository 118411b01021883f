/* What one record's figures and ending say of the memory that it needed and was allowed. Pure. */
#pragma once

#include "peakmem/record/record.h"

/* The ceiling, and what the rest of the job holds under the same limit. */
int64_t need_of(const struct record *record);

/* The same without mapped files, which can be dropped and reread. */
int64_t nonfile_need_of(const struct record *record);

/* What the rest of the job holds counts against the job's limit, but not against a step's. */
int64_t others_under_limit(const struct record *record);

/* Whether the ceiling is far enough above the peak to be shown, and the same for the rest. */
bool has_wide_ceiling(const struct record *record);
bool has_notable_other(const struct record *record);

bool was_swapping(const struct record *record);

/* A login node's limit is not something that the user asked for. */
bool limit_was_asked_for(const struct record *record);

/* Whether the limit is Grid Engine's, which also counts memory that is only reserved. */
bool limit_is_virtual(const struct record *record);

/* Whether the run was in a step with a limit of its own, below the job's. */
bool has_own_limit(const struct record *record);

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
