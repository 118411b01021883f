/* One line at the foot of a terminal. The rest scrolls above it, so the two never mix. */
#pragma once

#include "peakmem/base/base.h"

/* Whether standard error is a terminal that can show one. */
bool status_line_is_possible(void);

size_t status_line_columns(void);

/* Does nothing while we are in the background. */
void status_line_draw(const char *content);
void status_line_remove(void);
