/* The page's charts, as inline SVG. */
#pragma once

#include "peakmem/report/merge/collection.h"

/* Memory over time, a line for each node, against the limit. */
void chart_add_nodes(struct text *out, const struct job_run *run);

/* The heaviest nodes of two runs, on one scale. */
void chart_add_change(struct text *out, const struct job_run *before, const struct job_run *after);

/* A bar for the peak of each run, or of each rank of the run that decides. */
void chart_add_peaks(struct text *out, const struct group *group, bool of_ranks);
