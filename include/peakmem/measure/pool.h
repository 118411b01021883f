/* A pool is a set of pages that several processes may share. Their RSS does not tell its size, so
 * two bounds are kept. Pure.
 *
 * It is at least each process's `counted` pages, which are counted for no other, plus `spare` ones
 * that a page walk found but could not assign. It is at most the `common` pages, which any of the
 * processes may hold, plus each one's `exclusive` pages, which it may hold besides. */
#pragma once

#include "peakmem/measure/tick.h"

/* One process's part in one pool. */
struct account {
    struct pool *pool;
    int64_t counted_bytes;
    int64_t exclusive_bytes;
};

struct pool {
    struct pool *next;
    enum kind kind;
    int64_t image;   /* for anonymous pages, that of the forks which share them, */
    size_t accounts; /* and their number */
    int64_t spare_bytes;
    int64_t common_bytes;

    /* What processes have let go since the last pool_settle, and how much of that was exclusive. */
    int64_t dropped_bytes;
    int64_t dropped_exclusive_bytes;

    /* What pool_settle found. */
    int64_t held_bytes; /* as if nothing were shared */
    int64_t certain_bytes;
    int64_t ceiling_bytes;
    int64_t freed_bytes; /* at most, since the call before */

    /* What pool_count has added up since then. */
    struct pool_sums {
        size_t holders;
        int64_t held_bytes;
        int64_t counted_bytes;
        int64_t exclusive_bytes;
        int64_t most_held_bytes;
        int64_t most_common_bytes; /* the most of `common` that one process surely holds */
        struct account *largest;
    } sums;

    /* Sums over one page walk. */
    struct pool_walk {
        int64_t proportional_bytes;
        int64_t private_bytes;
        int64_t unwalked_bytes;
        int64_t changed_during_walk_bytes;
        int64_t most_shared_bytes;
        const struct account *most_sharing;
        bool raises_certain;
        bool replaces_ceiling;
    } walk;
};

/* A process's holding fell; to 0 when it left. Returns how far the lower bound falls. */
int64_t pool_shrink(struct account *account, int64_t was_bytes, int64_t now_bytes);

/* The process has forked, so all that it holds may now be shared. */
void pool_share_all(struct account *account);

/* Call pool_count for every account. Then pool_settle tightens both bounds by what they hold. */
void pool_count(struct account *account, int64_t held_bytes);
void pool_settle(struct pool *pool);
