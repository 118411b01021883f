/* The readers of other tools' output. */
#pragma once

#include "peakmem/record/reader.h"
#include "peakmem/report/sources/row.h"
#include "peakmem/report/sources/source.h"

/* Runs that are written with a label on each value: a block of lines from seff, qstat -f or qacct,
 * or a Snakemake benchmark on one line of JSON. Each is gathered into a row for its source. */

/* Start one as {0}. */
struct block {
    bool is_open;
    const struct source *source; /* NULL until a second line tells */
    struct text values[ROLES_MAX];
    int64_t lines[ROLES_MAX]; /* 0 for a role that is absent */
    int wrapped_role;         /* the value that a wrapped line would continue, or UNKNOWN */
    int unended_role;         /* the value that the file ends within, or UNKNOWN */
    size_t indent;            /* of the last label */
    struct row row;
};

/* In the columns of a source that is read in blocks, the job's id comes first. */
enum { BLOCK_JOB_ID };

/* Returns whether the line begins a block or has one of its labels. */
bool block_take_line(struct block *block, struct import *import, const struct line *line,
                     int64_t line_number);
void block_take_json_benchmark(struct block *block, struct import *import, const struct line *line,
                               int64_t line_number);

void block_finish(struct block *block, struct import *import);
void block_free(struct block *block);

/* The one table reader: finds a header, then tells rows from notes and hands them to the source. */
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
struct table_reader {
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
bool table_find_header(struct table_reader *table, struct line line, struct header *header);

void table_begin(struct table_reader *table, const struct header *header, int64_t line_number);

/* Takes a line that is plainly a row of the present table, and only such a line. */
bool table_take_row(struct table_reader *table, struct import *import, struct line *line,
                    int64_t line_number);

/* For a line that is nothing else: a row without figures, a damaged row, or a note. */
void table_take_other(struct table_reader *table, struct import *import, struct line line,
                      int64_t line_number);

void table_finish(struct table_reader *table, struct import *import);

/* Reads a file of records, of what other tools wrote about past runs, or of both. Each kind is
 * recognised by content. man/peakmem-history.7 describes the formats. */

/* Start one as {0} with the first members of `import` set. It can read many files. */
struct history {
    struct import import;
    struct reader reader;
    struct table_reader table;
    struct block block;
    struct cell_store cleaned_line;
    struct cell_store log_line;
    struct text heading_path;

    /* Of the present file. */
    bool has_history;
    bool has_notes;
    int64_t records;
    int64_t damaged_records;
    size_t notes_bytes; /* since the last line that was history */
};

/* Returns 0 or a negative errno. With `records_only`, all else is damage. */
int history_read(struct history *history, int fd, bool records_only);

void history_free(struct history *history);
