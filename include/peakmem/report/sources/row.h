/* From a line of another tool's output to the figures in it. */
#pragma once

#include "peakmem/base/base.h"

/* Numbers, sizes and times as other tools print them and spreadsheets save them. Pure.
 * Each parser returns NULL, or why the text cannot be read. */

/* Empty, or a word for a missing value, such as "-" or "NA". */
bool cell_is_missing(const char *text);

/* Whether sacct has cut the text to fit its column. */
bool cell_is_cut(const char *text);

/* Whether it begins as "1.234" does, which is over a thousand where commas mark decimals. */
bool cell_has_doubtful_point(const char *text);

/* "12", "1.5", "1,5", "1,234,567", "3.1E+08", "24%". "1,234" is ambiguous. */
const char *cell_number(const char *text, double *number);

/* "1.50T", "3145728kb", "1.5 GB": powers of 1024. A bare number counts `bare_bytes` each. */
const char *cell_size(const char *text, int64_t bare_bytes, int64_t *bytes);

/* "[D-]HH:MM:SS", "MM:SS.mmm", "4m 19s". A bare number counts `bare_s` each, unless that is 0. */
const char *cell_duration(const char *text, double bare_s, double *seconds);

/* "2026-12-26T17:05:00", a blank for the T, "Sat Dec 26 17:05:00 2026", or a count of seconds or
 * milliseconds since the epoch. Without a zone it is local time. */
const char *cell_moment(const char *text, double *epoch_s);

/* A table's row, or a block of labelled lines, reached by what each cell means to its source: its
 * role. A cell that cannot be read gives UNKNOWN, and the row keeps the first such fault. Pure. */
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

/* One line of a table into trimmed, terminated cells. Pure. */
enum { LINE_BYTES_MAX = 128 * 1024 };

struct line {
    const char *start;
    const char *end;  /* before the newline */
    const char *last; /* how far a quoted cell may run on into later lines */
};

static inline bool line_has(const struct line *line, const char *part)
{
    return memmem(line->start, (size_t)(line->end - line->start), part, strlen(part));
}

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

/* What a line picks up on its way through a terminal, a web page or a mail. Pure. */

/* The line without a reply's > or colour codes, and with plain blanks for those that do not break.
 * Text between quotes stays as it is. The result may lie in `room`. */
struct line pasted_line_cleaned(const struct line *line, struct cell_store *room);

/* Steps through a map written as JSON or in Python's notation, one level deep. Pure. */
struct slice {
    const char *start;
    size_t length;
};

struct pairs {
    const char *at;
    const char *end;
    struct slice key;   /* without its quotes */
    struct slice value; /* the same; a map or a list is left as it is written */
    bool is_whole;      /* the closing bracket was reached */
};

struct pairs pairs_in(const char *start, const char *end);
bool pairs_next(struct pairs *pairs);
