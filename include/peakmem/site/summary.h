/* Makes a batch job's report, reading what other nodes have left in the site's folder. */
#pragma once

#include "peakmem/job/slots.h"
#include "peakmem/site/hooks.h"

/* A file system that has been silent for this long is taken to hang. */
#define SITE_PATIENCE_S 2.0

/* All signals must be blocked. Without `may_read`, the folder is left alone. */
void site_summary_add(struct text *out, const struct site *site, const struct record *script,
                      const struct job_view *view, bool may_read);
