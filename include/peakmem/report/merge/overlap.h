/* When entries that shared a node held the most between them. Pure. */
#pragma once

#include "peakmem/report/merge/entry.h"

/* Moves those that were running at that moment to the front, and returns their number. Entries
 * without a start may have run at any moment. */
size_t overlap_at_peak(struct entry **entries, size_t count);
