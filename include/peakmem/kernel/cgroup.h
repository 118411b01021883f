/* A process's memory cgroup, read and never written. Every file is probed for. */
#pragma once

#include "peakmem/kernel/cgroup_parse.h"
#include "peakmem/kernel/procfs.h"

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

/* Of the whole batch job on this node; and of that, what cannot be reclaimed. */
struct cgroup_stats cgroup_read_job_stats(struct cgroup *cgroup);
int64_t cgroup_read_job_bytes(struct cgroup *cgroup);

/* All that is charged to the job, page cache included: now, or at its highest. */
int64_t cgroup_read_job_charge(struct cgroup *cgroup, bool at_peak);

/* False unless the list is all that the cgroup holds: it must have no cgroups below it. */
bool cgroup_read_processes(struct cgroup *cgroup, struct pid_list *list);
