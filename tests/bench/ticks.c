/* ticks PID: the time of one tick that looks at every process under PID, and the memory it takes.
 */
#include <stdio.h>
#include <unistd.h>

#include "peakmem/base/clock.h"
#include "peakmem/base/number.h"
#include "peakmem/measure/estimator.h"
#include "peakmem/tree/tree.h"

enum { TICKS = 40 };

int main(int argc, char **argv)
{
    struct procfs procfs;
    struct tree tree;
    struct proc_status own;
    if (argc != 2 || !procfs_open_own(&procfs))
        return 2;
    tree_open(&tree, &procfs,
              &(struct lineage){.root = (pid_t)parse_count(argv[1]), .launch_ticks = UNKNOWN});
    struct estimator estimator;
    estimator_init(&estimator,
                   &(struct launch_facts){procfs.page_bytes, true, CGROUP_STATS_UNKNOWN, UNKNOWN});
    double start_s = 0;
    for (int tick = -1; tick < TICKS; tick++) {
        start_s = tick == 0 ? clock_seconds(CLOCK_THREAD_CPUTIME_ID) : start_s;
        struct tick read = tree_read(&tree, 2 + tick);
        /* As if something had changed. */
        read.is_unchanged = false;
        read.processes = tree.scan.table.processes;
        read.process_count = tree.scan.table.count;
        estimator_tick(&estimator, &read);
    }
    double tick_s = (clock_seconds(CLOCK_THREAD_CPUTIME_ID) - start_s) / TICKS;
    procfs_status(&procfs, getpid(), getpid(), &own);
    printf("%.2f ms a tick, %d KiB\n", tick_s * 1e3, (int)(own.anon_bytes / KIB));
    members_free(&estimator.members);
    tree_close(&tree);
    procfs_close(&procfs);
    return 0;
}
