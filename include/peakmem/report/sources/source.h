/* What each tool's output is to the readers: its columns, and how a row becomes a run. */
#pragma once

#include "peakmem/base/arena.h"
#include "peakmem/record/record.h"
#include "peakmem/report/sources/sacct_job.h"

/* The label of a run that has neither a name nor an id. */
#define UNNAMED "unnamed"

struct fault;
struct row;

/* Where runs and faults go, and what sources remember from row to row. */
struct import {
    void (*on_record)(void *state, const struct record *record);
    void (*on_fault)(void *state, int64_t line, const char *what);
    void *state;
    double now;       /* seconds since the epoch */
    const char *path; /* of the present file, or NULL */

    struct record record; /* the run being made */
    struct record blank;
    struct sacct_job sacct;
    bool sacct_has_job_rows;       /* a table of steps alone is read too */
    struct text sacct_refused_ids; /* of the jobs in a table that has no memory column */
    struct arena seen_tasks;       /* of Nextflow, which lists a task again on each resume */
};

struct source {
    const char *name;     /* a record's `source` */
    const char *syntax;   /* of its users' requests, or NULL if it does not tell */
    const char *can_hide; /* one short sentence */
    bool is_accounting;   /* a scheduler's account of a whole job, which may count page cache */
    bool is_mean_of_nodes;

    /* By role. A bar parts the spellings of one name. */
    const char *const *columns;
    int role_count;

    /* Sets of ROLE()s. A header is this source's if it has a key column and one more that it
     * knows, or a sufficient one. In free text a bar may be part of the cell. */
    uint64_t key_roles;
    uint64_t sufficient_roles;
    uint64_t free_text_roles;

    /* A row may come with a fault already, and then yields no run. */
    void (*take_row)(struct import *import, struct row *row);
    void (*finish)(struct import *import); /* after a table's last row; may be NULL */

    /* Without one of these columns a table is refused, with this remedy. */
    uint64_t memory_roles;
    const char *remedy;
};

#define ROLE(role) ((uint64_t)1 << (role))

extern const struct source SACCT, SEFF, QSTAT, NEXTFLOW, SNAKEMAKE, PLAIN_TABLE;

/* From the most trusted, ending with NULL. */
extern const struct source *const SOURCES[];

/* NULL for peakmem's own measurements. */
const struct source *source_named(const char *name);
const char *source_name(const struct source *source);

/* Where two sources tell of one job, the lower rank is believed. */
int source_rank(const struct source *source);

/* The role of a column's name, in either case, or UNKNOWN. */
int source_role_of(const struct source *source, const char *name, size_t length);
int source_role_among(const struct source *source, uint64_t roles, const char *name, size_t length);

/* Makes the record unknown but for its source. */
struct record *import_begin(struct import *import, const struct source *source);

/* A copy, cut to a sane length, that lasts until the next run is begun. NULL for an empty string.
 */
const char *import_keep(struct import *import, const char *string, size_t length);

/* Hands the run over. One without a name is called after its job. */
void import_deliver(struct import *import);

/* Names the row's fault, if it has one, by its column: by number too unless `column` is 0. */
void import_name_fault(struct import *import, const struct source *source, int64_t line, int column,
                       const struct fault *fault, const char *outcome);

/* One node's part of what the whole job has. Without a count of nodes, that is all of it. */
static inline int64_t per_node(int64_t total, int64_t nodes)
{
    return total > 0 && nodes > 1 ? divide_up(total, nodes) : total;
}

static inline int64_t positive_or_unknown(int64_t quantity)
{
    return quantity > 0 ? quantity : UNKNOWN;
}
