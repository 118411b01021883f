/* One self-contained page: no script, no network, and users' text only as text. */
#pragma once

#include "peakmem/report/predict/prediction.h"

void html_add_page(struct text *out, struct collection *collection, bool shows_all);

/* The page under --predict, whose requests are the predicted ones alone. */
void html_add_predictions(struct text *out, struct collection *collection,
                          const struct query *query, bool shows_all);
