/* A text with its edits made, and the same as a diff. Pure. */
#pragma once

#include "peakmem/report/script/edit.h"

void edits_apply(struct text *out, struct span text, const struct edit *edits, size_t count);

/* A unified diff without context. For a terminal it is escaped; otherwise `patch` takes it. */
void diff_add(struct text *out, const char *path, struct span text, const struct edits *edits,
              bool for_terminal);
