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

void reapers_read_front(struct tree *tree, struct activity *activity)
{
    int64_t cpu_ns = process_cpu_ns(tree->lineage.reaper);
    if (cpu_ns != tree->reaper_cpu_ns && front_has_reaped(tree))
        activity->changed = true;
    tree->reaper_cpu_ns = cpu_ns;
}

/* The reaper may have been read too early, or skipped because its CPU clock lags while it runs. */
void reapers_catch_up(struct tree *tree, struct activity *activity)
{
    struct ledger *ledger = &tree->ledger;
    const struct member *asked = NULL;
    bool front_is_read = false;
    bool has_news = false;
    EACH_MEMBER (member, &ledger->roster) {
        if (!member->gone)
            continue;
        struct member *parent = roster_find(&ledger->roster, member->parent);
        if (!parent && !front_is_read) {
            front_is_read = true;
            has_news = front_has_reaped(tree) || has_news;
        } else if (parent && parent != asked) {
            int64_t faults = parent->now.reaped_faults;
            tree_sample(tree, parent, false, activity);
            has_news = has_news || parent->now.reaped_faults > faults;
            asked = parent;
        }
    }
    if (!has_news)
        return;
    /* One that was reaped meanwhile must not count both as alive and among the reaped. */
    EACH_MEMBER (member, &ledger->roster)
        if (!member->gone && !known(process_cpu_ns(member->pid)))
            tree_sample(tree, member, false, activity);
}
