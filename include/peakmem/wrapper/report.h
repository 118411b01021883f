/* The report that a person reads. */
#pragma once

#include "peakmem/advice/advise.h"

struct report_style {
    bool has_blocks; /* the locale is UTF-8 */
    bool detailed;
    struct request earlier; /* in an earlier report of this run */
    const struct offer *offer;
};

/* A rank of a parallel launch gets one line, unless `detailed`. */
void report_add(struct text *out, const struct record *record, struct report_style style);

/* The arguments and output of NCAR's peak_memusage, with the whole tree's figure and the true
 * status. */
void memusage_announce(const struct record *record);
void memusage_add(struct text *out, const struct record *record, bool has_details);
