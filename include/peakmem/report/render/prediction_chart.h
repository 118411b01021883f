/* The page's plots against input size, as inline SVG: the runs, the fit and its range. */
#pragma once

#include "peakmem/report/predict/prediction.h"

/* Memory, time and GPU memory, each under a heading, as far as the runs have three sizes. The
 * plots reach as far as the predictions, which they mark. */
void prediction_add_charts(struct text *out, const struct prediction *predictions, size_t count);

/* The same without any prediction. */
void prediction_add_group_charts(struct text *out, const struct group *group);
