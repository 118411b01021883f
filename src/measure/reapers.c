/* A process's last faults pass to whoever reaps it: its parent, or for an orphan the front. They
 * have to be read in the tick that finds it gone, or they would land on a tree that lacks it. */
#include "peakmem/kernel/process.h"
#include "peakmem/measure/tree.h"

/* UNKNOWN where the front also reaps strangers, or is no part of the lineage. */
static int64_t front_reaped_faults(struct tree *tree)
{
    const struct lineage *lineage = &tree->lineage;
    struct proc_stat stat;
    if (!lineage->reaper || known(lineage->launch_ticks) ||
        !procfs_stat(tree->procfs, lineage->reaper, lineage->reaper, &stat))
        return UNKNOWN;
    return excess(stat.reaped_faults, lineage->helper_faults);
}

void reapers_open(struct tree *tree)
{
    tree->reaper_faults_at_open = front_reaped_faults(tree);
}

static bool front_has_reaped(struct tree *tree)
{
    if (!known(tree->reaper_faults_at_open))
        return false;
    int64_t faults = excess(front_reaped_faults(tree), tree->reaper_faults_at_open);
    if (faults <= tree->ledger.orphan_faults)
        return false;
    tree->ledger.orphan_faults = faults;
    return true;
}

/* For orphans that were never seen. Births tell of most, and a look each second finds the rest. */
static bool front_has_run(struct tree *tree)
{
    if (tree->ledger.unseen_births == 0 && tree->refreshed_s < tree->reaper_due_s)
        return false;
    int64_t before_ns = tree->reaper_cpu_ns;
    tree->reaper_cpu_ns = process_cpu_ns(tree->lineage.reaper);
    tree->reaper_due_s = tree->refreshed_s + 1;
    return tree->reaper_cpu_ns != before_ns;
}

/* A parent may have been read too early, or skipped because its CPU clock lags while it runs. */
static bool parents_have_reaped(struct tree *tree, struct activity *activity, bool *lost_orphan)
{
    struct roster *roster = &tree->ledger.roster;
    const struct member *asked = NULL;
    bool has_news = false;
    EACH_MEMBER (member, roster) {
        if (!member->gone)
            continue;
        struct member *parent = roster_find(roster, member->parent);
        *lost_orphan = *lost_orphan || !parent;
        if (!parent || parent == asked)
            continue;
        int64_t faults = parent->now.reaped_faults;
        tree_sample(tree, parent, false, activity);
        has_news = has_news || parent->now.reaped_faults > faults;
        asked = parent;
    }
    return has_news;
}

void reapers_catch_up(struct tree *tree, struct activity *activity)
{
    bool lost_orphan = false;
    bool has_news = activity->reshaped && parents_have_reaped(tree, activity, &lost_orphan);
    if ((lost_orphan || front_has_run(tree)) && front_has_reaped(tree))
        has_news = activity->changed = true;
    if (!has_news)
        return;
    /* One that was reaped meanwhile must not count both as alive and among the reaped. */
    EACH_MEMBER (member, &tree->ledger.roster)
        if (!member->gone && !known(process_cpu_ns(member->pid)))
            tree_sample(tree, member, false, activity);
}
