/* What the estimator makes of the ticks so far. RSS does not say which pages processes share, and
 * ticks miss what happens between them, so there are three figures:
 *
 *     certain       what counters or a page walk prove
 *     ceiling       that plus all the doubt: the most that the tree may have held
 *     corroborated  certain, plus as much of the doubt as the cgroup's total rose by
 *
 * Within the noise of the counters, the truth is between certain and the ceiling. The peak is the
 * highest corroborated figure. Only a page walk or the command's exit can lower it or the run's
 * ceiling, and never below `confirmed_peak`.
 * Within one tick, we assume that what one process let go was gone before another took more. */
#pragma once

#include "peakmem/measure/highs.h"

/* The programs that hold the most, grouped by name. */
struct top {
    size_t count;
    struct top_program {
        char name[PROCESS_NAME_SIZE];
        int64_t processes;
        double share; /* of the tree's total */
    } programs[TOP_MAX];
};

/* Each gets what it surely holds, and the rest of `total_bytes` by how much it has in doubt.
 * `exited`, unless NULL, was there too. */
struct top top_of(const struct members *members, const struct exited_process *exited,
                  int64_t total_bytes);

struct estimate {
    double at_s;
    bool is_last;

    /* At this tick. */
    struct snapshot certain;
    struct snapshot corroborated;
    struct snapshot high; /* the most since the tick before, a spike included */
    int64_t ceiling_now_bytes;
    int64_t lazy_now_bytes; /* that may have been given back with MADV_FREE; not in `certain` */
    struct mapped_data mapped_data;
    bool is_own_cgroup;

    /* Over the run. */
    int64_t certain_peak_bytes;
    struct snapshot confirmed_peak;
    struct snapshot peak;
    struct ceiling ceiling;
    struct top top;
    int64_t other_bytes; /* how far the whole batch job rose above the ceiling, or UNKNOWN */
    int64_t largest_process_bytes;
    int64_t virtual_bytes;
    int64_t swap_high_bytes;
    int64_t lazy_free_bytes; /* how much higher the peak would be with such pages */
    int64_t most_processes;  /* 0 until one has been sampled */
    int64_t faults;

    /* What tells when to look again. */
    int64_t doubt_bytes;           /* that a page walk could resolve now */
    int64_t walk_left_doubt_bytes; /* that the last one did not */
    int64_t lazy_doubt_bytes;      /* such pages that a walk should check */
    int64_t summed_bytes;          /* held now, if nothing were shared */
    int64_t spike_doubt_bytes;     /* how far spikes since the tick before may have gone */
    int64_t exited_growth_bytes;   /* the same for processes that have exited since */

    /* From this tick's page walk, if it covered every process; else UNKNOWN. */
    int64_t walked_mapped_bytes;
    int64_t walked_share_bytes; /* the same pages, with those that outsiders map divided up */
};
