/* Pure parsers for finding a memory cgroup and reading what it holds. */
#pragma once

#include "peakmem/base/base.h"

enum cgroup_version { CGROUP_NONE, CGROUP_V1, CGROUP_V2 };

/* A cgroup's holdings, or the whole machine's. What the kernel does not report is UNKNOWN. */
struct cgroup_stats {
    int64_t anon_bytes; /* swapped pages included */
    int64_t shmem_bytes;
    int64_t mapped_bytes;       /* mapped files, mapped shared memory included */
    int64_t kernel_bytes;       /* what cannot be reclaimed; on v1, all of it */
    int64_t machine_slab_bytes; /* on v1, the whole machine's reclaimable kernel memory */
    int64_t lazy_free_bytes;    /* anonymous pages given up with MADV_FREE, roughly */
    int64_t swap_bytes;
    int64_t usage_bytes; /* all that is charged, page cache included */
    int64_t peak_bytes;  /* the highest that usage has been */
    int64_t faults;
    int64_t huge_faults;
};

extern const struct cgroup_stats CGROUP_STATS_UNKNOWN;

/* Appends the folder of the memory cgroup named in /proc/PID/cgroup to `folder`, and sets how
 * much of it is the mount point. On a hybrid host, v1 has the memory controller. */
enum cgroup_version cgroup_locate(const char *membership, const char *mountinfo,
                                  struct text *folder, size_t *mount_length);

/* How much of `path` names the batch job's cgroup; 0 where none does. `job_id` may be NULL. */
size_t cgroup_job_length(const char *path, const char *job_id);

/* Takes memory.stat, or for CGROUP_NONE /proc/meminfo. `swap_bytes` is v2's memory.swap.current. */
void parse_memory_stat(const char *text, enum cgroup_version version, int64_t swap_bytes,
                       struct cgroup_stats *stats);

/* UNKNOWN for "max" and for the huge number by which v1 means the same. */
int64_t parse_limit(const char *text);

/* What cannot be reclaimed without swap. */
int64_t cgroup_held_bytes(const struct cgroup_stats *stats);
