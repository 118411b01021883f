/* A process's memory cgroup: where it is, and what it holds. The parsers are pure. */
#pragma once

#include "peakmem/kernel/procfs.h"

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

/* What cannot be reclaimed without swap. */
int64_t cgroup_held_bytes(const struct cgroup_stats *stats);

/* A process's memory cgroup, read and never written. Every file is probed for. */
struct cgroup {
    enum cgroup_version version;
    bool is_machine; /* the real root, which says no more than /proc/meminfo */
    struct text folder;
    size_t mount_length; /* these lengths are prefixes of `folder` */
    size_t job_length;   /* 0 outside a batch job's cgroup */
    size_t root_length;
    int64_t kmem_bytes; /* as last reported */
    struct text path;
    struct text buffer;
};

struct cgroup_limit {
    int64_t bytes;     /* the smallest up the path */
    int64_t job_bytes; /* the same from the batch job up; UNKNOWN outside one */
    bool is_jobs;      /* set on the batch job or below */
    bool kills_group;
};

/* `root` is "" for this machine. `job_id`, which may be NULL, helps to find the job's cgroup.
 * Where there is no cgroup, the readers below give UNKNOWN. */
void cgroup_open(struct cgroup *cgroup, const char *root, pid_t pid, const char *job_id);
void cgroup_close(struct cgroup *cgroup);

struct cgroup_limit cgroup_read_limit(struct cgroup *cgroup);
int64_t cgroup_read_oom_kills(struct cgroup *cgroup);
int64_t cgroup_read_peak(struct cgroup *cgroup);

/* Falls back on /proc/meminfo. Usage and peak are read only if `with_peak`. */
struct cgroup_stats cgroup_read_stats(struct cgroup *cgroup, bool with_peak);

/* Adds what memory.stat lacks: huge faults, from the whole machine; and if `with_kernel`, v1's
 * kernel memory, where that has moved since the last call. */
void cgroup_complete_stats(struct cgroup *cgroup, struct cgroup_stats *stats, bool with_kernel);

/* Of the whole batch job on this node. */
struct cgroup_stats cgroup_read_job_stats(struct cgroup *cgroup);

/* All that is charged to the job, page cache included: now, or at its highest. */
int64_t cgroup_read_job_charge(struct cgroup *cgroup, bool at_peak);

/* False unless the list is all that the cgroup holds: it must have no cgroups below it. */
bool cgroup_read_processes(struct cgroup *cgroup, struct pid_list *list);
