/* The `job` and `request` lines of the wrapper's report. Pure. */
#pragma once

#include "peakmem/advice/advise.h"

/* `earlier` is what a report further up in the same log offered. */
void report_request_add(struct text *out, const struct record *record, const struct offer *offer,
                        const struct request *earlier);
