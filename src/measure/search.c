/* Finds the tree's new processes: at each tick by trying the pids given out since the last, and
 * about once a second by asking the kernel for the children of those that have run. */
#include <stdlib.h>
#include <unistd.h>

#include "peakmem/base/array.h"
#include "peakmem/kernel/process.h"
#include "peakmem/measure/tree.h"

static const double RECONCILE_S = 1;
static const double RESPITE_AT_REST_S = 3;

/* Listing one thread's children costs about 10 microseconds, so this many are 0.1% of a core. */
static const double THREADS_PER_S = 100;

/* Trying a pid that is gone, as most are on a busy machine, costs under a microsecond. */
enum { MOST_PROBES = 512 };

void search_open(struct tree *tree)
{
    struct search *search = &tree->search;
    pid_t self = getpid();
    search->lists_children = procfs_children(tree->procfs, self, self, &search->found);
    search->last_pid = search->probe_from = procfs_last_pid(tree->procfs);
    search->trusts_hint = search->last_pid >= self;
}

/* The reaper's other children: our helpers, and those it had before it became peakmem. */
static bool is_stranger(struct tree *tree, pid_t pid)
{
    const struct lineage *lineage = &tree->lineage;
    struct proc_stat stat;
    if (lineage_is_helper(lineage, pid))
        return true;
    if (!known(lineage->launch_ticks) || !procfs_stat(tree->procfs, pid, pid, &stat))
        return false;
    return stat.start_ticks < lineage->launch_ticks ||
           (stat.start_ticks == lineage->launch_ticks && pid < lineage->root);
}

static bool offer(struct tree *tree, pid_t pid, pid_t parent, struct activity *activity)
{
    if (roster_find(&tree->ledger.roster, pid))
        return false;
    bool of_reaper = tree->lineage.reaper != 0 && parent == tree->lineage.reaper;
    bool belongs =
        of_reaper ? !is_stranger(tree, pid) : !!roster_find(&tree->ledger.roster, parent);
    if (!belongs || !tree_adopt(tree, pid, parent, activity))
        return false;
    struct roster *roster = &tree->ledger.roster;
    const struct member *elder = roster_find(roster, parent);
    roster->members[roster->count - 1].trail.may_be_stranger =
        elder ? elder->trail.may_be_stranger : known(tree->lineage.launch_ticks);
    return true;
}

/* The clock also tells a process from a thread, whose id /proc accepts as well. */
static bool try_pid(struct tree *tree, pid_t pid, struct activity *activity)
{
    struct proc_stat stat;
    return !roster_find(&tree->ledger.roster, pid) && known(process_cpu_ns(pid)) &&
           procfs_stat(tree->procfs, pid, pid, &stat) && offer(tree, pid, stat.parent, activity);
}

/* Returns how many threads were asked. */
static size_t ask_for_children(struct tree *tree, pid_t pid, bool threaded,
                               struct activity *activity)
{
    struct search *search = &tree->search;
    search->threads.count = search->found.count = 0;
    if (!threaded || !procfs_threads(tree->procfs, pid, &search->threads))
        pid_list_add(&search->threads, pid);
    for (size_t i = 0; i < search->threads.count; i++)
        procfs_children(tree->procfs, pid, search->threads.pids[i], &search->found);
    for (size_t i = 0; i < search->found.count; i++)
        offer(tree, search->found.pids[i], pid, activity);
    return search->threads.count;
}

static size_t list_children(struct tree *tree, struct activity *activity)
{
    struct roster *roster = &tree->ledger.roster;
    size_t threads = 0;
    if (tree->lineage.reaper)
        ask_for_children(tree, tree->lineage.reaper, false, activity);
    /* By position: new members join the end, and are asked in their turn. */
    for (size_t i = 0; i < roster->count; i++) {
        struct member *member = &roster->members[i];
        if (member->gone || !member->trail.may_have_forked)
            continue;
        member->trail.may_have_forked = false;
        threads += ask_for_children(tree, member->pid, member->trail.stat.threads > 1, activity);
    }
    return threads;
}

static int compare_pids(const void *a, const void *b)
{
    return ORDER_OF(*(const pid_t *)a, *(const pid_t *)b);
}

/* Without children files: every process on the machine that was not there last time. */
static void list_machine(struct tree *tree, struct activity *activity)
{
    struct pid_list before = tree->search.machine;
    struct pid_list *all = &tree->search.found;
    all->count = 0;
    procfs_processes(tree->procfs, all);
    /* After pids wrap, a child is listed before its parent. */
    for (bool again = true; again;) {
        again = false;
        for (const pid_t *pid = all->pids; pid && pid < all->pids + all->count; pid++)
            if (!before.count ||
                !bsearch(pid, before.pids, before.count, sizeof *pid, compare_pids))
                again = try_pid(tree, *pid, activity) || again;
    }
    tree->search.machine = *all;
    *all = before;
}

static void reconcile(struct tree *tree, struct activity *activity)
{
    struct search *search = &tree->search;
    const struct roster *roster = &tree->ledger.roster;
    size_t before = roster->count;
    size_t threads = 0;
    if (search->lists_children)
        threads = list_children(tree, activity);
    else
        list_machine(tree, activity);
    bool was_first = search->due_s == 0;
    search->has_run = false;
    search->due_s = tree->refreshed_s + max_f64(RECONCILE_S, (double)threads / THREADS_PER_S);

    /* A hint that stands still while processes appear is not this kernel's own. */
    if (roster->count > before && !was_first && search->probe_from == search->last_pid &&
        procfs_last_pid(tree->procfs) == search->last_pid &&
        roster->members[roster->count - 1].pid > search->last_pid)
        search->trusts_hint = false;
}

/* A pid is given out a moment before its process appears, so each is tried at two ticks.
 * Returns false where the hint cannot tell which pids are new. */
static bool probe(struct tree *tree, struct activity *activity)
{
    struct search *search = &tree->search;
    int64_t from = search->probe_from;
    int64_t last_pid = procfs_last_pid(tree->procfs);
    tree->ledger.unseen_births += excess(last_pid, search->last_pid);
    tree->ledger.counts_births = search->trusts_hint;
    search->probe_from = search->last_pid;
    search->last_pid = last_pid;
    if (!search->trusts_hint || last_pid < from || last_pid - from > MOST_PROBES)
        return false;
    for (int64_t pid = from + 1; pid <= last_pid; pid++)
        try_pid(tree, (pid_t)pid, activity);
    return true;
}

void search_run(struct tree *tree, struct activity *activity)
{
    struct search *search = &tree->search;
    size_t before = tree->ledger.roster.count;
    if (!search->has_begun)
        tree_adopt(tree, tree->lineage.root, tree->lineage.reaper, activity);
    search->has_begun = true;

    /* A tree that has not run has not forked. */
    if (activity->ran)
        search->ticks_left = 2;
    search->has_run = search->has_run || activity->ran || search->due_s == 0;
    bool due = tree->refreshed_s >= search->due_s + (search->has_run ? 0 : RESPITE_AT_REST_S);
    if (!due && search->ticks_left == 0)
        return;
    search->ticks_left -= search->ticks_left > 0;
    if (!activity->ran)
        tree->ledger.unseen_births = 0;
    if (!probe(tree, activity) || due)
        reconcile(tree, activity);
    tree->ledger.unseen_births =
        excess(tree->ledger.unseen_births, (int64_t)(tree->ledger.roster.count - before));
}
