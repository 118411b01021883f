/* Commands whose work does not run as their descendants, and so cannot be measured from here. */
#pragma once

#include "peakmem/record/record.h"
#include "peakmem/site/environment.h"

/* The program through which the record's command sends its work away, or NULL. */
const char *outside_command(environment variables, const struct record *record);

/* The same for a process met inside the tree, by its name. Only launchers count here: a script
 * may well call ssh on the side. */
const char *outside_process(const char *name);
