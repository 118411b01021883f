/* The ranks or commands that shared a node, added up with shared pages once. Pure. */
#pragma once

#include "peakmem/report/merge/entry.h"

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
