/* Finds and reads the tree's processes, at a cost that follows the tree and not the machine. */
#pragma once

#include "peakmem/tree/mappings.h"
#include "peakmem/tree/search.h"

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
