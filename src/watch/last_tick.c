#include "peakmem/watch/last_tick.h"

#include <errno.h>
#include <sys/wait.h>

#include "peakmem/base/clock.h"
#include "peakmem/tree/tree.h"
#include "peakmem/watch/helper.h"

/* Processes left running count as if they had exited now. Returns how many there are. The usual
 * case, no child left but the writer, costs no look into /proc. */
static int64_t add_left_running(const struct run *run, struct tick *last)
{
    siginfo_t info;
    if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) != 0 && errno == ECHILD)
        return 0;
    struct procfs procfs;
    if (!procfs_open_own(&procfs))
        return UNKNOWN;
    struct tree tree;
    struct lineage lineage = helper_lineage(run);
    int64_t living = 0;
    tree_open(&tree, &procfs, &lineage);
    tree_read(&tree, last->at_s);
    EACH_TRACKED (tracked, &tree.scan.table) {
        const struct counters *counters = &tracked->process.counters;
        living += tracked_is_alive(tracked);
        last->orphan_faults += counters_all_faults(counters);
        if (!tracked->may_be_stranger)
            last->largest_rss_bytes = max_i64(last->largest_rss_bytes, counters->rss_high_bytes);
    }
    tree_close(&tree);
    procfs_close(&procfs);
    return living;
}

static int64_t births_since(int64_t last_pid)
{
    struct procfs procfs;
    int64_t now_pid = procfs_open_own(&procfs) ? procfs_last_pid(&procfs) : UNKNOWN;
    procfs_close(&procfs);
    return known(last_pid) && now_pid >= last_pid ? now_pid - last_pid : UNKNOWN;
}

struct tick last_tick_read(struct run *run, const struct observation *seen, struct outcome *outcome)
{
    const struct estimate *estimate = &seen->summary.estimate;
    const struct rusage *usage = &outcome->usage;
    struct tick last = {
        .at_s = outcome->elapsed_s,
        .cpu_s = UNKNOWN,
        .is_last = true,
        .orphan_faults = usage->ru_minflt + usage->ru_majflt + run->orphan_faults,
        .largest_rss_bytes = max_i64(usage->ru_maxrss * KIB, run->orphan_largest_bytes),
        .cgroup = CGROUP_NOT_READ,
    };
    if (run->measures && outcome->was_reaped)
        outcome->left_running = add_left_running(run, &last);
    /* The command's own CPU time leaves out that of orphans. */
    if (outcome->was_reaped && run->orphan_faults == 0 && outcome->left_running == 0)
        last.cpu_s = seconds_of(usage->ru_utime) + seconds_of(usage->ru_stime);
    /* After a gap the faults are too many to mean anything. */
    if (outcome->coverage != COVERAGE_WHOLE || estimate->most_processes == 0)
        last.orphan_faults = 0;
    if (estimate->most_processes == 0)
        return last;
    last.cgroup = cgroup_read_last(&run->cgroup, &seen->ancestry, estimate->is_own_cgroup);
    last.unseen_births = births_since(seen->summary.last_pid);
    return last;
}
