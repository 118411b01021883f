/* The arguments and output of NCAR's peak_memusage, with the whole tree's figure and the true
 * status. */
#pragma once

#include "peakmem/record/record.h"

void memusage_add_opening(struct text *out, const struct record *record);
void memusage_add(struct text *out, const struct record *record, bool has_details);
