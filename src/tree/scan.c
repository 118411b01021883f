#include "peakmem/tree/scan.h"

/* A running process's CPU clock moves only at the scheduler's tick, every 10 ms at the slowest. */
static const double CLOCK_LAG_S = 0.012;

static bool same_stat(const struct proc_stat *a, const struct proc_stat *b)
{
    return a->faults == b->faults && a->reaped_faults == b->reaped_faults &&
           a->rss_pages == b->rss_pages && a->virtual_bytes == b->virtual_bytes &&
           a->forked == b->forked && a->image == b->image;
}

/* Once the first thread has exited, only the others' files show the address space. */
static void follow_live_thread(struct procfs *procfs, struct tracked *tracked,
                               struct proc_stat *stat)
{
    struct proc_stat live;
    SCOPED(pid_list) threads = {0};
    pid_t *thread = &tracked->thread;
    bool found = procfs_stat(procfs, tracked->pid, *thread, &live) && live.virtual_bytes > 0;
    if (!found)
        procfs_threads(procfs, tracked->pid, &threads);
    for (size_t i = 0; i < threads.count && !found; i++) {
        *thread = threads.pids[i];
        found = procfs_stat(procfs, tracked->pid, *thread, &live) && live.virtual_bytes > 0;
    }
    if (found) {
        stat->virtual_bytes = live.virtual_bytes;
        stat->rss_pages = live.rss_pages;
        stat->image = live.image;
    }
}

/* vfork and posix_spawn run the child inside its parent's address space. Without kcmp, such a
 * child is known by counters that are its parent's to the page, which a true fork's are not. */
static bool is_alias(struct procfs *procfs, const struct table *table,
                     const struct tracked *tracked, const struct proc_stat *stat)
{
    const struct tracked *parent = stat->forked ? table_find(table, stat->parent) : NULL;
    if (!parent || tracked->process.counters.has_memory)
        return false;
    int shares = process_shares_address_space(tracked->pid, parent->thread);
    if (shares != UNKNOWN)
        return shares;
    struct proc_stat theirs;
    return procfs_stat(procfs, parent->pid, parent->thread, &theirs) &&
           theirs.virtual_bytes == stat->virtual_bytes && theirs.rss_pages == stat->rss_pages;
}

static struct counters read_counters(struct scan *scan, const struct tracked *tracked)
{
    const struct proc_stat *stat = &tracked->stat;
    struct counters counters = {.faults = stat->faults,
                                .reaped_faults = stat->reaped_faults,
                                .image = stat->image,
                                .is_fork = stat->forked};
    struct proc_status status;
    counters.is_alias =
        stat->virtual_bytes > 0 && is_alias(scan->procfs, &scan->table, tracked, stat);
    if (counters.is_alias || !procfs_status(scan->procfs, tracked->pid, tracked->thread, &status))
        return counters;
    scan->lacks_kinds = scan->lacks_kinds || !known(status.shmem_bytes);
    counters.has_memory = true;
    counters.waits = stat->threads == 1 ? status.waits : UNKNOWN;
    counters.swap_bytes = or_zero(status.swap_bytes);
    counters.held_bytes[KIND_ANON] = status.anon_bytes + counters.swap_bytes;
    counters.held_bytes[KIND_SHMEM] = or_zero(status.shmem_bytes);
    counters.held_bytes[KIND_FILE] = or_zero(status.file_bytes);
    counters.held_bytes[KIND_HUGETLB] = or_zero(status.hugetlb_bytes);
    counters.page_table_bytes = or_zero(status.page_table_bytes);
    counters.rss_high_bytes = max_i64(status.rss_high_bytes, status.rss_bytes);
    counters.virtual_bytes = or_zero(status.virtual_bytes);
    counters.virtual_high_bytes = or_zero(status.virtual_high_bytes);
    return counters;
}

