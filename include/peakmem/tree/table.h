/* The tree's processes in the order they were found, so parents before children, indexed by pid. */
#pragma once

#include "peakmem/measure/tick.h"

struct tracked {
    struct process process; /* what the estimator is told */
    pid_t pid;
    pid_t thread;          /* whose files show the address space */
    uint32_t next_in_hash; /* a position in the table plus 1, or 0 */

    /* What tells cheaply whether it needs reading. */
    struct proc_stat stat;
    int64_t cpu_ns;
    double ran_s;

    struct extents extents;     /* of the data files that it maps */
    int64_t least_mapped_bytes; /* since they were listed */
    int64_t listed_faults;
    double recheck_s; /* when faults alone may have them listed again */

    int64_t no_runtime_bytes; /* its RSS when its maps last showed no Java, Node.js or .NET */
    bool is_runtime;

    int64_t named_image; /* whose command line was last read, if `is_named` */
    bool is_named;
    bool is_part_head; /* it is the first process of its part_run */

    bool is_gone;
    bool is_read;
    bool is_hidden;
    bool may_have_forked;
    bool may_be_stranger; /* an orphan that may descend from the caller's other children */
};

/* Start one as {0}. */
struct table {
    struct tracked *list;
    const struct process **processes; /* the same list, as a tick takes it */
    uint32_t *first_in_hash;          /* by pid modulo the capacity, which is a power of 2 */
    size_t count;
    size_t capacity;
    int64_t last_id;
};

/* May move the others. NULL when memory runs out. */
struct tracked *table_add(struct table *table, pid_t pid);

/* NULL also for one that is gone. */
struct tracked *table_find(const struct table *table, pid_t pid);

void table_drop_gone(struct table *table);
void table_free(struct table *table);

static inline bool tracked_is_alive(const struct tracked *tracked)
{
    const struct counters *counters = &tracked->process.counters;
    return !tracked->is_gone && (counters->has_memory || counters->is_alias || tracked->is_hidden);
}
