/* Lists of hosts, as schedulers and mpiexec take them. Pure. `host` may be NULL. */
#pragma once

#include "peakmem/base/quantity.h"

/* Entries such as "node1:4" or "node1 slots=4", between commas or on lines. */
bool hosts_name_another(const char *list, const char *host);

/* In "NAME COUNT NAME COUNT ...", or with each pair at the start of a line. A list of one host is
 * taken to be of this one, whatever it is called there. UNKNOWN if the host is not in it. */
int64_t hosts_slots_on(const char *list, const char *host, bool pair_per_line);

/* How many entries there are, a line each as in PBS_NODEFILE; how many of them are this host; and
 * how many different hosts they name. */
struct host_counts {
    int64_t entries;
    int64_t here;
    int64_t hosts;
};
struct host_counts hosts_count_lines(const char *lines, const char *host);

/* Where a name comes in one of Slurm's lists, such as "a[08-11,20],b7", from 0. Either may be NULL.
 */
int64_t hosts_position_of(const char *list, const char *name);

/* The count for the node at `position` in a list such as "72(x2),36", which may be NULL. An UNKNOWN
 * position will do where all nodes have the same. */
int64_t hosts_count_at(const char *list, int64_t position);
