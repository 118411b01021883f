/* Rows of cells, laid out for a terminal or a page. */
#pragma once

#include "peakmem/report/merge/comparison.h"

enum { TABLE_COLUMNS_MAX = 16 };

struct table_column {
    int id;
    const char *title;
    bool is_numeric;
};

struct table {
    struct table_column columns[TABLE_COLUMNS_MAX];
    size_t column_count;
    size_t row_count;
    struct phrase cut; /* which rows these are, where there are more; else empty */
    const void *rows;
    struct phrase (*cell)(const void *rows, size_t row, int id); /* safe for a terminal */
    bool (*is_bad)(const void *rows, size_t row);                /* may be NULL */
};

void table_add_column(struct table *table, int id, const char *title, bool is_numeric);

void table_add_text(struct text *out, const struct table *table);
void table_add_html(struct text *out, const struct table *table);

/* The table of runs. */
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

/* Groups, ranked by the memory that they reserved and left unused. */
struct table waste_table_of(const struct collection *collection, size_t most_rows);

/* One sentence on all the runs together, and one on how to read the table. */
void waste_add_total(struct text *out, const struct collection *collection);
extern const char WASTE_LEGEND[];

/* "338", "12.5" or "0.04", without the unit; "-" for UNKNOWN. */
struct phrase gib_hours_phrase(double gib_h);

/* What --baseline shows, in the text and on the page. */
struct table comparison_table_of(const struct comparison *comparison);

/* One sentence. */
struct phrase comparison_result(const struct comparison *comparison);
