/* One self-contained page: no script, no network, and users' text only as text. */
#pragma once

#include "peakmem/merge/survey.h"

void html_add_page(struct text *out, struct survey *survey, bool shows_all);
