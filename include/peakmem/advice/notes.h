/* Verdicts on a record, each one plain sentence with what to do. Pure. */
#pragma once

#include "peakmem/record/record.h"

/* For a record whose request, if it gets one, has been decided. */
void notes_add(struct record *record);
