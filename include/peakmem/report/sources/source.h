/* What each tool's output is to the readers: its columns, and how a row becomes a run. */
#pragma once

#include "peakmem/report/sources/job_log.h"
#include "peakmem/report/sources/sacct_job.h"

/* The label of a run that has neither a name nor an id. */
#define UNNAMED "unnamed"

/* Less than this is a job's shell and Slurm's own processes, before any work began. */
#define IDLE_JOB_BYTES (16 * MIB)

struct fault;
struct row;

/* Where runs and faults go, and what sources remember from row to row. */
struct import {
    void (*on_record)(void *state, const struct record *record);
    void (*on_fault)(void *state, int64_t line, const char *what);
    void *state;
    double now;       /* seconds since the epoch */
    const char *path; /* of the present file, or NULL */
    void (*on_waiting_array)(void *state, const char *array_job_id); /* may be NULL */

    struct record record; /* the run being made */
    int64_t runs;         /* delivered from the present file */
    int64_t waiting_jobs; /* in it that have not started */
    struct text refusal;  /* of its first table that has no memory column */
    int64_t refusal_line;

    struct job_log log;
    struct sacct_job sacct;
    bool sacct_has_job_rows;  /* a table of steps alone is read too */
    struct lookup seen_tasks; /* of Nextflow, which lists a task again on each resume */
};

/* A source is lines in a job's output if it has `take_line`, blocks of labelled lines if it has
 * `label_mark`, and otherwise a table. */
struct source {
    const char *name;   /* a record's `source` */
    const char *syntax; /* of its users' requests, or NULL if it does not tell */

    /* One short sentence each, or NULL. */
    const char *can_hide;
    const char *when_partial;
    const char *when_unknown;

    bool is_accounting; /* it tells of a whole job, so only one such source counts for each */
    bool is_sampled;    /* by a scheduler, which may count page cache */
    bool is_mean_of_nodes;

    /* Gets each line that is not blank, terminated, and returns whether it was the source's. */
    bool (*take_line)(struct import *import, const char *line);

    const char *label_mark; /* what stands between a label and its value */

    /* ROLES_MAX headings or labels by role, NULL where unused. A bar parts the spellings of one
     * name. */
    const char *const *columns;
    bool has_blanks_in_names; /* but none in its cells */

    /* Sets of ROLE()s. A header is this source's if it has a key column and one more that it
     * knows, or a sufficient one. A block begins at a key label, and counts if it has a sufficient
     * one. In free text a bar may be part of the cell. */
    uint64_t key_roles;
    uint64_t sufficient_roles;
    uint64_t free_text_roles;

    /* A row may come with a fault already, and then yields no run. */
    void (*take_row)(struct import *import, struct row *row);
    void (*finish)(struct import *import); /* after the last row or line; may be NULL */

    /* Without one of these columns a table is refused, with this remedy. */
    uint64_t memory_roles;
    const char *remedy;
};

/* From a list of X(ROLE, "its names"), makes each role a constant, and COLUMNS. */
#define DEFINE_ROLES(list)                                                                         \
    enum { list(ROLE_CONSTANT) };                                                                  \
    static const char *const COLUMNS[ROLES_MAX] = {list(ROLE_NAMES)}
#define ROLE_CONSTANT(role, names) role,
#define ROLE_NAMES(role, names) (names),

#define ROLE(role) ((uint64_t)1 << (role))
#define ALL_ROLES UINT64_MAX

extern const struct source OWN_REPORT, OWN_COMMANDS, SACCT, SEFF, SSTAT, QSTAT, QHIST, QACCT, LSF,
    PEAK_MEMUSAGE, GNU_TIME, SLURM_KILL, NEXTFLOW, SNAKEMAKE, PLAIN_TABLE;

/* From the most trusted, ending with NULL. */
extern const struct source *const SOURCES[];

/* NULL for peakmem's own measurements. */
const struct source *source_named(const char *name);
const char *source_name(const struct source *source);

/* The one thing to know about the source of an advised record's figure, as a static string. NULL
 * for peakmem's own, and where a missed peak would not matter. */
const char *source_caveat(const struct record *record);

/* Where two sources tell of one job, the lower rank is believed. */
int source_rank(const struct source *source);

/* Which of `roles` has this name, in either case; or UNKNOWN. */
int source_role_of(const struct source *source, uint64_t roles, const char *name, size_t length);

/* Makes the record unknown but for its source. */
struct record *import_begin(struct import *import, const struct source *source);

/* A copy, cut to a sane length, that lasts until the next run begins. NULL if empty. */
const char *import_keep(struct import *import, const char *string, size_t length);

/* Hands the run over. One without a name is called after its job. */
void import_deliver(struct import *import);

/* Counts the run being made as one that has not started. */
void import_count_waiting(struct import *import);

/* Says once for each file that a table has no memory column. */
void import_refuse(struct import *import, int64_t line, const char *remedy);

/* Names a fault by its column: by number too unless `column` is 0. */
void import_name_fault(struct import *import, const struct source *source, int64_t line, int column,
                       const struct fault *fault, const char *outcome);

static inline int64_t count_after(const char *text, const char *words)
{
    const char *at = text_after(text, words);
    return at ? take_integer(&at, INT32_MAX) : UNKNOWN;
}

/* One node's part of what the whole job has. Without a count of nodes, that is all of it. */
static inline int64_t per_node(int64_t total, int64_t nodes)
{
    return total > 0 && nodes > 1 ? divide_up(total, nodes) : total;
}
