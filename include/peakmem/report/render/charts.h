/* The page's charts, as inline SVG. */
#pragma once

#include "peakmem/report/merge/collection.h"

/* Memory over time, a line for each node, against the limit. */
void chart_add_nodes(struct text *out, const struct job_run *run);

/* The heaviest nodes of two runs, on one scale. */
void chart_add_change(struct text *out, const struct job_run *before, const struct job_run *after);

/* A bar for each rank's peak, and for each run's. */
void chart_add_ranks(struct text *out, const struct job_run *run);
void chart_add_runs(struct text *out, const struct group *group);
