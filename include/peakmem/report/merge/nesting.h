/* Finds the records of a peakmem that ran inside another whose record is there too. Pure. */
#pragma once

#include "peakmem/report/merge/entry.h"

/* Sets `is_nested`. */
void nesting_mark(struct entry *const *entries, size_t count);
