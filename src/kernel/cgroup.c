#include "peakmem/kernel/cgroup.h"

/* `level` is how much of the folder to use: less of it names an ancestor. */
static const char *path_at(struct cgroup *cgroup, size_t level, const char *name)
{
    text_truncate(&cgroup->path, 0);
    text_add_bytes(&cgroup->path, text_string(&cgroup->folder), level);
    text_add_char(&cgroup->path, '/');
    text_add(&cgroup->path, name);
    return cgroup->path.failed ? "" : cgroup->path.data;
}

/* Empty where the file cannot be read. */
static const char *read_at(struct cgroup *cgroup, size_t level, const char *name)
{
    if (file_read_snapshot(AT_FDCWD, path_at(cgroup, level, name), &cgroup->buffer) != 0)
        return "";
    return cgroup->buffer.data;
}

static bool has_file(struct cgroup *cgroup, const char *name)
{
    return access(path_at(cgroup, cgroup->folder.length, name), F_OK) == 0;
}

/* The parent's level, or 0 above the mount point. */
static size_t level_above(const struct cgroup *cgroup, size_t level)
{
    if (level <= cgroup->mount_length)
        return 0;
    const char *slash = memrchr(cgroup->folder.data, '/', level);
    return slash ? (size_t)(slash - cgroup->folder.data) : 0;
}

void cgroup_open(struct cgroup *cgroup, const char *root, pid_t pid, const char *job_id)
{
    *cgroup = (struct cgroup){.root_length = strlen(root)};
    text_add(&cgroup->folder, root);
    SCOPED(text) mountinfo = {0};
    struct phrase own = pid ? phrase_of("proc/%d/cgroup", pid) : phrase_of("proc/self/cgroup");
    const char *membership = read_at(cgroup, cgroup->root_length, own.text);
    if (file_read(AT_FDCWD, path_at(cgroup, cgroup->root_length, "proc/self/mountinfo"),
                  &mountinfo) == 0)
        cgroup->version =
            cgroup_locate(membership, mountinfo.data, &cgroup->folder, &cgroup->mount_length);
    cgroup->is_machine = cgroup->version == CGROUP_NONE;
    if (cgroup->version == CGROUP_NONE)
        return;
    /* On v2 the memory controller may be enabled only further up. */
    while (cgroup->folder.length > cgroup->mount_length && !has_file(cgroup, "memory.stat"))
        text_truncate(&cgroup->folder, level_above(cgroup, cgroup->folder.length));
    /* Only the real root has release_agent on v1, and only it lacks memory.current on v2. */
    bool at_mount = cgroup->folder.length == cgroup->mount_length;
    cgroup->is_machine =
        at_mount && (cgroup->version == CGROUP_V1 ? has_file(cgroup, "release_agent")
                                                  : !has_file(cgroup, "memory.current"));
    /* A job whose container shows just one cgroup has that one to itself. */
    size_t length = cgroup_job_length(cgroup->folder.data + cgroup->mount_length, job_id);
    if (length > 0 || (at_mount && !cgroup->is_machine && job_id))
        cgroup->job_length = cgroup->mount_length + length;
}

void cgroup_close(struct cgroup *cgroup)
{
    text_free(&cgroup->folder);
    text_free(&cgroup->path);
    text_free(&cgroup->buffer);
}

/* Past memory.high a job is throttled to a crawl, so that is a limit too. */
static int64_t limit_at(struct cgroup *cgroup, size_t level)
{
    if (cgroup->version == CGROUP_V1)
        return keyed_value(read_at(cgroup, level, "memory.limit_in_bytes"));
    int64_t hard_bytes = keyed_value(read_at(cgroup, level, "memory.max"));
    return min_known(hard_bytes, keyed_value(read_at(cgroup, level, "memory.high")));
}

struct cgroup_limit cgroup_read_limit(struct cgroup *cgroup)
{
    struct cgroup_limit limit = {.bytes = UNKNOWN, .job_bytes = UNKNOWN};
    if (cgroup->is_machine)
        return limit;
    for (size_t level = cgroup->folder.length; level > 0; level = level_above(cgroup, level)) {
        int64_t bytes = limit_at(cgroup, level);
        if (bytes > 0 && (!known(limit.bytes) || bytes < limit.bytes)) {
            limit.bytes = bytes;
            limit.is_jobs = cgroup->job_length > 0 && level >= cgroup->job_length;
        }
        if (bytes > 0 && level <= cgroup->job_length)
            limit.job_bytes = min_known(limit.job_bytes, bytes);
        if (cgroup->version == CGROUP_V2 && known(limit.bytes) && !limit.kills_group)
            limit.kills_group = *read_at(cgroup, level, "memory.oom.group") == '1';
    }
    /* A container hides its ancestors, but v1 still tells what they allow. */
    if (cgroup->version == CGROUP_V1 && cgroup->folder.length == cgroup->mount_length) {
        const char *stat = read_at(cgroup, cgroup->folder.length, "memory.stat");
        limit.bytes = min_known(limit.bytes, keyed_find(stat, "hierarchical_memory_limit"));
    }
    return limit;
}

