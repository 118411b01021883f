/* The peak of real process trees whose true peak is known. A stranger shares the cgroup, so that
 * the figure has to come from the processes; tests/guest covers a cgroup of our own. */
#include "shell.h"

#include <unistd.h>

static const struct shape {
    const char *steps;
    int64_t true_mib;
} SHAPES[] = {
    {"take 300", 300},
    {"hold 100 take 300 free hold 100", 300},
    {"reserve 4000 write 300 hold 100", 300},
    {"take 300 file cache 300 hold 100", 300},
    {"repeat 3 [ exec [ take 300 ] wait ]", 300},
    {"fork 1 [ take 300 free meet ] meet fork 1 [ take 300 free meet ] meet wait", 300},
    {"take 300 fork 5 [ meet ] meet hold 400 wait", 300},
    {"share 300 fork 4 [ write 300 meet ] meet hold 500 wait", 300},
    {"file data 300 fork 3 [ map data meet ] meet hold 500 wait", 300},
    {"file a 200 file b 200 exec [ map a hold 900 ] map b wait", 400},
    {"take 300 same-space [ hold 300 ] wait", 300},
    {"take 300 hold 300 exec [ hold 100 take 300 ] wait hold 100", 600},
    {"take 300 exec [ hold 200 take 300 free hold 200 ] wait", 600},
    {"daemon [ take 200 meet ] take 200 meet hold 300", 400},
    {"threads 1 [ take 200 exec [ take 200 hold 300 ] wait exit 0 ] end-thread", 400},
    {"take 200 fork 3 [ write 100 meet ] meet hold 500 wait", 500},
    {"take 200 fork 2 [ meet ] meet write 200 hold 500 wait", 400},
    {"take 200 fork 2 [ hide take 100 meet ] meet hold 300 wait", 400},
    {"file data 300 repeat 4 [ exec [ map data hold 900 ] hold 100 ] wait", 300},
    {"fork 4 [ name ')\n(\xff' take 100 meet ] meet hold 300 wait", 400},
};

static void assert_shapes_are_measured(const char *prefix, size_t first, size_t stride)
{
    for (size_t i = first; i < COUNT_OF(SHAPES); i += stride) {
        double truth = (double)SHAPES[i].true_mib;
        const struct record *record = measure_after(prefix, format("workload %s", SHAPES[i].steps));
        print_message("%+5.1f%%  %s\n", 100 * ((double)record->peak_bytes / MIB / truth - 1),
                      strchr(SHAPES[i].steps, '\n') ? "odd names" : SHAPES[i].steps);
        assert_int_equal(record->exit_code, 0);
        assert_mib(record->peak_bytes, 0.97 * truth, 1.05 * truth);
        assert_mib(record->request_bytes, 1.12 * truth, 1.27 * truth);
    }
}

TEST(each_shape_is_within_a_few_percent)
{
    start("exec workload await");
    assert_shapes_are_measured("", 0, 1);
}

TEST(a_stranger_that_takes_and_frees_memory_changes_nothing)
{
    start("exec workload repeat 9999 [ take 400 hold 200 free hold 150 ]");
    assert_shapes_are_measured("", 1, 2);
}

TEST(a_kernel_without_children_rollup_kcmp_pidfds_or_cgroups_changes_nothing)
{
    assert_shapes_are_measured("LD_PRELOAD=$BUILD/tests/hazards.so "
                               "HAZARDS=no-children,no-rollup,no-kcmp,no-pidfd,no-cgroup",
                               0, 1);
}

TEST(a_missing_or_faked_hint_about_new_pids_changes_nothing)
{
    write_file("loadavg", "0.00 0.00 0.00 1/9 1\n");
    assert_shapes_are_measured("LD_PRELOAD=$BUILD/tests/hazards.so HAZARDS=fake-loadavg", 11, 2);
    assert_shapes_are_measured("LD_PRELOAD=$BUILD/tests/hazards.so HAZARDS=no-loadavg,no-children",
                               11, 2);
}

TEST(copies_that_are_gone_at_once_are_covered_by_the_request)
{
    start("exec workload await");
    const struct record *record = measure("workload take 200 fork 3 [ write 200 meet ] meet wait");
    assert_mib(record->ceiling_bytes, 790, 830);
}

TEST(a_brief_spike_below_an_older_high_mark_is_covered_too)
{
    start("exec workload await");
    const struct record *record = measure(
        "workload take 100 free fork 1 [ take 200 meet ] meet hold 317 take 60 free hold 200 wait");
    assert_mib(record->ceiling_bytes, 258, 275);
}

TEST(the_peak_is_broken_down_by_kind_and_by_program)
{
    const struct record *record = measure("workload file data 40 map data share 60 write 60 fork 3 "
                                          "[ name worker take 50 meet ] meet hold 500");
    assert_int_equal(record->processes, 4);
    assert_mib(record->anon_bytes, 150, 153);
    assert_mib(record->shmem_bytes, 60, 61);
    assert_mib(record->file_bytes, 40, 45);
    assert_int_equal(record->anon_bytes + record->shmem_bytes + record->file_bytes +
                         record->swap_bytes + record->hugetlb_bytes + record->page_table_bytes +
                         or_zero(record->kernel_bytes),
                     record->peak_bytes);
    assert_string_equal(record->top[0].name, "worker");
    assert_int_equal(record->top[0].processes, 3);
    assert_mib(record->top[0].bytes, 148, 156);
}

