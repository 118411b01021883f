/* What one look at the tree found: the estimator's only input. */
#pragma once

#include "peakmem/kernel/cgroup.h"

/* Each kind of page is shared in its own way, so each has its own accounts. */
enum kind { KIND_ANON, KIND_SHMEM, KIND_FILE, KIND_HUGETLB, KIND_COUNT };

struct counters {
    int64_t held_bytes[KIND_COUNT]; /* anonymous includes swapped */
    int64_t swap_bytes;
    int64_t page_table_bytes;
    int64_t rss_high_bytes;
    int64_t virtual_bytes;
    int64_t virtual_high_bytes;
    int64_t faults;
    int64_t reaped_faults; /* of the children that it has waited for */
    int64_t waits;         /* times it has slept; UNKNOWN with several threads */
    int64_t image;         /* the same across fork, new after exec; 0 where hidden */
    bool is_fork;          /* has not called exec since it was forked */
    bool is_alias;         /* runs in its parent's address space, as after vfork */
    bool has_memory;       /* neither a zombie nor an alias */
};

/* Files are listed only for a process that maps more than this; less is taken for its libraries. */
#define SMALL_MAPPED_BYTES (16 * MIB)

/* The lengths of what a process maps, resident or not. Shared memory counts as data. */
struct mapped_files {
    bool is_listed;
    int64_t data_bytes;
    int64_t library_bytes;
    int64_t dropped_bytes; /* of data that has left its listings, from the start */
};

/* The data that the listed processes map, each stretch of a file once. */
struct mapped_data {
    int64_t bytes;
    uint64_t id; /* the same for two trees on a node that map the same data; 0 for none */
};

struct process {
    int64_t id;        /* counts up from 1 in the order found; unlike a pid, never used again */
    int64_t parent_id; /* 0 for a parent outside the tree */
    char name[PROCESS_NAME_SIZE];
    struct counters counters;
    struct mapped_files mapped_files;
    const struct proc_shares *shares; /* what this tick's page walk found, or NULL */
    size_t part_run;                  /* which command of a script it belongs to; 0 for none */
};

/* The cgroup around the tree, or else the machine, read just after the processes. */
struct cgroup_reading {
    struct cgroup_stats stats; /* all UNKNOWN at a tick that did not read them */
    bool is_machine;
    bool is_ours;   /* holds nothing but the tree, peakmem and its waiting ancestors */
    bool was_still; /* and no ancestor has run since the last reading */
    int64_t cpus;   /* of the machine, each of which holds back part of its counts; or 0 */
    int64_t helper_bytes;
    int64_t job_bytes; /* of the whole batch job on this node, or UNKNOWN */
};

#define CGROUP_NOT_READ ((struct cgroup_reading){CGROUP_STATS_UNKNOWN, .job_bytes = UNKNOWN})

struct tick {
    double at_s;
    double cpu_s;      /* that the tree has used so far, or UNKNOWN */
    double system_s;   /* the part of that in the kernel, to a hundredth of a second */
    bool is_unchanged; /* the processes are as at the tick before, and so are not listed */
    bool has_walk;     /* pages were walked between the tick before and these counters */
    bool is_last;      /* the command has ended, and no process is listed */

    const struct process *const *processes; /* by id */
    size_t process_count;
    struct mapped_data mapped_data;

    /* Of those that have ended. The first two count from the start of the run. */
    int64_t orphan_faults;     /* of all that were reaped by no process of the tree */
    int64_t largest_rss_bytes; /* ru_maxrss, which only the last tick knows; else 0 */
    int64_t unseen_births;     /* at most, since processes were last listed; or UNKNOWN */

    struct cgroup_reading cgroup;
};

/* The kernel updates its counters in batches, and no two are read at the same instant. So a smaller
 * difference than this from `total_bytes` means nothing. */
static inline int64_t noise_bytes(int64_t total_bytes)
{
    return max_i64(2 * MIB, total_bytes / 200);
}

/* One page of 8-byte entries maps it: 2 MiB of 4 KiB pages, 512 MiB of 64 KiB pages. */
static inline int64_t huge_page_bytes(int64_t page_bytes)
{
    return page_bytes * (page_bytes / 8);
}

/* A fault in a mapped file brings in up to 64 KiB around it. */
static inline int64_t pages_per_mapped_fault(int64_t page_bytes)
{
    return max_i64(64 * KIB / page_bytes, 1);
}

static inline int64_t kinds_total(const int64_t *bytes)
{
    return bytes[KIND_ANON] + bytes[KIND_SHMEM] + bytes[KIND_FILE] + bytes[KIND_HUGETLB];
}

/* What VmHWM is the high mark of, with swapped pages as if they were still resident. */
static inline int64_t counters_rss(const struct counters *counters)
{
    return kinds_total(counters->held_bytes) - counters->held_bytes[KIND_HUGETLB];
}

static inline int64_t counters_mapped(const struct counters *counters)
{
    return counters->held_bytes[KIND_SHMEM] + counters->held_bytes[KIND_FILE];
}

/* What passes to the process's reaper when it ends. */
static inline int64_t counters_all_faults(const struct counters *counters)
{
    return counters->faults + counters->reaped_faults;
}