int64_t cgroup_read_oom_kills(struct cgroup *cgroup)
{
    const char *name = cgroup->version == CGROUP_V1 ? "memory.oom_control" : "memory.events";
    return cgroup->version == CGROUP_NONE
               ? UNKNOWN
               : keyed_find(read_at(cgroup, cgroup->folder.length, name), "oom_kill");
}

static int64_t charge_at(struct cgroup *cgroup, size_t level, bool at_peak)
{
    static const char *const NAMES[2][2] = {{"memory.current", "memory.peak"},
                                            {"memory.usage_in_bytes", "memory.max_usage_in_bytes"}};
    const char *name = NAMES[cgroup->version == CGROUP_V1][at_peak];
    return level > 0 && !cgroup->is_machine ? keyed_value(read_at(cgroup, level, name)) : UNKNOWN;
}

int64_t cgroup_read_peak(struct cgroup *cgroup)
{
    return charge_at(cgroup, cgroup->folder.length, true);
}

static void read_stat(struct cgroup *cgroup, size_t level, struct cgroup_stats *stats)
{
    int64_t swap_bytes = UNKNOWN;
    if (cgroup->version == CGROUP_V2)
        swap_bytes = keyed_value(read_at(cgroup, level, "memory.swap.current"));
    parse_memory_stat(read_at(cgroup, level, "memory.stat"), cgroup->version, swap_bytes, stats);
}

struct cgroup_stats cgroup_read_stats(struct cgroup *cgroup, bool with_peak)
{
    struct cgroup_stats stats = CGROUP_STATS_UNKNOWN;
    if (cgroup->is_machine) {
        parse_memory_stat(read_at(cgroup, cgroup->root_length, "proc/meminfo"), CGROUP_NONE,
                          UNKNOWN, &stats);
        return stats;
    }
    /* The peak comes first: cache that grows between the reads must not look like a spike. */
    if (with_peak)
        stats.peak_bytes = cgroup_read_peak(cgroup);
    read_stat(cgroup, cgroup->folder.length, &stats);
    if (with_peak)
        stats.usage_bytes = charge_at(cgroup, cgroup->folder.length, false);
    return stats;
}

static void read_v1_kernel(struct cgroup *cgroup, struct cgroup_stats *stats)
{
    static const int64_t LEAST_MOVE_BYTES = MIB;
    int64_t bytes =
        keyed_value(read_at(cgroup, cgroup->folder.length, "memory.kmem.usage_in_bytes"));
    if (!known(bytes) ||
        (cgroup->kmem_bytes > 0 && llabs(bytes - cgroup->kmem_bytes) < LEAST_MOVE_BYTES))
        return;
    stats->machine_slab_bytes =
        keyed_find(read_at(cgroup, cgroup->root_length, "proc/meminfo"), "SReclaimable");
    if (known(stats->machine_slab_bytes))
        stats->kernel_bytes = cgroup->kmem_bytes = bytes;
}

void cgroup_complete_stats(struct cgroup *cgroup, struct cgroup_stats *stats, bool with_kernel)
{
    if (with_kernel && cgroup->version == CGROUP_V1)
        read_v1_kernel(cgroup, stats);
    /* Longer than a page, so it takes more than one read. */
    if (!known(stats->huge_faults) &&
        file_read(AT_FDCWD, path_at(cgroup, cgroup->root_length, "proc/vmstat"), &cgroup->buffer) ==
            0)
        stats->huge_faults = keyed_find(cgroup->buffer.data, "thp_fault_alloc");
}

struct cgroup_stats cgroup_read_job_stats(struct cgroup *cgroup)
{
    struct cgroup_stats stats = CGROUP_STATS_UNKNOWN;
    if (cgroup->job_length > 0)
        read_stat(cgroup, cgroup->job_length, &stats);
    return stats;
}

int64_t cgroup_read_job_charge(struct cgroup *cgroup, bool at_peak)
{
    return charge_at(cgroup, cgroup->job_length, at_peak);
}

bool cgroup_read_processes(struct cgroup *cgroup, struct pid_list *list)
{
    struct stat folder;
    /* A folder's link count is 2 plus the folders in it. */
    if (cgroup->is_machine || stat(cgroup->folder.data, &folder) != 0 || folder.st_nlink > 2)
        return false;
    const char *path = path_at(cgroup, cgroup->folder.length, "cgroup.procs");
    if (file_read(AT_FDCWD, path, &cgroup->buffer) != 0)
        return false;
    pid_list_parse(list, cgroup->buffer.data);
    return true;
}
