/* Finds the tree's new processes: at each tick by trying the pids given out since the last, and
 * about once a second by asking the kernel for the children of those that have run. */
#include "peakmem/tree/tree.h"

static const double RECONCILE_S = 1;
static const double RECONCILE_AT_REST_EXTRA_S = 3;

/* Listing one thread's children costs about 10 microseconds, so this many are 0.1% of a core. */
static const double THREADS_PER_S = 100;

/* Trying a pid that is gone, as most are on a busy machine, costs under a microsecond. */
enum { MOST_PROBES = 512 };

/* A pid is given out a moment before its process appears, so each is tried at this many ticks. */
enum { PROBE_TICKS = 2 };

void search_open(struct search *search, struct procfs *procfs)
{
    pid_t self = getpid();
    *search = (struct search){0};
    search->lists_children = procfs_children(procfs, self, self, &search->found);
    search->last_pid = search->probe_from = procfs_last_pid(procfs);
    search->trusts_hint = search->last_pid >= self;
}

/* The reaper's other children: our helpers, and those it had before it became peakmem. */
static bool is_stranger(struct scan *scan, pid_t pid)
{
    const struct lineage *lineage = &scan->lineage;
    struct proc_stat stat;
    if (lineage_is_helper(lineage, pid))
        return true;
    if (!known(lineage->launch_ticks) || !procfs_stat(scan->procfs, pid, pid, &stat))
        return false;
    return stat.start_ticks < lineage->launch_ticks ||
           (stat.start_ticks == lineage->launch_ticks && pid < lineage->root);
}

static bool offer(struct scan *scan, pid_t pid, pid_t parent)
{
    if (table_find(&scan->table, pid))
        return false;
    const struct tracked *elder = table_find(&scan->table, parent);
    bool of_reaper = scan->lineage.reaper != 0 && parent == scan->lineage.reaper;
    bool may_be_stranger = elder ? elder->may_be_stranger : known(scan->lineage.launch_ticks);
    struct tracked *tracked = (of_reaper ? !is_stranger(scan, pid) : elder != NULL)
                                  ? scan_adopt(scan, pid, parent)
                                  : NULL;
    if (tracked)
        tracked->may_be_stranger = may_be_stranger;
    return tracked != NULL;
}

/* The clock also tells a process from a thread, whose id /proc accepts as well. */
static bool try_pid(struct scan *scan, pid_t pid)
{
    struct proc_stat stat;
    return !table_find(&scan->table, pid) && known(process_cpu_ns(pid)) &&
           procfs_stat(scan->procfs, pid, pid, &stat) && offer(scan, pid, stat.parent);
}

/* Returns how many threads were asked. */
static size_t ask_for_children(struct search *search, struct scan *scan, pid_t pid, bool threaded)
{
    search->threads.count = search->found.count = 0;
    if (!threaded || !procfs_threads(scan->procfs, pid, &search->threads))
        pid_list_add(&search->threads, pid);
    for (size_t i = 0; i < search->threads.count; i++)
        procfs_children(scan->procfs, pid, search->threads.pids[i], &search->found);
    for (size_t i = 0; i < search->found.count; i++)
        offer(scan, search->found.pids[i], pid);
    return search->threads.count;
}

static size_t list_children(struct search *search, struct scan *scan)
{
    struct table *table = &scan->table;
    size_t threads = 0;
    if (scan->lineage.reaper)
        ask_for_children(search, scan, scan->lineage.reaper, false);
    /* By position: new processes join the end, which may move the list, and are asked in turn. */
    for (size_t i = 0; i < table->count; i++) {
        struct tracked *tracked = &table->list[i];
        if (tracked->is_gone || !tracked->may_have_forked)
            continue;
        tracked->may_have_forked = false;
        threads += ask_for_children(search, scan, tracked->pid, tracked->stat.threads > 1);
    }
    return threads;
}

static int compare_pids(const void *a, const void *b)
{
    return ORDER_OF(*(const pid_t *)a, *(const pid_t *)b);
}

/* Without children files: every process on the machine that was not there last time. */
static void list_machine(struct search *search, struct scan *scan)
{
    struct pid_list before = search->machine;
    struct pid_list *all = &search->found;
    all->count = 0;
    procfs_numbers_in(scan->procfs, ".", all);
    /* After pids wrap, a child is listed before its parent. */
    for (bool again = true; again;) {
        again = false;
        EACH (pid, all->pids, all->count)
            if (!before.count ||
                !bsearch(pid, before.pids, before.count, sizeof *pid, compare_pids))
                again = try_pid(scan, *pid) || again;
    }
    search->machine = *all;
    *all = before;
}

static void reconcile(struct search *search, struct scan *scan)
{
    const struct table *table = &scan->table;
    size_t before = table->count;
    size_t threads = 0;
    if (search->lists_children)
        threads = list_children(search, scan);
    else
        list_machine(search, scan);
    bool was_first = search->due_s == 0;
    search->has_run = false;
    search->due_s = scan->at_s + max_f64(RECONCILE_S, (double)threads / THREADS_PER_S);

    /* A hint that stands still while processes appear is not this kernel's own. */
    if (table->count > before && !was_first && search->probe_from == search->last_pid &&
        procfs_last_pid(scan->procfs) == search->last_pid &&
        table->list[table->count - 1].pid > search->last_pid)
        search->trusts_hint = false;
}

/* Returns false where the hint cannot tell which pids are new. */
static bool probe(struct search *search, struct scan *scan)
{
    int64_t from = search->probe_from;
    int64_t last_pid = procfs_last_pid(scan->procfs);
    search->unseen_births += excess(last_pid, search->last_pid);
    search->probe_from = search->last_pid;
    search->last_pid = last_pid;
    if (!search->trusts_hint || last_pid < from || last_pid - from > MOST_PROBES)
        return false;
    for (int64_t pid = from + 1; pid <= last_pid; pid++)
        try_pid(scan, (pid_t)pid);
    return true;
}

void search_run(struct search *search, struct scan *scan, bool has_skipped)
{
    size_t before = scan->table.count;
    if (!search->has_begun)
        scan_adopt(scan, scan->lineage.root, scan->lineage.reaper);
    search->has_begun = true;

    /* A tree that has not run has not forked. */
    bool ran = scan->activity.ran;
    if (ran)
        search->ticks_left = PROBE_TICKS;
    search->has_run = search->has_run || ran || search->due_s == 0;
    bool due = scan->at_s >= search->due_s + (search->has_run ? 0 : RECONCILE_AT_REST_EXTRA_S);
    if (!due && !has_skipped && search->ticks_left == 0)
        return;
    search->ticks_left -= search->ticks_left > 0;
    if (!ran)
        search->unseen_births = 0;
    if (!probe(search, scan) || due)
        reconcile(search, scan);
    search->unseen_births = excess(search->unseen_births, (int64_t)(scan->table.count - before));
}

void search_everywhere(struct search *search, struct scan *scan)
{
    search->due_s = 0;
    EACH (tracked, scan->table.list, scan->table.count)
        tracked->may_have_forked = true;
}
