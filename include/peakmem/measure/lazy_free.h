/* Takes the pages that were given back with MADV_FREE out of the estimate. They stay in RSS until
 * the kernel wants them, but need no room under a limit. Pure.
 *
 * The cgroup's count of them tells when they were freed. It is only a hint, since it includes other
 * processes' pages and those that were written again. A page walk proves how many there are. */
#pragma once

#include "peakmem/measure/estimate.h"

/* What the tree needs if a given number of its pages are free. */
struct lazy_need {
    int64_t free_bytes;
    int64_t now_bytes;
    int64_t high_bytes; /* since the last walk */
};

struct lazy_free {
    int64_t cgroup_bytes;
    int64_t false_bytes; /* the part of that which was there at launch, or that a walk disproved */
    struct lazy_need hinted, proven;
    int64_t settled_high_bytes; /* the most that was needed up to the last walk */
    int64_t most_hinted_bytes;  /* since then */
    int64_t walked_hint_bytes;
    double checked_cpu_s, unchecked_cpu_s; /* in which freed pages may have been written again */

    double cpu_s;
    int64_t held_bytes; /* these two are as at the tick before, free pages included */
    int64_t ceiling_bytes;
    int64_t rest_of_job_bytes; /* the highest so far */
    bool was_growing;
    bool has_any;    /* there has been a hint */
    bool was_reused; /* reuse shows only at a walk, so after one case no page is left out */
};

/* `found_bytes` is from this tick's page walk, or UNKNOWN. */
struct estimate lazy_free_leave_out(struct lazy_free *lazy, const struct tick *tick,
                                    int64_t found_bytes, struct estimate estimate);