/* Returns whether any counter changed. */
static bool take_stat(struct scan *scan, struct tracked *tracked, struct proc_stat *stat,
                      bool thorough)
{
    if (stat->virtual_bytes == 0 && stat->threads > 1)
        follow_live_thread(scan->procfs, tracked, stat);
    else
        tracked->thread = tracked->pid;
    bool same = tracked->is_read && same_stat(stat, &tracked->stat);
    scan->activity.worked |= stat->system_ticks != tracked->stat.system_ticks;
    scan->activity.reaped |= stat->reaped_faults != tracked->stat.reaped_faults;
    scan->reaped_cpu_s +=
        (double)(stat->reaped_ticks - tracked->stat.reaped_ticks) * scan->procfs->tick_s;
    scan->system_s += (double)(stat->system_ticks - tracked->stat.system_ticks +
                               stat->reaped_ticks - tracked->stat.reaped_ticks) *
                      scan->procfs->tick_s;
    tracked->stat = *stat;
    tracked->is_read = true;
    tracked->is_hidden = false;
    const struct tracked *parent = table_find(&scan->table, stat->parent);
    tracked->process.parent_id = parent ? parent->process.id : 0;
    memcpy(tracked->process.name, stat->name, sizeof stat->name);
    if (same && !thorough && !tracked->process.counters.is_alias)
        return false;

    struct counters was = tracked->process.counters;
    struct counters now = tracked->process.counters = read_counters(scan, tracked);
    return !same || memcmp(was.held_bytes, now.held_bytes, sizeof was.held_bytes) != 0 ||
           was.swap_bytes != now.swap_bytes || was.has_memory != now.has_memory;
}

void scan_sample(struct scan *scan, struct tracked *tracked, bool thorough)
{
    /* stat comes first: exec changes the address space before it clears the forked flag. */
    struct proc_stat stat;
    bool has_stat = procfs_stat(scan->procfs, tracked->pid, tracked->pid, &stat);
    if (!has_stat && known(process_cpu_ns(tracked->pid))) {
        /* A process that exists but cannot be read keeps its last reading. */
        scan->unread_processes += !tracked->is_hidden;
        tracked->is_hidden = true;
        return;
    }
    if (!has_stat || (tracked->is_read && stat.start_ticks != tracked->stat.start_ticks)) {
        tracked->is_gone = scan->activity.reshaped = true;
        scan->reaped_cpu_s -= (double)or_zero(tracked->cpu_ns) / 1e9 +
                              (double)tracked->stat.reaped_ticks * scan->procfs->tick_s;
    } else if (!take_stat(scan, tracked, &stat, thorough)) {
        return;
    }
    scan->activity.changed = true;
    outside_note_process(&scan->outside, tracked->stat.name);
}

void scan_visit(struct scan *scan, struct tracked *tracked)
{
    int64_t cpu_ns = process_cpu_ns(tracked->pid);
    if (cpu_ns != tracked->cpu_ns || !known(cpu_ns)) {
        scan->activity.cpu_s += (double)excess(cpu_ns, or_zero(tracked->cpu_ns)) / 1e9;
        tracked->cpu_ns = known(cpu_ns) ? cpu_ns : tracked->cpu_ns;
        tracked->ran_s = scan->at_s;
    } else if (tracked->stat.state != 'R' && !tracked->process.counters.is_alias &&
               scan->at_s - tracked->ran_s > CLOCK_LAG_S) {
        return;
    }
    scan->activity.ran = tracked->may_have_forked = true;
    scan_sample(scan, tracked, false);
}

struct tracked *scan_adopt(struct scan *scan, pid_t pid, pid_t parent)
{
    struct tracked *tracked = table_add(&scan->table, pid);
    if (!tracked) {
        scan->unread_processes = max_i64(scan->unread_processes, 1);
        return NULL;
    }
    tracked->thread = pid;
    tracked->stat.parent = parent;
    tracked->cpu_ns = UNKNOWN;
    scan_visit(scan, tracked);
    scan->activity.changed = scan->activity.reshaped = true;
    return tracked;
}
