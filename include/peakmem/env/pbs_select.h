/* What a PBS job gave to "-l select=", which no variable holds. */
#pragma once

#include "peakmem/env/environment.h"
#include "peakmem/record/record.h"

/* Adds it to `select` from a script's directives, if they have it. Pure. */
void pbs_select_in(const char *script, struct text *select);

/* Fills the record's from the job's script, which is the last argument of one of our ancestors. */
void pbs_select_find(environment variables, struct record *record);
