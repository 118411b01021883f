/* --csv: a row for each run, which history/plain_table.h reads back. */
#pragma once

#include "peakmem/report/merge/collection.h"
#include "peakmem/report/render/sink.h"

/* A file gets the text as it is. A terminal gets its control characters escaped. */
void csv_write_runs(struct sink *sink, const struct collection *collection, bool is_for_terminal);
