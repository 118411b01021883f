/* Sorts records into runs: the ranks of one launch together, each other record by itself. */
#pragma once

#include "peakmem/report/merge/entry.h"

/* For the entries of one job, or those of none. Drops records that were given twice, marks those of
 * a peakmem that ran inside another, and orders them by source, so that each run's are adjacent and
 * have the same `launch`. Returns how many are left. */
size_t launches_sort(struct arena *arena, struct entry **entries, size_t count);

/* For qsort, over pointers to entries. */
int entries_by_rank(const void *a, const void *b);
int entries_by_host(const void *a, const void *b);
