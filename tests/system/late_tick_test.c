/* Processes that grow and end between two ticks. Here the observer is stopped meanwhile; a node
 * that is short of cores does the same to it, for a shorter time. */
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "peakmem/kernel/procfs.h"
#include "peakmem/tree/tree.h"

#include "shell.h"

#define CHILD "exec [ name child take 200 await take 150 ] "

/* Children inherit this, and then make one fault for each page. */
static void forgo_huge_pages(void)
{
    prctl(PR_SET_THP_DISABLE, 1L, 0L, 0L, 0L);
}

/* The tree rests at 500 MiB until it reads a line. */
static struct job *start_at_rest(const char *hazards, const char *steps)
{
    require("jq --version");
    sh("rm -rf mem log stuck");
    forgo_huge_pages();
    struct job *job = start("LD_PRELOAD=$BUILD/tests/hazards.so HAZARDS=no-cgroup,%s "
                            "exec peakmem --record=mem --log=log --interval=0.05 workload %s",
                            hazards, steps);
    await_true("jq -e '.peak_bytes / 1048576 > 480' mem/*.json");
    return job;
}

static void end_child_unseen(struct job *job, pid_t child)
{
    pid_t observer = await_child(job->pid, "pm-observer");
    kill(observer, SIGSTOP);
    await_state(observer, "T");
    send_text(job, "\n");
    await_state(child, "X");
    kill(observer, SIGCONT);
    /* Rows are closed at ticks. */
    await_true(format("(($(wc -l <log) > %ld + 2))", strtol(sh("wc -l <log").out, NULL, 10)));
}

static const struct record *final_record(struct job *job)
{
    finish(job);
    return record_from(sh("cat mem/*.json").out);
}

/* Whether the growth is in the peak too depends on how often the parent slept: see exited_test. */
TEST(a_childs_last_growth_is_covered_by_the_ceiling)
{
    static const char *const HAZARDS[] = {"", "no-loadavg,no-children"};
    for (size_t i = 0; i < COUNT_OF(HAZARDS); i++) {
        struct job *job = start_at_rest(HAZARDS[i], "take 300 " CHILD "wait await");
        end_child_unseen(job, await_child(await_child(job->pid, "workload"), "child"));
        assert_mib(final_record(job)->ceiling_bytes, 647, 660);
    }
}

TEST(an_orphans_last_growth_is_covered_by_the_ceiling)
{
    struct job *job = start_at_rest("", "daemon [ " CHILD "] take 300 count 10");
    await_out(job, "ready");
    end_child_unseen(job, await_child(job->pid, "child"));
    kill(job->pid, SIGRTMAX);
    assert_mib(final_record(job)->ceiling_bytes, 625, 660);
}

TEST(growth_beside_a_process_left_running_is_covered_or_the_gap_admitted)
{
    struct job *job = start_at_rest(
        "stuck-tick", "exec [ take 300 hold 60000 ] take 200 await file stuck 0 take 150");
    send_text(job, "\n");
    await_exit(job);
    await_true("jq -e '.exit_code == 0' mem/*.json");
    const struct record *record = record_from(sh("cat mem/*.json").out);
    assert_int_equal(record->left_running, 1);
    assert_mib(record->ceiling_bytes, record->coverage == COVERAGE_GAPS ? 500 : 625, 660);
}

TEST(a_parent_is_reread_when_its_child_is_gone_though_its_clock_has_not_moved)
{
    forgo_huge_pages();
    struct job *job = start("exec workload " CHILD "wait say over await");
    pid_t child = await_child(job->pid, "child");
    struct procfs procfs;
    struct tree tree;
    assert_true(procfs_open_own(&procfs));
    tree_open(&tree, &procfs, &(struct lineage){.root = job->pid, .launch_ticks = UNKNOWN});
    await_state(job->pid, "S");
    tree_read(&tree, 0.1);

    send_text(job, "\n");
    await_out(job, "over");
    await_state(job->pid, "S");
    struct tracked *parent = table_find(&tree.scan.table, job->pid);
    parent->cpu_ns = process_cpu_ns(job->pid);
    tree_read(&tree, 0.2);
    assert_null(table_find(&tree.scan.table, child));
    assert_mib(parent->process.counters.reaped_faults * procfs.page_bytes, 350, 355);
    tree_close(&tree);
    procfs_close(&procfs);
}

RUN_TESTS(T(a_childs_last_growth_is_covered_by_the_ceiling),
          T(an_orphans_last_growth_is_covered_by_the_ceiling),
          T(growth_beside_a_process_left_running_is_covered_or_the_gap_admitted),
          T(a_parent_is_reread_when_its_child_is_gone_though_its_clock_has_not_moved))
