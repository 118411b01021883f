/* Whether a script would reserve much less as several jobs. Pure. */
#pragma once

#include "peakmem/advice/request.h"

/* For a record whose request is measured. */
void split_job_add_note(struct record *record, const struct advice *offered);
