/* peakmem-report --json: one object on one line. man/peakmem-report.1 defines it. */
#pragma once

#include "peakmem/merge/survey.h"

void survey_add_json(struct text *out, const struct survey *survey, int64_t skipped);
