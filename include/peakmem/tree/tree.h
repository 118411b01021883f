/* Finds and reads the tree's processes, at a cost that follows the tree and not the machine. */
#pragma once

#include "peakmem/tree/scan.h"

struct search {
    bool lists_children; /* the kernel has task/TID/children */
    bool trusts_hint;    /* that /proc/loadavg gives of the last pid */
    bool has_begun;
    bool has_run; /* some process has, since the last listing */
    int64_t last_pid;
    int64_t probe_from;
    int64_t unseen_births; /* pids given out that we did not find; the caller resets it */
    int ticks_left;
    double due_s;
    struct pid_list found;
    struct pid_list threads;
    struct pid_list machine; /* every process at the last listing, where that is the way */
};

void search_open(struct search *search, struct procfs *procfs);

/* `has_skipped` if some processes were not visited at this tick, and so may have forked unseen. */
void search_run(struct search *search, struct scan *scan, bool has_skipped);

/* Makes the next run look everywhere. */
void search_everywhere(struct search *search, struct scan *scan);

/* Start one as {0}. */
struct mappings {
    struct mapped_data data;
    double spent_bytes; /* of listings; this drains at the budget's rate */
    double spent_at_s;
    double due_s; /* when a listing that was put off should be read, or INFINITY */
};

/* Lists again the processes whose mapped memory has grown, or that may have swapped one file for
 * another. Frees the listings of those that are gone, so call it before they are dropped. */
void mappings_update(struct mappings *mappings, struct scan *scan);

struct tree {
    struct scan scan;
    struct search search;
    struct mappings mappings;
    struct proc_shares *shares; /* from a page walk, which the processes point into */
    bool has_new_walk;          /* no tick has carried it yet */

    double cpu_s;
    double rereads_due;
    size_t next_reread;
    size_t next_sleeper;

    int64_t orphan_faults; /* of all that the front has reaped since tree_open */
    int64_t front_faults_at_open;
    int64_t front_cpu_ns;
    double front_due_s;
};

void tree_open(struct tree *tree, struct procfs *procfs, const struct lineage *lineage);
void tree_close(struct tree *tree);

/* Walks the pages of the processes as last read. The next tick carries what was found. */
void tree_walk(struct tree *tree);

/* Finds new processes and rereads those that may have changed. The tick is without its cgroup
 * reading, and lasts until the next call. */
struct tick tree_read(struct tree *tree, double at_s);
