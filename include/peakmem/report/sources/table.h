/* The one table reader: finds a header, then tells rows from notes and hands them to the source. */
#pragma once

#include "peakmem/report/sources/source.h"
#include "peakmem/report/sources/split.h"

struct header {
    const struct source *source; /* NULL for none */
    char separator;              /* a blank for aligned columns */
    int columns;
    int named_columns; /* up to the last that has a name */
    int free_text_column;
    uint64_t roles;
    uint16_t column_of[ROLES_MAX];
};

/* Start one as {0}. */
struct table {
    struct header header;
    int64_t header_line;
    struct ruler ruler;
    int64_t rows;
    bool has_named_date_fault;

    struct text held_total; /* a row that is a total only if no other follows */
    int64_t held_line;
    struct row row;
    struct cell_store store;
};

/* Whether the line is some source's header. Uses the table only for room. */
bool table_find_header(struct table *table, struct line line, struct header *header);

void table_begin(struct table *table, const struct header *header, int64_t line_number);

/* Takes a line that is plainly a row of the present table, and only such a line. */
bool table_take_row(struct table *table, struct import *import, struct line *line,
                    int64_t line_number);

/* For a line that is nothing else: a row without figures, a damaged row, or a note. */
void table_take_other(struct table *table, struct import *import, struct line line,
                      int64_t line_number);

void table_finish(struct table *table, struct import *import);
