/* The output of NCAR's peak_memusage, with the whole tree's figure and the true status. */
#pragma once

#include "peakmem/record/record.h"

struct memusage_extras {
    int64_t task;
    int64_t own_rss_bytes;
    bool details;
};

void memusage_add_opening(struct text *out, const struct record *record);
void memusage_add(struct text *out, const struct record *record,
                  const struct memusage_extras *extras);