TEST(what_the_caller_did_before_is_not_counted)
{
    assert_mib(measure_after("workload take 200; exec", "workload hold 200")->peak_bytes, 0.1, 20);
    const struct record *record =
        measure_after("workload take 200 hold 900 >&- 2>&- & exec", "workload hold 400");
    assert_mib(record->peak_bytes, 0.1, 20);
    assert_int_equal(record->left_running, 0);
}

TEST(a_crowd_is_followed_under_a_low_descriptor_limit)
{
    const struct record *record = measure_after(
        "ulimit -n 32;",
        "workload fork 300 [ meet ] meet hold 1200 exec [ take 300 hold 700 ] hold 2000");
    assert_int_equal(record->processes, 302);
    assert_mib(record->peak_bytes, 300, 345);
}

TEST(huge_pages_that_replace_a_forks_are_covered_by_the_request)
{
    start("exec workload await");
    const struct record *record =
        measure("workload huge 400 hold 50 fork 1 [ meet ] meet hold 50 renew hold 300 wait");
    assert_mib(record->request_bytes, 1.12 * 800, 1.27 * 800);
}

TEST(brief_jobs_two_at_a_time_are_not_added_up)
{
    start("exec workload await");
    write_file("Makefile", "all: $(shell seq 60)\n$(shell seq 60):\n\t@workload take 50 hold 10\n");
    assert_mib(measure_after("MAKEFLAGS=", "make -j2")->ceiling_bytes, 100, 130);
}

TEST(the_high_mark_without_files_is_of_any_moment)
{
    const struct record *record =
        measure("workload file data 400 map data hold 200 free take 300 hold 200");
    assert_mib(record->peak_bytes, 400, 410);
    assert_mib(record->nonfile_high_bytes, 300, 310);
}

TEST(lazily_freed_pages_are_left_out_and_kill_nothing)
{
    const struct record *record =
        measure("--kill-above=500M workload repeat 4 [ take 200 hold 300 free-lazily ] hold 300");
    assert_int_equal(record->exit_code, 0);
    assert_mib(record->lazy_free_bytes, 450, 610);
    assert_mib(record->ceiling_bytes, 200, 350);
}

#define SHM_FILE "/dev/shm/peakmem-test-%d"

TEST(tmpfs_data_counts_if_the_tree_wrote_it_and_not_if_a_stranger_did)
{
    require(
        "grep -q memory /proc/self/cgroup || grep -qw memory /sys/fs/cgroup/cgroup.controllers");
    const char *file = format(SHM_FILE, (int)getpid());
    struct job *stranger = start("exec workload await file %s 200 say written await", file);
    struct job *job = start("exec peakmem --record=mem --log=log --interval=0.1 workload await");
    await_true("(($(wc -l <log) > 4))");
    send_text(stranger, "\n");
    await_out(stranger, "written");
    finish(job);
    unlink(file);
    assert_mib(record_from(sh("cat mem/*").out)->ceiling_bytes, 0.1, 30);

    const struct record *record = measure("-c 'fallocate -l 200M %s; sleep 0.2'", file);
    unlink(file);
    assert_mib(record->ceiling_bytes, 195, 215);
}

TEST(workers_that_keep_mapping_and_unmapping_one_file_do_not_multiply_it)
{
    start("exec workload await");
    const struct record *record =
        measure("workload file data 300 fork 4 [ repeat 9 [ map data hold 20 free ] ] wait");
    assert_mib(record->peak_bytes, 297, 310);
    assert_mib(record->ceiling_bytes, 300, 450);
}

TEST(workers_that_swap_a_shared_file_for_their_own_are_added_up)
{
    const struct record *record = measure(
        "workload file s 60 file a 60 file b 60 file c 60 "
        "exec [ map s hold 600 free map a hold 1200 ] exec [ map s hold 600 free map b hold 1200 ] "
        "exec [ map s hold 600 free map c hold 1200 ] wait");
    assert_mib(record->ceiling_bytes, 180, 255);
}

TEST(lazily_freed_pages_that_are_written_again_still_count_for_kill_above)
{
    const struct record *record = measure(
        "--kill-above=300M workload repeat 6 [ take 100 free-lazily write 100 ] hold 30000");
    assert_int_equal(record->killed_for, KILLED_FOR_KILL_ABOVE);
}

RUN_TESTS(T(each_shape_is_within_a_few_percent),
          T(a_stranger_that_takes_and_frees_memory_changes_nothing),
          T(a_kernel_without_children_rollup_kcmp_pidfds_or_cgroups_changes_nothing),
          T(a_missing_or_faked_hint_about_new_pids_changes_nothing),
          T(copies_that_are_gone_at_once_are_covered_by_the_request),
          T(a_brief_spike_below_an_older_high_mark_is_covered_too),
          T(the_peak_is_broken_down_by_kind_and_by_program),
          T(what_the_caller_did_before_is_not_counted),
          T(a_crowd_is_followed_under_a_low_descriptor_limit),
          T(huge_pages_that_replace_a_forks_are_covered_by_the_request),
          T(brief_jobs_two_at_a_time_are_not_added_up),
          T(the_high_mark_without_files_is_of_any_moment),
          T(lazily_freed_pages_are_left_out_and_kill_nothing),
          T(tmpfs_data_counts_if_the_tree_wrote_it_and_not_if_a_stranger_did),
          T(workers_that_keep_mapping_and_unmapping_one_file_do_not_multiply_it),
          T(workers_that_swap_a_shared_file_for_their_own_are_added_up),
          T(lazily_freed_pages_that_are_written_again_still_count_for_kill_above))
