#include "peakmem/measure/sample.h"

#include "peakmem/kernel/process.h"

static bool same_counters(const struct proc_stat *a, const struct proc_stat *b)
{
    return a->faults == b->faults && a->reaped_faults == b->reaped_faults &&
           a->rss_pages == b->rss_pages && a->virtual_bytes == b->virtual_bytes &&
           a->forked == b->forked && a->image == b->image;
}

/* Once the first thread has exited, only the others' files show the address space. */
static void follow_live_thread(struct procfs *procfs, struct member *member, struct proc_stat *stat)
{
    struct proc_stat live;
    struct pid_list threads = {0};
    pid_t *thread = &member->trail.thread;
    bool found = procfs_stat(procfs, member->pid, *thread, &live) && live.virtual_bytes > 0;
    if (!found)
        procfs_threads(procfs, member->pid, &threads);
    for (size_t i = 0; i < threads.count && !found; i++) {
        *thread = threads.pids[i];
        found = procfs_stat(procfs, member->pid, *thread, &live) && live.virtual_bytes > 0;
    }
    pid_list_free(&threads);
    if (found) {
        stat->virtual_bytes = live.virtual_bytes;
        stat->rss_pages = live.rss_pages;
        stat->image = live.image;
    }
}

/* vfork and posix_spawn run the child inside its parent's address space. Without kcmp, such a
 * child is known by counters that are its parent's to the page, which a true fork's are not. */
static bool is_alias(struct procfs *procfs, const struct roster *roster,
                     const struct member *member, const struct proc_stat *stat)
{
    const struct member *parent = stat->forked ? roster_find(roster, stat->parent) : NULL;
    if (!parent || member->booked)
        return false;
    int shares = process_shares_address_space(member->pid, parent->trail.thread);
    if (shares != UNKNOWN)
        return shares;
    struct proc_stat theirs;
    return procfs_stat(procfs, parent->pid, parent->trail.thread, &theirs) &&
           theirs.virtual_bytes == stat->virtual_bytes && theirs.rss_pages == stat->rss_pages;
}

static void take_status(struct reading *reading, const struct proc_status *status)
{
    reading->has_memory = true;
    reading->swap_bytes = or_zero(status->swap_bytes);
    reading->held_bytes[KIND_ANON] = status->anon_bytes + reading->swap_bytes;
    reading->held_bytes[KIND_SHMEM] = or_zero(status->shmem_bytes);
    reading->held_bytes[KIND_FILE] = or_zero(status->file_bytes);
    reading->held_bytes[KIND_HUGETLB] = or_zero(status->hugetlb_bytes);
    reading->page_table_bytes = or_zero(status->page_table_bytes);
    reading->rss_high_bytes = max_i64(status->rss_high_bytes, status->rss_bytes);
    reading->virtual_bytes = or_zero(status->virtual_bytes);
    reading->virtual_high_bytes = or_zero(status->virtual_high_bytes);
}

static bool same_reading(const struct reading *a, const struct reading *b)
{
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        if (a->held_bytes[kind] != b->held_bytes[kind])
            return false;
    return a->swap_bytes == b->swap_bytes && a->has_memory == b->has_memory;
}

/* A process that exists but cannot be read keeps its last reading. */
static enum sample_result lose_sight(struct member *member)
{
    member->gone = !known(process_cpu_ns(member->pid));
    member->trail.is_hidden = !member->gone;
    return member->gone ? SAMPLE_CHANGED : SAMPLE_SAME;
}

enum sample_result sample_member(struct procfs *procfs, const struct roster *roster,
                                 struct member *member, bool thorough, bool *unsplit)
{
    /* stat comes first: exec changes the address space before it clears the forked flag. */
    struct trail *trail = &member->trail;
    struct proc_stat stat;
    if (!procfs_stat(procfs, member->pid, member->pid, &stat))
        return lose_sight(member);
    if (trail->is_read && stat.start_ticks != trail->stat.start_ticks) {
        member->gone = true;
        return SAMPLE_CHANGED;
    }
    if (stat.virtual_bytes == 0 && stat.threads > 1)
        follow_live_thread(procfs, member, &stat);
    else
        trail->thread = member->pid;

    bool same = trail->is_read && same_counters(&stat, &trail->stat);
    enum sample_result idle =
        stat.system_ticks == trail->stat.system_ticks ? SAMPLE_SAME : SAMPLE_WORKED;
    trail->stat = stat;
    trail->is_read = true;
    trail->is_hidden = false;
    member->parent = stat.parent;
    if (same && !thorough && !trail->is_alias)
        return idle;

    struct reading reading = {.faults = stat.faults,
                              .reaped_faults = stat.reaped_faults,
                              .image = stat.image,
                              .forked = stat.forked};
    struct proc_status status;
    trail->is_alias = stat.virtual_bytes > 0 && is_alias(procfs, roster, member, &stat);
    if (!trail->is_alias && procfs_status(procfs, member->pid, trail->thread, &status)) {
        take_status(&reading, &status);
        reading.waits = stat.threads == 1 ? status.waits : UNKNOWN;
        *unsplit = *unsplit || !known(status.shmem_bytes);
    }
    same = same && same_reading(&reading, &member->now);
    member->now = reading;
    return same ? idle : SAMPLE_CHANGED;
}
