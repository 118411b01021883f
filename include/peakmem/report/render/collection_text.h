/* What peakmem-report prints for a person. */
#pragma once

#include "peakmem/report/merge/collection.h"

/* Unless `shows_all`, long lists are cut to what stands out. */
void collection_add_text(struct text *out, struct collection *collection, bool shows_all);
