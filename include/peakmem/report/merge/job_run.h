/* Entries added up: on a node, and as a run. */
#pragma once

#include "peakmem/advice/advise.h"
#include "peakmem/report/merge/entry.h"

/* The ranks or commands that shared a node, added up with shared pages once. Pure. */
enum { CURVE_CELLS = 256 };

struct node {
    const char *host;
    struct entry **entries;
    int64_t ranks;
    int64_t peak_bytes;
    int64_t ceiling_bytes;
    int64_t other_bytes;
    int64_t file_bytes;
    int64_t limit_bytes;
    int32_t cpus;
};

/* The node's total over time, aligned by the clock, in equal cells from `from` to `to`. */
struct curve {
    double from;
    double to;
    int64_t bytes[CURVE_CELLS];
};

/* Fills a blank curve from those of a run's entries that are on the node, since a job's node lists
 * only what ran at its peak. */
void node_curve(const struct node *node, struct entry *const *entries, size_t count,
                struct curve *curve);

/* Keeps only the entries that ran when all held the most between them. Reorders them. */
void node_narrow_to_peak(struct node *node);

/* Sets the figures of a node that has its entries. */
void node_add_up(struct node *node);

int64_t node_need(const struct node *node);

/* Fills in the node's figures as if one record had measured them. */
void node_report(const struct node *node, struct record *record);

/* One run: a single record, a launch's ranks on their nodes, or all the commands of a job. It needs
 * what its heaviest node needs. Pure. */
struct job_run {
    struct entry **entries; /* a launch's by rank, a job's by start */
    struct node *nodes;     /* heaviest first */
    const char *name;
    const struct entry *worst;
    struct job_run *job;            /* that a command of peakmem's own is part of, or NULL */
    const struct usage *usage;      /* of a job, which its record does not tell */
    const struct entry *accounting; /* what the scheduler says of a job that we measured, or NULL */
    double start;
    double elapsed_s;
    struct request request;
    /* Its part of what its job reserved and left unused, or UNKNOWN. */
    float reserved_gib_h;
    float unused_gib_h;

    int32_t entry_count;
    int32_t node_count;
    int32_t missing_ranks;
    int32_t command_count; /* 1, but for a job of several */

    /* These three repeat what its entries say, which a million runs keep too far apart. */
    uint8_t outcome;
    uint8_t killed_for;
    bool has_asked_limit : 1;

    bool is_job : 1;
    bool is_all_of_job : 1;    /* a job, or the only command of one, which has the job's request */
    bool exceeds_commands : 1; /* a job whose request none of its commands has */
    bool is_nested : 1;        /* all its memory is part of another run's */
    bool failed_unrelated : 1; /* it failed, and nothing points to memory or time */
    bool is_settled : 1;       /* it was killed, and the same work has succeeded since */
    bool decides_request : 1;  /* of its group */
    bool has_section : 1;      /* a job whose request a report gives as that of a whole job */
};

/* For the entries of one job, or those of none. Drops records that were given twice, marks those of
 * a peakmem that ran inside another, and orders them by source, so that each run's are adjacent, by
 * rank, and have the same `launch`. Returns how many are left. */
size_t launches_sort(struct arena *arena, struct entry **entries, size_t count);

#define RETURN_UNLESS_EQUAL(x, y)                                                                  \
    do {                                                                                           \
        if ((x) != (y))                                                                            \
            return ORDER_OF(x, y);                                                                 \
    } while (0)

/* For qsort: over pointers to entries, and over nodes. */
int entries_by_host(const void *a, const void *b);
int nodes_heaviest_first(const void *a, const void *b);

/* One command, from its ranks or its single entry. */
struct job_run *job_run_of(struct arena *arena, struct entry **entries, size_t count,
                           const struct policy *policy);

/* `commands` are in order of start. Those that are nested add nothing: NULL if all are. */
struct job_run *whole_job_of(struct arena *arena, struct job_run *const *commands, size_t count,
                             const struct entry *accounting, const struct policy *policy);

/* `record` is the run's own, from job_run_report. */
struct usage job_run_usage(const struct job_run *run, const struct record *record);

/* Sets the request of a run that has all else. */
void job_run_advise(struct job_run *run, const struct usage *usage, const struct policy *policy);

/* The run as one record, not yet advised on. */
void job_run_report(const struct job_run *run, struct record *record);

/* Adds the CPU time of its heaviest node, and for one command its place in its job. */
void job_run_report_detail(const struct job_run *run, struct record *record);

/* The ranks that it had, whether or not each left a record; 1 for a job of several commands. */
int64_t job_run_ranks(const struct job_run *run);

/* Also counts nodes that have no figure of their own, as in a scheduler's listing. */
int64_t job_run_nodes(const struct job_run *run);

/* Whether its figure is only a lower bound. */
static inline bool job_run_is_partial(const struct job_run *run)
{
    return run->request.basis >= BASIS_LOWER_BOUND;
}

static inline bool job_run_failed(const struct job_run *run)
{
    return run->outcome >= OUTCOME_LOST;
}

/* The limit on its heaviest node, if someone asked for it; else UNKNOWN. */
static inline int64_t job_run_asked_bytes(const struct job_run *run)
{
    return run->has_asked_limit ? run->nodes[0].limit_bytes : UNKNOWN;
}

struct rank_spread {
    const struct entry *smallest;
    const struct entry *largest;
    int64_t median_bytes;
};
struct rank_spread job_run_rank_spread(const struct job_run *run);

/* The lowest ranks of a launch that left no record. Returns how many. */
enum { MOST_MISSING_LISTED = 10000 };
size_t job_run_list_missing(const struct job_run *run, int64_t ranks[MOST_MISSING_LISTED]);
