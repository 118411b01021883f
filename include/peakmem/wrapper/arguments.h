/* From the command line to a plan, under each of the three names. */
#pragma once

#include "peakmem/watch/plan.h"

enum { ARGUMENTS_GO_AHEAD = -1 };

/* Returns ARGUMENTS_GO_AHEAD, or the status to exit with after a mistake, --help or -V. */
int arguments_parse(int argc, char **argv, struct plan *plan);
int arguments_parse_memusage(int argc, char **argv, struct plan *plan);
