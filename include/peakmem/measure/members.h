/* A member is what the estimator remembers of one process: its last counters, and its account in
 * one pool of each kind of page. Anonymous pages are shared only by fork and never outlive an exec,
 * so each family of forks has its own pool of them. The other kinds have one for the tree. Pure. */
#pragma once

#include "peakmem/measure/tick.h"

/* One process's part in one pool. */
struct account {
    struct pool *pool;
    int64_t counted_bytes;
    int64_t exclusive_bytes;
};

/* A pool is a set of pages that several processes may share. Their RSS does not tell its size, so
 * two bounds are kept.
 *
 * It is at least each process's `counted` pages, which are counted for no other, plus `spare` ones
 * that a page walk found but could not assign. It is at most the `common` pages, which any of the
 * processes may hold, plus each one's `exclusive` pages, which it may hold besides. */
struct pool {
    struct pool *next;
    enum kind kind;
    int64_t image;   /* for anonymous pages, that of the forks which share them, */
    size_t accounts; /* and their number */
    int64_t spare_bytes;
    int64_t common_bytes;

    /* What processes have let go since the last members_settle, and its exclusive part. */
    int64_t dropped_bytes;
    int64_t dropped_exclusive_bytes;

    /* What members_settle found. */
    int64_t held_bytes; /* as if nothing were shared */
    int64_t certain_bytes;
    int64_t ceiling_bytes;
    int64_t freed_bytes; /* at most, since the call before */

    /* Sums over the accounts, while they are settled. */
    struct pool_sums {
        size_t holders;
        int64_t held_bytes;
        int64_t counted_bytes;
        int64_t exclusive_bytes;
        int64_t most_held_bytes;
        int64_t most_common_bytes; /* the most of `common` that one process surely holds */
        struct account *largest;
    } sums;

    /* Sums over one page walk, until they are settled. */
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

struct member {
    int64_t id;
    char name[PROCESS_NAME_SIZE];
    struct counters was; /* as of its accounts */
    struct mapped_files mapped_files;
    const struct process *now; /* from members_match to members_advance; all zero if it is gone */
    struct account accounts[KIND_COUNT];
    int64_t spike_bytes;   /* how far above its present RSS it went since the tick before */
    int64_t churned_bytes; /* what it has lately faulted in without growing by it */
    bool is_counted;       /* it has accounts */
    bool has_just_forked;
};

/* Start one as {0}. */
struct members {
    struct member *list; /* by id, so parents before children */
    size_t count;
    size_t capacity;
    struct pool *pools;                  /* a list of them all */
    struct pool *tree_pools[KIND_COUNT]; /* those that are not anonymous */
};

/* Points each member at its process in the tick, and adds the new ones. */
void members_match(struct members *members, const struct tick *tick);

/* Forgets those that are gone, remembers the others as they are now, and settles the pools. */
void members_advance(struct members *members);

/* Tightens each pool's bounds by what its members hold. */
void members_settle(struct members *members);
void members_free(struct members *members);

/* Both are UNKNOWN where a member was not walked. */
struct walk_totals {
    int64_t share_bytes; /* mapped pages, with those that outsiders map divided up */
    int64_t lazy_free_bytes;
};

/* Narrows the accounts by a page walk. Call it after members_match for the tick that follows the
 * walk, and before the accounts are updated. */
struct walk_totals page_walk_apply(struct members *members);

/* NULL where the parent is gone or outside the tree. */
struct member *member_parent(const struct members *members, const struct member *child);

/* The parent whose pages a fork started with, if that parent still has the same address space. */
struct member *member_fork_parent(const struct members *members, const struct member *child);

/* Gives it empty accounts. False when memory runs out. */
bool member_join_pools(struct members *members, struct member *member);

/* Whether the address space that its accounts are for has ended, by exit or by exec. */
bool member_is_leaving(const struct member *member);

/* The least of one kind that it has kept since the tick before. RSS does not show a file that was
 * swapped for another, but the listing of its files does. */
int64_t member_kept_bytes(const struct member *member, enum kind kind);
int64_t member_counted_bytes(const struct member *member);

/* More than a program's start, or the lag of the kernel's counters, accounts for. */
#define CHURNED_BYTES (2 * MIB)

/* Whether its recent faults made it larger, rather than replacing what it freed. */
static inline bool member_faults_are_growth(const struct member *member)
{
    return member->churned_bytes <= CHURNED_BYTES;
}
