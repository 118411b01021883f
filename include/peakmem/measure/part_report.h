/* From what was seen of a script's parts to the record's. Pure. */
#pragma once

#include "peakmem/measure/parts.h"

/* Takes in how one of the part's runs ended, as wait gives it. */
void part_note_exit(struct parts *parts, size_t part, int wait_status, double lasted_s);

/* For a record that has its outcome and its peak, from `estimate`. It then points into `parts`. */
void parts_report(const struct parts *parts, const struct estimate *estimate,
                  struct record *record);
