/* One line at the foot of a terminal. The rest scrolls above it, so the two never mix. */
#pragma once

#include "peakmem/base/base.h"

/* Start one as {0}. */
struct status_line {
    unsigned rows; /* the height for which the last row is reserved; 0 while it is not */
};

/* Whether standard error is a terminal that can show one. */
bool status_line_is_possible(void);

size_t status_line_columns(void);

/* Does nothing while we are in the background. */
void status_line_draw(struct status_line *line, const char *content);
void status_line_remove(struct status_line *line);
