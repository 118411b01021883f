/* A table's row, or a block of labelled lines, reached by what each cell means to its source: its
 * role. A cell that cannot be read gives UNKNOWN, and the row keeps the first such fault. Pure. */
#pragma once

#include "peakmem/report/sources/cell.h"

enum { COLUMNS_MAX = 500, ROLES_MAX = 64 };

#define UNENDED "may be cut short, since the file ends within it"

struct fault {
    const char *why;  /* NULL for none */
    const char *text; /* NULL if the fault is not one cell's */
    int role;
};

struct row {
    /* Columns count from 1. Column 0 is empty, and stands for every role that is absent. */
    const char *cells[COLUMNS_MAX + 2];
    uint16_t column_of[ROLES_MAX];
    int64_t line;
    bool may_mark_thousands_with_points; /* as the spreadsheets do that save with semicolons */
    int unended_column;                  /* that the file ends within, or 0 */
    bool is_bare_usual; /* in that column, a size in whole digits and without a unit */
    bool follows_blank; /* an empty line comes before the table's first row */
    struct fault fault;
    struct fault date_fault; /* costs only the date */
};

static inline bool row_has(const struct row *row, int role)
{
    return row->column_of[role] != 0;
}

static inline const char *row_text(const struct row *row, int role)
{
    return row->cells[row->column_of[role]];
}

/* `role`, or `other` where that cell is empty or absent. */
static inline int row_either(const struct row *row, int role, int other)
{
    return *row_text(row, role) ? role : other;
}

/* NULL for an empty cell. */
static inline const char *row_string(const struct row *row, int role)
{
    return *row_text(row, role) ? row_text(row, role) : NULL;
}

/* NULL also for a word such as "-" or "NONE". */
static inline const char *row_name(const struct row *row, int role)
{
    return cell_is_missing(row_text(row, role)) ? NULL : row_text(row, role);
}

/* Keeps the fault, if `why` is one. Returns whether the cell was read. */
bool row_check(struct row *row, int role, const char *why);

double row_number(struct row *row, int role);
int64_t row_count(struct row *row, int role);
double row_duration(struct row *row, int role, double bare_s);
double row_moment(struct row *row, int role);

/* Tools print 0 for a size that they did not see, so that is UNKNOWN too. */
int64_t row_size(struct row *row, int role, int64_t bare_bytes);

/* The same for a part of the cell, such as the value in "mem=4G". */
int64_t row_size_in(struct row *row, int role, const char *part, size_t length);
