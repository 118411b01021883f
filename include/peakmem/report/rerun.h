/* The commands that run again an array's tasks that were killed for memory or time. */
#pragma once

#include "peakmem/report/merge/collection.h"

/* Sets the collection's rerun_lines, and the rerun fields of its groups. The commands name the
 * job's script if it is in the present folder, and then keep its form and throttle. */
void reruns_add(struct collection *all, bool shows_all);
