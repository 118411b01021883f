/* One process of the tree. */
#pragma once

#include "peakmem/kernel/proc_parse.h"

/* Each kind of page is shared in its own way, so each has its own accounts. */
enum kind { KIND_ANON, KIND_SHMEM, KIND_FILE, KIND_HUGETLB, KIND_COUNT };

struct reading {
    int64_t held_bytes[KIND_COUNT]; /* anonymous includes swapped */
    int64_t swap_bytes;
    int64_t page_table_bytes;
    int64_t rss_high_bytes;
    int64_t virtual_bytes;
    int64_t virtual_high_bytes;
    int64_t faults;
    int64_t reaped_faults;
    int64_t waits; /* UNKNOWN with several threads */
    int64_t image;
    bool forked;
    bool has_memory; /* not a zombie, and not inside its parent's address space */
};

/* What a member adds to the floor and to the ceiling of one pool; see ledger.h. */
struct account {
    int64_t own_bytes;
    int64_t exclusive_bytes;
};

/* What a page walk found for one kind. */
struct share {
    int64_t proportional_bytes;
    int64_t private_bytes;
};

/* What lets the tree tell cheaply whether a process needs reading. */
struct trail {
    struct proc_stat stat;
    int64_t cpu_ns;
    double ran_s;
    pid_t thread; /* whose files show the address space */
    bool is_read;
    bool is_alias;
    bool may_have_forked;
    bool is_hidden;
    bool may_be_stranger; /* an orphan that may descend from the caller's other children */
};

struct member {
    pid_t pid;
    pid_t parent;
    struct trail trail;

    /* The ledger's input. */
    struct reading now;
    bool gone;
    bool walked;
    struct share shares[KIND_COUNT];

    /* The ledger's own. */
    struct reading was;
    struct account accounts[KIND_COUNT];
    size_t family;
    int64_t spike_bytes;
    int64_t huge_growth_bytes; /* its latest growth, as far as that came without a fault a page */
    int64_t churned_bytes;     /* what it has lately faulted in without growing by it */
    bool booked;
    bool just_forked;
};

static inline bool member_is_alive(const struct member *member)
{
    return !member->gone &&
           (member->now.has_memory || member->trail.is_alias || member->trail.is_hidden);
}

static inline int64_t kinds_total(const int64_t *bytes)
{
    return bytes[KIND_ANON] + bytes[KIND_SHMEM] + bytes[KIND_FILE] + bytes[KIND_HUGETLB];
}

/* What VmHWM is the high mark of, with swapped pages as if they were still resident. */
static inline int64_t reading_rss(const struct reading *reading)
{
    return kinds_total(reading->held_bytes) - reading->held_bytes[KIND_HUGETLB];
}

/* Its own and those of all whom it has reaped: what passes to its reaper when it ends. */
static inline int64_t reading_all_faults(const struct reading *reading)
{
    return reading->faults + reading->reaped_faults;
}
