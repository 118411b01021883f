/* Page walks: exact, but slow, and they stall the process that is walked. */
#pragma once

#include "peakmem/kernel/procfs.h"
#include "peakmem/measure/roster.h"

/* Splits what a walk found by kind, fitted to the member's last booked reading. Pure. */
void walk_apportion(struct member *member, const struct proc_shares *found);

/* Gives shares to each member that may be walked. Returns their mapped pages with those that
 * outsiders share divided up, or UNKNOWN where a member was left out. */
int64_t walk_members(struct procfs *procfs, struct roster *roster);
