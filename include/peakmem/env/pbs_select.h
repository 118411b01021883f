/* What a PBS job gave to "-l select=", which no variable holds. */
#pragma once

#include "peakmem/base/text.h"

/* Adds it to `select` from a script's directives, if they have it. Pure. */
void pbs_select_in(const char *script, struct text *select);

/* The same from the job's script, which is the last argument of one of our ancestors. */
void pbs_select_find(struct text *select);
