#include "peakmem/tree/reapers.h"

#include "peakmem/kernel/process.h"

/* An orphan can come and go with no sign at all, so the front is checked at least this often. */
static const double LOOK_S = 1;

/* UNKNOWN under --pid, and where the front has children that are not the command's. */
static int64_t front_reaped_faults(const struct scan *scan)
{
    const struct lineage *lineage = &scan->lineage;
    struct proc_stat stat;
    if (!lineage->reaper || known(lineage->launch_ticks) ||
        !procfs_stat(scan->procfs, lineage->reaper, lineage->reaper, &stat))
        return UNKNOWN;
    return excess(stat.reaped_faults, lineage->helper_faults);
}

void reapers_open(struct reapers *reapers, const struct scan *scan)
{
    *reapers = (struct reapers){.front_faults_at_open = front_reaped_faults(scan)};
}

/* It can have reaped only if it has run, and its CPU clock is cheaper to read than its faults. */
static bool front_has_run(struct reapers *reapers, const struct scan *scan, bool has_unseen_births)
{
    if (!has_unseen_births && scan->at_s < reapers->due_s)
        return false;
    int64_t before_ns = reapers->front_cpu_ns;
    reapers->front_cpu_ns = process_cpu_ns(scan->lineage.reaper);
    reapers->due_s = scan->at_s + LOOK_S;
    return reapers->front_cpu_ns != before_ns;
}

/* Rereads the parents of those that are gone: one may have been read just before it reaped, or
 * skipped because its CPU clock lags. Sets `lost_orphan` if one had no parent in the tree. */
static bool parents_have_reaped(struct scan *scan, bool *lost_orphan)
{
    const struct tracked *asked = NULL;
    bool has_news = false;
    EACH_TRACKED (tracked, &scan->table) {
        if (!tracked->is_gone)
            continue;
        struct tracked *parent = table_find(&scan->table, tracked->stat.parent);
        *lost_orphan = *lost_orphan || !parent;
        if (!parent || parent == asked)
            continue;
        int64_t faults = parent->process.counters.reaped_faults;
        scan_sample(scan, parent, false);
        has_news = has_news || parent->process.counters.reaped_faults > faults;
        asked = parent;
    }
    return has_news;
}

void reapers_catch_up(struct reapers *reapers, struct scan *scan, bool has_unseen_births)
{
    bool lost_orphan = false;
    bool has_news = scan->activity.reshaped && parents_have_reaped(scan, &lost_orphan);
    if ((lost_orphan || front_has_run(reapers, scan, has_unseen_births)) &&
        known(reapers->front_faults_at_open)) {
        int64_t faults = front_reaped_faults(scan) - reapers->front_faults_at_open;
        if (faults > reapers->orphan_faults)
            has_news = scan->activity.changed = scan->activity.reaped = true;
        reapers->orphan_faults = max_i64(reapers->orphan_faults, faults);
    }
    if (!has_news)
        return;
    /* One that was reaped meanwhile must not count both as alive and among the reaped. */
    EACH_TRACKED (tracked, &scan->table)
        if (!tracked->is_gone && !known(process_cpu_ns(tracked->pid)))
            scan_sample(scan, tracked, false);
}
