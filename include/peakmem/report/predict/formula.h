/* A group's request as a formula of its input, for a workflow manager to work out. Pure. */
#pragma once

#include "peakmem/report/merge/group.h"

/* base_bytes + bytes_per_input_byte x all of a run's input files. It has the margin in it, and
 * covers every run. */
struct memory_formula {
    int64_t base_bytes;
    double bytes_per_input_byte;
    int64_t largest_input_bytes; /* of the runs that it rests on */
};

/* False unless sizes are bytes, are far enough apart, and memory clearly follows them. */
bool memory_formula_of(const struct group *group, const struct policy *policy,
                       struct memory_formula *formula);
