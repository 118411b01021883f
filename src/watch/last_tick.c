#include "peakmem/tree/tree.h"
#include "peakmem/watch/helper.h"
#include <poll.h>
#include <sys/wait.h>

/* Long enough for a program's own helpers, such as a `tee`, to notice its end and follow it. */
enum { WATCH_LOOKS = 20, IDLE_LOOKS = 10, LOOK_MS = 10 };
static const int64_t GROWTH_BYTES = 4 * MIB;
static const double BUSY_CPU_S = 0.02;
static const double JUST_STARTED_S = 0.1;

struct leftovers {
    int64_t living;
    int64_t faults;
    int64_t held_bytes;
    int64_t largest_rss_bytes;
    bool is_active; /* one is running, or was started just before the command ended */
};

static struct leftovers read_leftovers(struct tree *tree, double at_s, double ended_boot_s)
{
    struct leftovers left = {0};
    tree_read(tree, at_s);
    EACH (tracked, tree->scan.table.list, tree->scan.table.count) {
        const struct counters *counters = &tracked->process.counters;
        double started_s = (double)tracked->stat.start_ticks * tree->scan.procfs->tick_s;
        left.living += tracked_is_alive(tracked);
        left.faults += counters_all_faults(counters);
        if (tracked->may_be_stranger)
            continue;
        left.held_bytes += kinds_total(counters->held_bytes);
        left.largest_rss_bytes = max_i64(left.largest_rss_bytes, counters->rss_high_bytes);
        left.is_active |= tracked_is_alive(tracked) &&
                          (tracked->stat.state == 'R' || tracked->stat.state == 'D' ||
                           started_s > ended_boot_s - JUST_STARTED_S);
    }
    return left;
}

/* Tells unfinished work from an idle daemon, such as ssh-agent. */
static void watch(struct tree *tree, struct leftovers first, double ended_boot_s,
                  struct outcome *outcome)
{
    struct leftovers now = first;
    double cpu_s = tree->cpu_s;
    outcome->left_growing = true;
    for (int look = 0; now.living > 0; look++) {
        if (look >= (now.is_active || tree->cpu_s > cpu_s ? WATCH_LOOKS : IDLE_LOOKS))
            break;
        poll(NULL, 0, LOOK_MS);
        now = read_leftovers(tree, tree->scan.at_s + LOOK_MS / 1e3, ended_boot_s);
        if (now.held_bytes - first.held_bytes > GROWTH_BYTES ||
            (now.faults - first.faults) * tree->scan.procfs->page_bytes > GROWTH_BYTES)
            return;
    }
    outcome->left_running = now.living;
    outcome->left_growing = now.is_active || (now.living > 0 && tree->cpu_s - cpu_s > BUSY_CPU_S);
}

/* Processes left running count as if they had exited now. The usual case, no child left but the
 * writer, costs no look into /proc. */
static void add_leftovers(const struct run *run, struct tick *last, struct outcome *outcome)
{
    siginfo_t info;
    if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) != 0 && errno == ECHILD) {
        outcome->left_running = outcome->left_growing = 0;
    } else if (procfs_own()->dir >= 0) {
        struct tree tree;
        struct lineage lineage = helper_lineage(run);
        double ended_boot_s = clock_seconds(CLOCK_BOOTTIME);
        tree_open(&tree, procfs_own(), &lineage);
        struct leftovers left = read_leftovers(&tree, last->at_s, ended_boot_s);
        last->orphan_faults += left.faults;
        last->largest_rss_bytes = max_i64(last->largest_rss_bytes, left.largest_rss_bytes);
        outcome->left_running = left.living;
        /* A job that is being stopped has no time to spare. */
        if (outcome->state == STATE_EXITED && !outcome->was_told_to_stop)
            watch(&tree, left, ended_boot_s, outcome);
        tree_close(&tree);
    }
}

struct tick last_tick_read(struct run *run, const struct observation *seen, struct outcome *outcome)
{
    const struct estimate *estimate = &seen->summary.estimate;
    const struct rusage *usage = &outcome->usage;
    struct tick last = {
        .at_s = outcome->elapsed_s,
        .cpu_s = UNKNOWN,
        .system_s = seconds_of(usage->ru_stime),
        .is_last = true,
        .orphan_faults = usage->ru_minflt + usage->ru_majflt + run->orphan_faults,
        .largest_rss_bytes = max_i64(usage->ru_maxrss * KIB, run->orphan_largest_bytes),
        .cgroup = CGROUP_NOT_READ,
    };
    if (estimate->most_processes > 0) {
        last.cgroup = cgroup_read_last(&run->cgroup, &seen->ancestry, estimate->is_own_cgroup);
        int64_t births = procfs_last_pid(procfs_own()) - seen->summary.last_pid;
        last.unseen_births = known(seen->summary.last_pid) && births >= 0 ? births : UNKNOWN;
    }
    if (run->measures && outcome->was_reaped)
        add_leftovers(run, &last, outcome);
    /* The command's own CPU time leaves out that of orphans. */
    if (outcome->was_reaped && run->orphan_faults == 0 && outcome->left_running == 0)
        last.cpu_s = seconds_of(usage->ru_utime) + seconds_of(usage->ru_stime);
    /* After a gap the faults are too many to mean anything. */
    if (outcome->coverage != COVERAGE_WHOLE || estimate->most_processes == 0)
        last.orphan_faults = 0;
    return last;
}
