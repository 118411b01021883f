/* Rows of cells, laid out for a terminal or a page. */
#pragma once

#include "peakmem/base/base.h"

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
