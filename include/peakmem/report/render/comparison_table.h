/* What --baseline shows, in the text and on the page. */
#pragma once

#include "peakmem/report/merge/comparison.h"

struct table comparison_table_of(const struct comparison *comparison);

void comparison_add_text(struct text *out, const struct comparison *comparison);

/* One sentence. */
struct phrase comparison_result(const struct comparison *comparison);
