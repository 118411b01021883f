/* Reads from /proc/PID/maps which files the processes map. However many map one file, they hold no
 * more of it than its length, and that caps the ceiling without a page walk. A listing can run to
 * megabytes, so they are read within a budget. */
#pragma once

#include "peakmem/tree/scan.h"

/* Start one as {0}. */
struct mappings {
    struct mapped_data data;
    double spent_bytes; /* of listings; this drains at the budget's rate */
    double spent_at_s;
    double due_s; /* when a listing that was put off should be read, or 0 */
};

/* Lists again the processes whose mapped memory has grown, or that may have swapped one file for
 * another. Call it before those that are gone are dropped from the table. */
void mappings_update(struct mappings *mappings, struct scan *scan);
