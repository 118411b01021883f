#include "peakmem/tree/cgroup_watch.h"

/* The cgroup's list of processes is checked at each reading, or if it is long, this often. */
enum { SHORT_LIST = 64 };
static const double LONG_LIST_S = 1;

/* An ancestor that runs, as a shell does on a signal, but changes less than this is waiting. */
static const int64_t MOVED_BYTES = MIB;

static const double WHILE_ACTIVE_S = 0.25;
static const double WHILE_IDLE_S = 2;

/* Follows parents up from `pid`, listing them in `parents`. Returns whether that led to `goal`, or
 * to a process that has just gone. */
static bool climb(struct procfs *procfs, pid_t pid, pid_t goal, struct ancestry *parents)
{
    for (parents->count = 0; parents->count < ANCESTORS_MAX && pid > 0;) {
        struct proc_stat stat;
        if (!procfs_stat(procfs, pid, pid, &stat))
            return !known(process_cpu_ns(pid));
        if (stat.parent == goal)
            return true;
        parents->pids[parents->count++] = pid = stat.parent;
    }
    return false;
}

static bool holds_only_us(struct cgroup_watch *watch, const struct scan *scan)
{
    struct pid_list *inside = &watch->inside;
    struct pid_list ancestors = {watch->ancestry.pids, watch->ancestry.count};
    inside->count = 0;
    pid_t front = scan->lineage.reaper;
    if (!cgroup_read_processes(watch->cgroup, inside) || !pid_list_has(inside, front))
        return false;
    EACH (pid, inside->pids, inside->count) {
        struct ancestry parents;
        bool is_known = *pid == front || table_find(&scan->table, *pid) ||
                        lineage_is_helper(&scan->lineage, *pid) || pid_list_has(&ancestors, *pid);
        /* A site's watcher shares the cgroup with a task that it did not start. */
        pid_t root = scan->lineage.root;
        if (!is_known && *pid != root && !climb(scan->procfs, *pid, front, &parents) &&
            !climb(scan->procfs, *pid, root, &parents))
            return false;
    }
    return true;
}

static int64_t cpu_ns_of(const struct ancestry *ancestry)
{
    int64_t cpu_ns = 0;
    for (size_t i = 0; i < ancestry->count; i++)
        cpu_ns += process_cpu_ns(ancestry->pids[i]);
    return cpu_ns;
}

static int64_t anon_bytes_of(const struct ancestry *ancestry, struct procfs *procfs)
{
    int64_t bytes = 0;
    for (size_t i = 0; i < ancestry->count; i++) {
        struct proc_status status;
        if (procfs_status(procfs, ancestry->pids[i], ancestry->pids[i], &status))
            bytes += status.anon_bytes + or_zero(status.swap_bytes);
    }
    return bytes;
}

void cgroup_watch_open(struct cgroup_watch *watch, struct cgroup *cgroup, const struct scan *scan)
{
    *watch = (struct cgroup_watch){
        .cgroup = cgroup, .read_s = -WHILE_IDLE_S, .cpus = sysconf(_SC_NPROCESSORS_ONLN)};
    const struct lineage *lineage = &scan->lineage;
    /* v1 leaves processes outside our pid namespace out of its list. */
    if (cgroup->is_machine || !lineage->reaper || known(lineage->launch_ticks) ||
        (cgroup->version == CGROUP_V1 && procfs_in_pid_namespace(scan->procfs)))
        return;
    struct ancestry *ancestry = &watch->ancestry;
    climb(scan->procfs, lineage->reaper, 0, ancestry);
    watch->is_ours = holds_only_us(watch, scan);

    size_t kept = 0;
    for (size_t i = 0; i < ancestry->count && watch->is_ours; i++)
        if (pid_list_has(&watch->inside, ancestry->pids[i]))
            ancestry->pids[kept++] = ancestry->pids[i];
    ancestry->count = kept;
    ancestry->cpu_ns = cpu_ns_of(ancestry);
    watch->ancestors_anon_bytes = anon_bytes_of(ancestry, scan->procfs);
    watch->shmem_bytes = UNKNOWN;
}

