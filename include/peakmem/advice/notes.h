/* Verdicts on a record, each one plain sentence with what to do. Pure. */
#pragma once

#include "peakmem/advice/request.h"

/* All but the one on how it ended. `offered` is what is printed for pasting, and may cover more
 * than the record. */
void notes_add(struct record *record, const struct advice *offered);
