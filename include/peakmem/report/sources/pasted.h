/* What a line picks up on its way through a terminal, a web page or a mail. Pure. */
#pragma once

#include "peakmem/report/sources/split.h"

/* The line without a reply's > or colour codes, and with plain blanks for those that do not break.
 * Text between quotes stays as it is. The result may lie in `room`. */
struct line pasted_line_cleaned(const struct line *line, struct cell_store *room);
