/* The table of runs. */
#pragma once

#include "peakmem/report/merge/collection.h"
#include "peakmem/report/render/table.h"

enum column {
    COLUMN_JOB,
    COLUMN_START,
    COLUMN_USER,
    COLUMN_NAME,
    COLUMN_RANKS,
    COLUMN_NODES,
    COLUMN_PEAK,
    COLUMN_ACCOUNTING,
    COLUMN_LIMIT,
    COLUMN_USED,
    COLUMN_ELAPSED,
    COLUMN_OUTCOME,
    COLUMN_COUNT
};

/* Its rows are pointers to runs, by start. Past `most_rows`, they are those that decide a request,
 * the failed, the heaviest and the latest. */
struct table run_table_of(struct collection *collection, size_t most_rows);

/* Safe for a terminal. "-" where there is nothing to say. */
struct phrase run_cell(const struct job_run *run, enum column column);
