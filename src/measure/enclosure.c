#include "peakmem/measure/enclosure.h"

#include "peakmem/kernel/process.h"

enum { MOST_GENERATIONS = 64, SHORT_LIST = 64 };

static const double WHILE_ACTIVE_S = 0.25;
static const double WHILE_IDLE_S = 2;

/* Follows parents up from `pid`, listing them if asked. Returns whether that led to `goal`, or
 * to a process that has just gone. */
static bool climb(struct procfs *procfs, pid_t pid, pid_t goal, struct pid_list *parents)
{
    for (int generation = 0; generation < MOST_GENERATIONS && pid > 0; generation++) {
        struct proc_stat stat;
        if (!procfs_stat(procfs, pid, pid, &stat))
            return !known(process_cpu_ns(pid));
        if (stat.parent == goal)
            return true;
        pid = stat.parent;
        if (parents)
            pid_list_add(parents, pid);
    }
    return false;
}

static bool holds_only_us(struct enclosure *enclosure, struct tree *tree)
{
    struct pid_list *inmates = &enclosure->inmates;
    inmates->count = 0;
    pid_t front = tree->lineage.reaper;
    if (!cgroup_read_processes(enclosure->cgroup, inmates) || !pid_list_has(inmates, front))
        return false;
    for (size_t i = 0; i < inmates->count; i++) {
        pid_t pid = inmates->pids[i];
        bool is_known = pid == front || roster_find(&tree->ledger.roster, pid) ||
                        lineage_is_helper(&tree->lineage, pid) ||
                        pid_list_has(&enclosure->ancestors, pid);
        if (!is_known && !climb(tree->procfs, pid, front, NULL))
            return false;
    }
    return true;
}

static int64_t ancestors_cpu_ns(const struct enclosure *enclosure)
{
    int64_t cpu_ns = 0;
    for (size_t i = 0; i < enclosure->ancestors.count; i++)
        cpu_ns += process_cpu_ns(enclosure->ancestors.pids[i]);
    return cpu_ns;
}

static int64_t ancestors_anon_bytes(const struct enclosure *enclosure, struct procfs *procfs)
{
    int64_t bytes = 0;
    for (size_t i = 0; i < enclosure->ancestors.count; i++) {
        struct proc_status status;
        pid_t pid = enclosure->ancestors.pids[i];
        if (procfs_status(procfs, pid, pid, &status))
            bytes += status.anon_bytes + or_zero(status.swap_bytes);
    }
    return bytes;
}

void enclosure_open(struct enclosure *enclosure, struct cgroup *cgroup, struct tree *tree)
{
    *enclosure = (struct enclosure){.cgroup = cgroup, .gauged_s = -WHILE_IDLE_S};
    const struct lineage *lineage = &tree->lineage;
    /* v1 leaves processes outside our pid namespace out of its list. */
    if (cgroup->is_machine || !lineage->reaper || known(lineage->launch_ticks) ||
        (cgroup->version == CGROUP_V1 && procfs_in_pid_namespace(tree->procfs)))
        return;
    struct pid_list *ancestors = &enclosure->ancestors;
    climb(tree->procfs, lineage->reaper, 0, ancestors);
    enclosure->is_ours = holds_only_us(enclosure, tree);

    size_t inside = 0;
    for (size_t i = 0; i < ancestors->count && enclosure->is_ours; i++)
        if (pid_list_has(&enclosure->inmates, ancestors->pids[i]))
            ancestors->pids[inside++] = ancestors->pids[i];
    ancestors->count = inside;
    enclosure->ancestors_cpu_ns = ancestors_cpu_ns(enclosure);
    enclosure->ancestors_anon_bytes = ancestors_anon_bytes(enclosure, tree->procfs);
}

void enclosure_close(struct enclosure *enclosure)
{
    pid_list_free(&enclosure->ancestors);
    pid_list_free(&enclosure->inmates);
}

/* Returns whether the ancestors have been still. One that ran may have grown, or forked. */
static bool check_ownership(struct enclosure *enclosure, struct tree *tree)
{
    int64_t cpu_ns = ancestors_cpu_ns(enclosure);
    bool still = cpu_ns == enclosure->ancestors_cpu_ns;
    enclosure->ancestors_cpu_ns = cpu_ns;
    if (!still) {
        int64_t grown_bytes =
            ancestors_anon_bytes(enclosure, tree->procfs) - enclosure->ancestors_anon_bytes;
        enclosure->is_ours = max_i64(grown_bytes, -grown_bytes) < MIB;
    }
    if (!still || enclosure->inmates.count <= SHORT_LIST ||
        tree->refreshed_s - enclosure->listed_s >= 1) {
        enclosure->is_ours = enclosure->is_ours && holds_only_us(enclosure, tree);
        enclosure->listed_s = tree->refreshed_s;
    }
    return still;
}

struct surroundings enclosure_read(struct enclosure *enclosure, struct tree *tree,
                                   const struct activity *activity)
{
    struct surroundings around = {
        .gauge = GAUGE_UNKNOWN, .is_machine = enclosure->cgroup->is_machine, .job_bytes = UNKNOWN};
    const struct bounds *bounds = &tree->ledger.bounds;
    int64_t floor_bytes = kinds_total(bounds->floor_bytes);
    bool in_doubt = kinds_total(bounds->ceiling_bytes) - floor_bytes > noise_bytes(floor_bytes);
    bool active = activity->changed || activity->worked;
    double period_s = active ? WHILE_ACTIVE_S : WHILE_IDLE_S;
    double at_s = tree->refreshed_s;
    if (!(active && (enclosure->is_ours || in_doubt)) && at_s - enclosure->gauged_s < period_s)
        return around;

    enclosure->gauged_s = at_s;
    around.gauge = cgroup_read_gauge(enclosure->cgroup, enclosure->is_ours);
    around.was_still = enclosure->is_ours && check_ownership(enclosure, tree);
    around.is_ours = enclosure->is_ours;
    if (at_s - enclosure->job_gauged_s >= WHILE_ACTIVE_S || enclosure->job_gauged_s == 0) {
        around.job_bytes = cgroup_read_job_bytes(enclosure->cgroup);
        enclosure->job_gauged_s = at_s;
    }
    return around;
}
