/* Lists of hosts, as schedulers and mpiexec take them. `host` may be NULL. */
#pragma once

#include "peakmem/env/environment.h"

struct host_counts {
    int64_t slots;
    int64_t here; /* the slots on this host */
    int64_t hosts;
};

/* Entries such as "node1", "node1:4" or "node1 slots=4", between commas or on lines, count as one
 * slot, and "node1 4" as four. With `are_pairs`, several of the last kind share a line. */
struct host_counts hosts_count(const char *list, const char *host, bool are_pairs);
struct host_counts hosts_count_file(const char *path, const char *host);

/* Where a name comes in a list of Slurm's such as "a[08-11,20],b7", from 0. Either may be NULL. */
int64_t hosts_position_of(const char *list, const char *name);

/* The count for the node at `position` in a list such as "72(x2),36", which may be NULL. An UNKNOWN
 * position will do where all nodes have the same. */
int64_t hosts_count_at(const char *list, int64_t position);
