/* Turns cheap per-process counters into a floor and a ceiling on what the tree holds, each page
 * once. Anonymous pages never cross an exec, so they are pooled per fork family; each other kind
 * has one pool for the whole tree. Pure: readings in, bounds out. */
#pragma once

#include "peakmem/measure/pool.h"
#include "peakmem/measure/roster.h"

/* This much of a process's mapped files is taken for its program and libraries. */
#define PROGRAM_FILE_BYTES (64 * MIB)

struct family {
    int64_t image;
    size_t members; /* 0 marks a free slot */
    struct pool pool;
};

/* A member that has ended, taking its last faults for growth as its earlier ones were. */
struct leaver {
    char name[PROCESS_NAME_SIZE];
    int64_t own_bytes;
    int64_t rss_bytes;
    int64_t tree_bytes; /* with what the others held throughout; 0 where none left so */
};

struct bounds {
    int64_t floor_bytes[KIND_COUNT];
    int64_t ceiling_bytes[KIND_COUNT];
    int64_t data_file_bytes; /* mapped files beyond PROGRAM_FILE_BYTES, summed */
    int64_t summed_bytes;    /* as if nothing were shared */
    int64_t swap_bytes;
    int64_t page_table_bytes;
    int64_t virtual_bytes;
    int64_t virtual_high_bytes;
    int64_t largest_bytes; /* the highest RSS that any member has had */
    int64_t largest_page_table_bytes;
    int64_t huge_growth_bytes;
    int64_t grower_bytes; /* the most that a member holds whose latest faults were growth */
    int64_t processes;
    int64_t faults; /* of the members and all who have been reaped */

    /* Since the bounds before these. */
    struct interval {
        int64_t spike_bytes;       /* a total that the tree surely reached, or 0 */
        int64_t spike_extra_bytes; /* how far spikes may have passed the ceiling */
        int64_t unseen_bytes;      /* the same for growth in processes that have ended */
        int64_t grown_bytes;       /* at least */
        int64_t freed_bytes;       /* at most */
        struct leaver leaver;
    } interval;
};

/* Start one as {.page_bytes = ...}. */
struct ledger {
    int64_t page_bytes;
    bool came_late;        /* the next members to be booked have an unknown past */
    int64_t unseen_births; /* how many processes may have come and gone since the last update */
    bool counts_births;    /* else that number means nothing */
    int64_t orphan_faults; /* of all that the front has reaped */
    struct roster roster;
    struct family *families;
    size_t family_count;
    size_t family_capacity;
    size_t first_free_family;
    struct pool mapped[KIND_COUNT];
    int64_t owed_faults;
    int64_t booked_orphan_faults;
    struct bounds bounds;
};

/* Books each member's `now`, drops those that are gone, and renews the bounds. */
void ledger_update(struct ledger *ledger);

/* Narrows the bounds of the last update by a page walk made since. Members have their `shares`,
 * and in `now` a reading from after the walk, which shows what changed under it. */
void ledger_settle(struct ledger *ledger);

/* How much may have been held at once, of `faulted_bytes` that `children` unseen ones share.
 * However many they were, a member that we saw growing may have doubled. */
int64_t unseen_share_bytes(int64_t faulted_bytes, int64_t children, int64_t grower_bytes);

void ledger_free(struct ledger *ledger);

/* Between the files that keep the ledger. */
void ledger_book_unseen(struct ledger *ledger);
int64_t member_grower_bytes(const struct member *member);
void member_note_churn(struct member *member, int64_t faulted_bytes, int64_t grown_bytes);
struct pool *ledger_pool(struct ledger *ledger, const struct member *member, enum kind kind);
void ledger_total(struct ledger *ledger);
bool member_leaves(const struct member *member);
