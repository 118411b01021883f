/* Runs that are written with a label on each value: a block of lines from seff, qstat -f or qacct,
 * or a Snakemake benchmark on one line of JSON. Each is gathered into a row for its source. */
#pragma once

#include "peakmem/report/sources/source.h"
#include "peakmem/report/sources/split.h"

/* Start one as {0}. */
struct block {
    bool is_open;
    const struct source *source; /* NULL until a second line tells */
    struct text values[ROLES_MAX];
    int64_t lines[ROLES_MAX]; /* 0 for a role that is absent */
    int wrapped_role;         /* the value that a wrapped line would continue, or UNKNOWN */
    int unended_role;         /* the value that the file ends within, or UNKNOWN */
    size_t indent;            /* of the last label */
    struct text unescaped;
    struct row row;
};

/* In the columns of a source that is read in blocks, the job's id comes first. */
enum { BLOCK_JOB_ID };

bool block_is_json_benchmark(const struct line *line);

/* Returns whether the line begins a block or has one of its labels. */
bool block_take_line(struct block *block, struct import *import, const struct line *line,
                     int64_t line_number);
void block_take_json_benchmark(struct block *block, struct import *import, const struct line *line,
                               int64_t line_number);

void block_finish(struct block *block, struct import *import);
void block_free(struct block *block);
