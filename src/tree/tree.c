#include "peakmem/tree/tree.h"

/* At 12 ms per GiB of page walk, a process stalls for at most 0.1 s, and we for at most 0.8 s. */
static const int64_t LARGEST_WALKED_PROCESS_BYTES = 8 * GIB;
static const int64_t LARGEST_WALKED_TREE_BYTES = 64 * GIB;

/* Peers and the kernel change idle processes too, so they are reread in rotation. */
static const double ROTATION_S = 20;
static const double FEWEST_REREADS_PER_S = 1;
static const double MOST_REREADS_PER_S = 15;

/* In a large tree at rest, long sleepers take turns to have even their clocks read. */
static const double ASLEEP_S = 1;
static const double SHORTEST_ROUND_S = 0.25;
static const double LONGEST_ROUND_S = 1;
static const double SLEEPERS_PER_S = 2500;
enum { FEWEST_SLEEPERS = 64 };

/* An orphan can come and go with no sign at all, so the front is checked at least this often. */
static const double FRONT_LOOK_S = 1;

static void reread_in_rotation(struct tree *tree, double elapsed_s)
{
    struct table *table = &tree->scan.table;
    double per_s =
        clamp_f64((double)table->count / ROTATION_S, FEWEST_REREADS_PER_S, MOST_REREADS_PER_S);
    tree->rereads_due = min_f64(tree->rereads_due + per_s * elapsed_s, (double)table->count);
    while (tree->rereads_due >= 1 && table->count > 0) {
        tree->rereads_due--;
        struct tracked *tracked = &table->list[tree->next_reread++ % table->count];
        /* An idle subreaper in the tree is handed orphans without running. */
        tracked->may_have_forked = tracked->may_have_forked || tracked->stat.threads == 1;
        if (!tracked->is_gone)
            scan_sample(&tree->scan, tracked, true);
    }
}

static bool is_asleep(const struct scan *scan, const struct tracked *tracked)
{
    return scan->at_s - tracked->ran_s > ASLEEP_S && tracked->stat.state != 'R';
}

/* Visits those awake and, of the sleepers, those whose turn it is. Returns whether that was all. */
static bool visit_some(struct tree *tree, double elapsed_s)
{
    struct scan *scan = &tree->scan;
    size_t count = scan->table.count;
    double round_s = clamp_f64((double)count / SLEEPERS_PER_S, SHORTEST_ROUND_S, LONGEST_ROUND_S);
    size_t turns = (size_t)((double)count * min_f64(elapsed_s / round_s, 1));
    turns = turns < FEWEST_SLEEPERS ? FEWEST_SLEEPERS : turns;
    size_t first = count ? tree->next_sleeper % count : 0;
    for (size_t i = 0; i < count; i++) {
        struct tracked *tracked = &scan->table.list[i];
        size_t place = i >= first ? i - first : i + count - first;
        bool sleeps = is_asleep(scan, tracked);
        scan->activity.sleepers += sleeps;
        if (!tracked->is_gone && (place < turns || !sleeps))
            scan_visit(scan, tracked);
    }
    tree->next_sleeper = first + turns;
    return turns >= count;
}

/* Adds the time of children that we never saw. A child that we did see is subtracted when it goes,
 * and if no parent in the tree then reports its time, that debt is dropped. */
static void add_reaped_cpu(struct scan *scan)
{
    scan->activity.cpu_s += max_f64(scan->reaped_cpu_s, 0);
    scan->reaped_cpu_s = scan->activity.reshaped
                             ? min_f64(scan->reaped_cpu_s, 0)
                             : clamp_f64(scan->reaped_cpu_s, -2 * scan->procfs->tick_s, 0);
}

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

/* It can have reaped only if it has run, and its CPU clock is cheaper to read than its faults. */
static bool front_has_run(struct tree *tree)
{
    if (tree->search.unseen_births == 0 && tree->scan.at_s < tree->front_due_s)
        return false;
    int64_t before_ns = tree->front_cpu_ns;
    tree->front_cpu_ns = process_cpu_ns(tree->scan.lineage.reaper);
    tree->front_due_s = tree->scan.at_s + FRONT_LOOK_S;
    return tree->front_cpu_ns != before_ns;
}

/* Rereads the parents of those that are gone: one may have been read just before it reaped, or
 * skipped because its CPU clock lags. Sets `lost_orphan` if one had no parent in the tree. */
