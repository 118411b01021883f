/* The note on how a run or its job ended, where it did not simply succeed. Pure. */
#pragma once

#include "peakmem/advice/request.h"

/* `offered` may cover more than the record. */
void ending_notes_add(struct record *record, const struct advice *offered);
