/* Why there is no prediction, or how far one can be trusted, and what to run next. Pure. */
#pragma once

#include "peakmem/report/predict/prediction.h"

/* For a record whose request, if it gets one, has been decided. */
void prediction_notes_add(const struct prediction *prediction, struct record *record);

/* Whether a script that takes only the request should be told of the note too. */
bool prediction_note_warns(const struct note *note);
