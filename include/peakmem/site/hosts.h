/* Lists of hosts, as schedulers and mpiexec take them. Pure. `host` may be NULL. */
#pragma once

#include "peakmem/base/quantity.h"

/* Entries such as "node1:4" or "node1 slots=4", between commas or on lines. */
bool hosts_name_another(const char *list, const char *host);

/* In "NAME COUNT NAME COUNT ...", or with each pair at the start of a line. A list of one host is
 * taken to be of this one, whatever it is called there. UNKNOWN if the host is not in it. */
int64_t hosts_slots_on(const char *list, const char *host, bool pair_per_line);
