/* One line on standard error, under the name that the program was started with. */
#pragma once

#include "peakmem/base/text.h"

void complain_as(const char *program);

/* Whatever the arguments hold, the line is escaped for a terminal and written at once. */
PRINTF_LIKE(1) void complain(const char *format, ...);
