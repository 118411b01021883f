/* A simulated week at 20 ticks a second, with a new process each second and a log row for each.
 * Prints this program's own memory after each day. */
#include <stdio.h>
#include <unistd.h>

#include "peakmem/kernel/procfs.h"
#include "peakmem/measure/estimator.h"
#include "peakmem/measure/summary.h"
#include "peakmem/text/log.h"

enum { TICKS_PER_S = 20, DAY_S = 86400, WORKERS = 4 };

static struct process workers[WORKERS];
static const struct process *listed[WORKERS];

static void replace_worker(int second)
{
    workers[second % WORKERS] = (struct process){
        .id = second + 1,
        .counters = {
            .held_bytes = {(1 + second % 997) * MIB}, .image = second + 1, .has_memory = true}};
    for (int i = 0; i < WORKERS; i++)
        listed[i] = &workers[(second + 1 + i) % WORKERS];
}

int main(void)
{
    static struct summary summary;
    static struct estimator estimator;
    struct row row = {0};
    struct text line = {0};
    struct procfs procfs;
    struct proc_status own;
    estimator_init(&estimator, &(struct launch_facts){4096, false, CGROUP_STATS_UNKNOWN, UNKNOWN});
    if (!procfs_open_own(&procfs))
        return 2;
    for (int second = 0; second < WORKERS; second++)
        replace_worker(second);
    for (int second = WORKERS; second < 7 * DAY_S; second++) {
        replace_worker(second);
        for (int tick = 0; tick < TICKS_PER_S; tick++) {
            struct estimate estimate = estimator_tick(
                &estimator, &(struct tick){.at_s = second + (double)tick / TICKS_PER_S,
                                           .processes = listed,
                                           .process_count = WORKERS,
                                           .cgroup = CGROUP_NOT_READ});
            summary_update(&summary, &estimate);
            row_observe(&row, &estimate);
        }
        struct row closed = row_close(&row, &summary.estimate);
        text_truncate(&line, 0);
        log_add_row(&line, &closed, 0, UNKNOWN);
        if (second % DAY_S == DAY_S - 1 && procfs_status(&procfs, getpid(), getpid(), &own))
            printf("%d ", (int)(own.anon_bytes / KIB));
    }
    puts("KiB");
    return 0;
}
