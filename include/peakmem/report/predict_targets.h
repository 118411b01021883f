/* What --predict is given: a number, a size, a multiple, or files and folders. */
#pragma once

#include "peakmem/report/predict/prediction.h"

/* False after saying what is wrong. The query points into `text`. */
bool query_add_target(struct query *query, const char *text);
