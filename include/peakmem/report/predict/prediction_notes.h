/* Why there is no prediction and what to run next, or what one rests on. Pure. */
#pragma once

#include "peakmem/report/predict/prediction.h"

/* For a record whose request, if it gets one, has been decided. `test` is the largest. */
void prediction_notes_add(const struct prediction *prediction, const struct record *test,
                          struct record *record);

/* Whether a script that takes only the request should be told of the note too. */
bool prediction_note_warns(const struct note *note);
