/* Groups, ranked by the memory that they reserved and left unused. */
#pragma once

#include "peakmem/report/merge/collection.h"
#include "peakmem/report/render/table.h"

struct table waste_table_of(const struct collection *collection, size_t most_rows);

/* One sentence on all the runs together, and one on how to read the table. */
void waste_add_total(struct text *out, const struct collection *collection);
extern const char WASTE_LEGEND[];

/* "338", "12.5" or "0.04", without the unit; "-" for UNKNOWN. */
struct phrase gib_hours_phrase(double gib_h);
