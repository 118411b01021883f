/* Reads one member's counters. */
#pragma once

#include "peakmem/kernel/procfs.h"
#include "peakmem/measure/roster.h"

enum sample_result {
    SAMPLE_SAME,
    SAMPLE_WORKED, /* the same, but it has been in the kernel, and so may have written to tmpfs */
    SAMPLE_CHANGED,
};

/* Renews the member's `now`, or marks it gone. Unless `thorough`, the dearer file is read only
 * when the cheaper shows a change. `unsplit` is set where shared memory passes for files. */
enum sample_result sample_member(struct procfs *procfs, const struct roster *roster,
                                 struct member *member, bool thorough, bool *unsplit);
