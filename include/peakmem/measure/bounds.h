/* The members' accounts added up: what the processes alone say of the tree. Pure. */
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
