/* Runs one of a scheduler's programs, without a shell and for a limited time. */
#pragma once

#include "peakmem/base/base.h"

/* Where the program comes on PATH, from 0; or UNKNOWN. */
int program_place(const char *name);

/* Returns a descriptor for all that the program printed, or -1. `complaint` is replaced with what
 * it said on standard error, or with why it failed. Its locale is C, and no variable picks its
 * columns or its form of time. */
int program_run(const char *const *words, double longest_s, struct text *complaint);
