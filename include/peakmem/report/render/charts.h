/* The page's charts, as inline SVG. */
#pragma once

#include "peakmem/report/predict/prediction.h"

/* Memory over time, a line for each node, against the limit. */
void chart_add_nodes(struct text *out, const struct job_run *run);

/* The heaviest nodes of two runs, on one scale. */
void chart_add_change(struct text *out, const struct job_run *before, const struct job_run *after);

/* A bar for the peak of each run, or of each rank of the run that decides. */
void chart_add_peaks(struct text *out, const struct group *group, bool of_ranks);

/* The page's plots against input size, as inline SVG: the runs, the fit and its range. */

/* Memory, time and GPU memory, each under a heading, as far as the runs have three sizes. The
 * plots reach as far as the predictions, which they mark. */
void prediction_add_charts(struct text *out, const struct prediction *predictions, size_t count);

/* The same without any prediction. */
void prediction_add_group_charts(struct text *out, const struct group *group);
