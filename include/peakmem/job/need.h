/* What one record's figures say of the memory that it needed and was allowed. Pure. */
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
