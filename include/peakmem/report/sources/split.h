/* One line of a table into trimmed, terminated cells. Pure. */
#pragma once

#include "peakmem/report/sources/row.h"

enum { LINE_BYTES_MAX = 128 * 1024 };

struct line {
    const char *start;
    const char *end;  /* before the newline */
    const char *last; /* how far a quoted cell may run on into later lines */
};

/* Where a line of dashes puts the columns. */
struct ruler {
    int count;
    struct {
        size_t from;
        size_t to;
    } spans[COLUMNS_MAX];
};

/* The cells' text. */
struct cell_store {
    char bytes[LINE_BYTES_MAX + COLUMNS_MAX + 2];
};

/* Each of these fills the row's cells from column 1 and returns their number, which stops at one
 * more than COLUMNS_MAX. */

/* Cells may be quoted as in CSV, and `line->end` moves on if one holds a newline. */
int split_at(struct line *line, char separator, struct cell_store *store, struct row *row);

/* Cells that are parted by a tab or by at least `least_blanks`. */
int split_at_blanks(const struct line *line, size_t least_blanks, struct cell_store *store,
                    struct row *row);

/* 0 if the line has text between the columns. */
int split_by_ruler(const struct line *line, const struct ruler *ruler, struct cell_store *store,
                   struct row *row);

/* Whether the line is runs of dashes with blanks between. */
bool split_find_ruler(const struct line *line, struct ruler *ruler);
