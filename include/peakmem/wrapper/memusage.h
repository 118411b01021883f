/* The arguments and output of NCAR's peak_memusage, with the whole tree's figure and the true
 * status. */
#pragma once

#include "peakmem/env/environment.h"
#include "peakmem/record/record.h"

struct memusage_extras {
    int64_t task;
    int64_t own_rss_bytes;
    bool details;
};

/* By that tool's own list of variables, which takes a plain batch script for task 0. */
int64_t memusage_task(environment variables);

void memusage_add_opening(struct text *out, const struct record *record);
void memusage_add(struct text *out, const struct record *record,
                  const struct memusage_extras *extras);
