/* What qstat and qhist have in common. Pure. */
#pragma once

#include "peakmem/report/sources/row.h"
#include "peakmem/report/sources/source.h"

/* From "7.server" or "7[2].server". False for "7[]", which stands for a whole array. */
bool pbs_set_id(struct import *import, const char *id);

/* From an exit status of PBS or Torque, for a finished job whose use and limits are set. */
void pbs_set_outcome(struct row *row, int role, struct record *record);