/* Returns whether the ancestors have been still. One that ran may have grown, written to tmpfs,
 * or forked. */
static bool check_ownership(struct cgroup_watch *watch, const struct scan *scan,
                            int64_t shmem_bytes)
{
    struct ancestry *ancestry = &watch->ancestry;
    int64_t cpu_ns = cpu_ns_of(ancestry);
    bool still = cpu_ns == ancestry->cpu_ns;
    ancestry->cpu_ns = cpu_ns;
    if (!still)
        watch->is_ours =
            llabs(anon_bytes_of(ancestry, scan->procfs) - watch->ancestors_anon_bytes) <
                MOVED_BYTES &&
            (!known(watch->shmem_bytes) || llabs(shmem_bytes - watch->shmem_bytes) < MOVED_BYTES);
    watch->shmem_bytes = shmem_bytes;
    if (!still || watch->inside.count <= SHORT_LIST ||
        scan->at_s - watch->listed_s >= LONG_LIST_S) {
        watch->is_ours = watch->is_ours && holds_only_us(watch, scan);
        watch->listed_s = scan->at_s;
    }
    return still;
}

/* A lone process keeps its own high mark, and shares with nobody. So unless the cgroup gives the
 * figure, it is read for one only now and then. But it is always read as the tree comes to rest,
 * since what it has just written to tmpfs may soon be gone, and as it starts to change
 * again, since it may just have freed pages lazily. */
static bool is_due(struct cgroup_watch *watch, const struct scan *scan)
{
    const struct activity *activity = &scan->activity;
    bool is_active = activity->changed || activity->worked;
    bool may_share = activity->changed && (scan->table.count > 1 || activity->reaped);
    double age_s = scan->at_s - watch->read_s;
    bool wakes = activity->changed && !watch->is_stale;
    bool is_due = is_active ? watch->is_ours || watch->is_eager || may_share || wakes ||
                                  age_s >= WHILE_ACTIVE_S
                            : watch->is_stale || age_s >= WHILE_IDLE_S;
    watch->is_stale = is_active;
    /* Work that srun has taken out of the tree shows only in the job's cgroup. */
    return is_due || (scan->outside.launcher && age_s >= WHILE_ACTIVE_S);
}

struct cgroup_reading cgroup_read_last(struct cgroup *cgroup, const struct ancestry *ancestry,
                                       bool was_ours)
{
    bool is_ours = was_ours && cpu_ns_of(ancestry) == ancestry->cpu_ns;
    struct cgroup_reading reading = {cgroup_read_stats(cgroup, is_ours), cgroup->is_machine,
                                     is_ours, is_ours, .job_bytes = UNKNOWN};
    cgroup_complete_stats(cgroup, &reading.stats, is_ours);
    return reading;
}

struct cgroup_reading cgroup_watch_read(struct cgroup_watch *watch, const struct scan *scan)
{
    struct cgroup_reading reading = CGROUP_NOT_READ;
    if (!is_due(watch, scan))
        return reading;
    watch->read_s = scan->at_s;
    reading.is_machine = watch->cgroup->is_machine;
    reading.stats = cgroup_read_stats(watch->cgroup, watch->is_ours);
    watch->held_bytes = cgroup_held_bytes(&reading.stats);
    cgroup_complete_stats(watch->cgroup, &reading.stats, watch->is_ours);
    reading.cpus = watch->cpus;
    reading.was_still = watch->is_ours && check_ownership(watch, scan, reading.stats.shmem_bytes);
    reading.is_ours = watch->is_ours;
    if (scan->at_s - watch->job_read_s >= WHILE_ACTIVE_S || watch->job_read_s == 0) {
        struct cgroup_stats job = cgroup_read_job_stats(watch->cgroup);
        reading.job_bytes = cgroup_held_bytes(&job);
        watch->job_read_s = scan->at_s;
    }
    return reading;
}