static bool parents_have_reaped(struct scan *scan, bool *lost_orphan)
{
    const struct tracked *asked = NULL;
    bool has_news = false;
    EACH (tracked, scan->table.list, scan->table.count) {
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

/* When a process is reaped, its page faults are added to a counter of its parent, or for an orphan
 * of the front, the peakmem process that launched the command. They tell how far it grew before it
 * ended, so its reaper must be read in the tick that finds it gone. */
static void read_reapers(struct tree *tree)
{
    struct scan *scan = &tree->scan;
    bool lost_orphan = false;
    bool has_news = scan->activity.reshaped && parents_have_reaped(scan, &lost_orphan);
    if ((lost_orphan || front_has_run(tree)) && known(tree->front_faults_at_open)) {
        int64_t faults = front_reaped_faults(scan) - tree->front_faults_at_open;
        if (faults > tree->orphan_faults)
            has_news = scan->activity.changed = scan->activity.reaped = true;
        tree->orphan_faults = max_i64(tree->orphan_faults, faults);
    }
    if (!has_news)
        return;
    /* One that was reaped meanwhile must not count both as alive and among the reaped. */
    EACH (tracked, scan->table.list, scan->table.count)
        if (!tracked->is_gone && !known(process_cpu_ns(tracked->pid)))
            scan_sample(scan, tracked, false);
}

static void refresh(struct tree *tree, double at_s)
{
    struct scan *scan = &tree->scan;
    double elapsed_s = at_s - scan->at_s;
    scan->at_s = at_s;
    scan->activity =
        (struct activity){.changed = tree->has_new_walk || at_s >= tree->mappings.due_s};
    bool has_skipped = !visit_some(tree, elapsed_s);
    reread_in_rotation(tree, elapsed_s);
    search_run(&tree->search, scan, has_skipped);
    /* Readings from different moments must not be added up. */
    if (scan->activity.changed && has_skipped) {
        EACH (tracked, scan->table.list, scan->table.count)
            if (!tracked->is_gone && is_asleep(scan, tracked))
                scan_visit(scan, tracked);
    }
    read_reapers(tree);
    add_reaped_cpu(scan);
    tree->cpu_s += scan->activity.cpu_s;
    if (scan->activity.changed)
        scan->activity.sleepers = 0;
}

static void forget_walk(struct tree *tree)
{
    if (tree->shares)
        EACH (tracked, tree->scan.table.list, tree->scan.table.count)
            tracked->process.shares = NULL;
    free(tree->shares);
    tree->shares = NULL;
}

struct tick tree_read(struct tree *tree, double at_s)
{
    if (!tree->has_new_walk)
        forget_walk(tree);
    refresh(tree, at_s);
    struct tick tick = {.at_s = at_s,
                        .is_unchanged = !tree->scan.activity.changed,
                        .has_walk = tree->has_new_walk,
                        .cpu_s = tree->cpu_s,
                        .system_s = tree->scan.system_s,
                        .orphan_faults = tree->orphan_faults,
                        .cgroup = CGROUP_NOT_READ};
    tree->has_new_walk = false;
    if (tick.is_unchanged)
        return tick;
    mappings_update(&tree->mappings, &tree->scan);
    table_drop_gone(&tree->scan.table);
    tick.mapped_data = tree->mappings.data;
    tick.process_count = tree->scan.table.count;
    tick.processes = tree->scan.table.processes;
    tick.unseen_births = tree->search.trusts_hint ? tree->search.unseen_births : UNKNOWN;
    tree->search.unseen_births = 0;
    return tick;
}

static bool may_be_walked(const struct counters *counters)
{
    return counters->has_memory && counters_rss(counters) <= LARGEST_WALKED_PROCESS_BYTES;
}

void tree_walk(struct tree *tree)
{
    struct table *table = &tree->scan.table;
    int64_t tree_bytes = 0;
    EACH (tracked, table->list, table->count)
        if (may_be_walked(&tracked->process.counters))
            tree_bytes += counters_rss(&tracked->process.counters);
    forget_walk(tree);
    tree->has_new_walk = true;
    if (tree_bytes <= LARGEST_WALKED_TREE_BYTES && table->count > 0)
        tree->shares = malloc(table->count * sizeof *tree->shares);
    for (size_t i = 0; tree->shares && i < table->count; i++) {
        struct tracked *tracked = &table->list[i];
        if (may_be_walked(&tracked->process.counters) &&
            procfs_shares(tree->scan.procfs, tracked->pid, tracked->thread, &tree->shares[i]))
            tracked->process.shares = &tree->shares[i];
    }
}

void tree_open(struct tree *tree, struct procfs *procfs, const struct lineage *lineage)
{
    *tree = (struct tree){.scan = {.procfs = procfs, .lineage = *lineage}};
    search_open(&tree->search, procfs);
    tree->front_faults_at_open = front_reaped_faults(&tree->scan);
}

void tree_close(struct tree *tree)
{
    free(tree->shares);
    table_free(&tree->scan.table);
    pid_list_free(&tree->search.found);
    pid_list_free(&tree->search.threads);
    pid_list_free(&tree->search.machine);
}
