/* What --predict prints for a person. */
#pragma once

#include "peakmem/report/predict/prediction.h"

/* One group: its laws, then for each of its predictions what to expect and to request. Of a
 * job's steps, only the job gets lines to paste. */
void prediction_add_text(struct text *out, const struct prediction *predictions,
                         const struct query *query, const struct policy *options);

/* The heading and the laws alone. */
void prediction_add_laws(struct text *out, const struct prediction *prediction);

/* Takes out the notes that `said` holds already, and adds the rest to it. */
void notes_drop_repeated(struct record *record, struct arena *said);

struct phrase figure_phrase(enum figure figure, double value);
