/* A set of pages that several members may share, with a floor and a ceiling on its size.
 *
 * Floor: each member answers for `own` pages that no other answers for, and `spare` more are
 * known to exist somewhere. Ceiling: every page is either among the `common` ones, or among at
 * most `exclusive` that a member holds besides. Pure. */
#pragma once

#include "peakmem/measure/member.h"

struct pool {
    int64_t spare_bytes;
    int64_t common_bytes;

    /* Sums over the members, from pool_begin to pool_finish. */
    struct pool_sums {
        size_t holders;
        int64_t held_bytes;
        int64_t own_bytes;
        int64_t exclusive_bytes;
        int64_t most_held_bytes;
        int64_t most_common_bytes; /* the most of `common` that one member surely holds */
        struct account *largest;
    } sums;

    /* What members have let go since the last pool_begin: at most, and at most of their own. */
    int64_t dropped_bytes;
    int64_t dropped_exclusive_bytes;

    /* Sums over a page walk; see settle.c. */
    struct pool_walk {
        int64_t proportional_bytes;
        int64_t private_bytes;
        int64_t unwalked_bytes;
        int64_t turmoil_bytes;
        int64_t newcomer_bytes;
        int64_t most_shared_bytes;
        const struct member *most_sharing;
        bool lifts_floor;
        bool lowers_ceiling;
    } walk;
};

/* A member's holding fell; to 0 when it left. Returns how far the floor falls. */
int64_t pool_shrink(struct pool *pool, struct account *account, int64_t was_bytes,
                    int64_t now_bytes);

/* The member has forked, so all that it holds may now be shared. */
void pool_lend(struct pool *pool, struct account *account);

void pool_begin(struct pool *pool);
void pool_count(struct pool *pool, struct account *account, int64_t held_bytes);

/* Tightens both bounds by what the holdings imply. Returns the most that has been freed. */
int64_t pool_finish(struct pool *pool);

int64_t pool_floor(const struct pool *pool);
int64_t pool_ceiling(const struct pool *pool);
