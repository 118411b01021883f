/* What the processes' own counters say of the tree, at a tick and between two. Pure. */
#pragma once

#include "peakmem/measure/members.h"

/* Sums over a set of members, from which one can be taken out again. */
struct holders {
    int64_t count;
    int64_t large_count;   /* those that hold more than a waiting shell does */
    int64_t counted_bytes; /* as far as RSS counts them */
    int64_t growing_bytes; /* anonymous, in those whose recent faults were growth */
};

/* `sign` is 1 or -1. */
void holders_add(struct holders *holders, const struct member *member, int sign);

struct bounds {
    int64_t certain_bytes[KIND_COUNT];
    int64_t ceiling_bytes[KIND_COUNT];
    int64_t freed_bytes[KIND_COUNT]; /* at most, since the bounds before these */
    int64_t mapped_data_bytes;       /* at most, going by the lengths of the files */
    int64_t library_bytes;           /* at most, in the member that has most */
    int64_t all_library_bytes;       /* if the members shared none */
    int64_t summed_bytes;            /* as if nothing were shared */
    int64_t swap_bytes;
    int64_t page_table_bytes;
    int64_t virtual_bytes; /* summed, or one member's high mark if that is more */
    int64_t largest_bytes; /* the highest RSS that any member has had */
    int64_t largest_page_table_bytes;
    int64_t faults; /* of the members and all that they have reaped */
    struct holders holders;
};

/* For members whose pools are settled. */
struct bounds bounds_of(const struct members *members, struct mapped_data mapped_data);

/* A process's count of faults does not say which were for huge pages, but the cgroup or the machine
 * counts those apart. */
struct fault_sizes {
    int64_t page_bytes;
    int64_t huge_faults; /* the count at its last reading */
    int64_t explained;   /* how many since then the members' growth shows */
    int64_t unexplained; /* how many any process may have made in this tick besides */
    int64_t carried;     /* those of them that may show in the next tick's counters instead */
    bool tree_uses_huge_pages;
};

/* For members that are matched with the tick. `huge_faults` may be UNKNOWN. */
void fault_sizes_update(struct fault_sizes *sizes, const struct members *members,
                        int64_t huge_faults);

/* How much more than a small page each that many faults may have brought in, unseen. */
int64_t faults_huge_bytes(const struct fault_sizes *sizes, int64_t faults);

/* What the living processes show of the time between the two ticks. A spike is memory that came
 * and went within it, which shows in a process's high mark or its faults. */
struct interval {
    int64_t throughout_bytes;     /* what the tree surely held all along */
    int64_t spike_bytes;          /* a total that it surely reached, or 0 */
    int64_t spike_doubt_bytes;    /* how far spikes may have passed the ceilings of both ticks */
    int64_t spike_in_files_bytes; /* more such doubt, which can only be pages of mapped files */
    int64_t grown_bytes;          /* at least */
    int64_t newcomer_bytes;       /* held by those that were first seen at this tick */
};

/* Updates each member's accounts. `before` are the bounds of the tick before. `has_unknown_past`
 * says that new members may be far older than one tick. */
struct interval accounts_update(struct members *members, const struct bounds *before,
                                const struct fault_sizes *sizes, const struct tick *tick,
                                bool has_unknown_past);
