#include "peakmem/watch/ancestors.h"
#include <sys/resource.h>

enum { PROCESSES_MAX = 512 };

/* A fault brings one page, or a huge one, which takes the kernel long to clear. An ordinary one,
 * with the rest of what a program asks of the kernel, takes up to FAULT_US. */
static const int64_t HUGE_PAGE_BYTES = 2 * MIB;
static const double CLEARED_BYTES_PER_US = 8.0 * GIB / 1e6;
enum { FAULT_US = 5 };

static void add_process(struct procfs *procfs, pid_t pid, struct bare_work *work)
{
    struct proc_stat stat;
    struct proc_status status;
    if (!procfs_stat(procfs, pid, pid, &stat))
        return;
    bool is_alive = procfs_status(procfs, pid, pid, &status);
    int64_t ticks = stat.reaped_system_ticks + (is_alive ? 0 : stat.system_ticks);
    work->ended.faults += stat.reaped_faults + (is_alive ? 0 : stat.faults);
    work->ended.system_us += scale(ticks, procfs->tick_s * 1e6);
    if (is_alive) {
        work->high_bytes = max_i64(work->high_bytes, status.rss_high_bytes);
        work->anon_bytes += or_zero(status.anon_bytes);
    }
}

void bare_work_read(pid_t script, const struct pid_list *measured, struct bare_work *work)
{
    SCOPED(pid_list) found = {0};
    pid_list_add(&found, script);
    for (size_t i = 0; i < found.count && i < PROCESSES_MAX; i++) {
        pid_t pid = found.pids[i];
        if (pid_list_has(measured, pid))
            continue;
        add_process(procfs_own(), pid, work);
        procfs_children(procfs_own(), pid, pid, &found);
    }
}

struct effort effort_of(int who)
{
    struct rusage usage = {0};
    getrusage(who, &usage);
    return (struct effort){usage.ru_minflt + usage.ru_majflt,
                           (int64_t)usage.ru_stime.tv_sec * 1000000 + usage.ru_stime.tv_usec};
}

int64_t bare_work_most_bytes(const struct bare_work *work, struct effort measured,
                             int64_t page_bytes)
{
    int64_t faults =
        min_i64(excess(work->ended.faults, measured.faults), QUANTITY_MAX / HUGE_PAGE_BYTES);
    int64_t clearing_us = excess(work->ended.system_us, measured.system_us + faults * FAULT_US);
    int64_t huge_bytes = min_i64(scale(clearing_us, CLEARED_BYTES_PER_US),
                                 min_known(faults, work->most_huge_pages) * HUGE_PAGE_BYTES);
    return max_i64(work->high_bytes, faults * page_bytes + huge_bytes);
}
