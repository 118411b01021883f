#include "peakmem/kernel/cgroup.h"
#include "peakmem/kernel/proc_parse.h"

#include "check.h"

TEST(an_old_kernel_gives_the_same_figures_by_other_means)
{
    struct procfs procfs;
    struct proc_stat stat;
    struct proc_status status;
    struct proc_shares shares;
    assert_true(procfs_open(&procfs, unpack_fixture("proc-3.10")));
    procfs.page_bytes = 4096;

    assert_true(procfs_stat(&procfs, 42, 42, &stat));
    assert_string_equal(stat.name, "a) b (c");
    assert_true(stat.forked && stat.state == 'S' && stat.parent == 7 && stat.threads == 4);
    assert_true(stat.faults == 1503 && stat.reaped_faults == 21 && stat.start_ticks == 98765);

    assert_true(procfs_status(&procfs, 42, 42, &status));
    assert_true(status.anon_bytes == 90 * MIB && status.file_bytes == 10 * MIB);
    assert_true(status.shmem_bytes == UNKNOWN && status.rss_high_bytes == 150 * MIB);

    assert_true(procfs_shares(&procfs, 42, 42, &shares));
    assert_true(shares.anon_pss_bytes == 60 * MIB && shares.mapped_pss_bytes == 2560 * KIB);
    assert_true(shares.private_bytes == 30 * MIB && shares.swap_pss_bytes == 2 * MIB);

    assert_int_equal(procfs_last_pid(&procfs), 31337);
    assert_false(procfs_stat(&procfs, 43, 43, &stat));
    procfs_close(&procfs);
}

TEST(large_pages_are_not_taken_for_small_ones)
{
    struct proc_status status;
    assert_true(parse_statm("900 160 16 1 0 1 0\n", 64 * KIB, &status));
    assert_true(status.anon_bytes == 9 * MIB && status.file_bytes == MIB);
}

TEST(odd_names_and_broken_lines)
{
    const char *rest = " R 1 1 1 0 -1 0 5 0 0 0 0 0 0 0 20 0 1 0 9 0 0 0 1 1 0 0\n";
    struct proc_stat stat;
    assert_true(parse_stat(format("9 (x\n) Z 666 ()%s", rest), &stat));
    assert_true(stat.state == 'R' && stat.parent == 1 && stat.image == 0);
    assert_true(parse_stat(format("9 (a name far longer than sixteen)%s", rest), &stat));
    assert_int_equal(strlen(stat.name), PROCESS_NAME_SIZE - 1);
    assert_false(parse_stat("9 (cut) R 1 1", &stat));
    assert_false(parse_stat(")(", &stat));

    struct proc_status status;
    assert_false(parse_status("Name:\tVmRSS: 5 kB\nState:\tZ (zombie)\n", &status));
}

TEST(a_rollup_is_split_by_kind)
{
    struct proc_shares shares;
    assert_true(parse_smaps("55d0-7ffd ---p 0 00:00 0 [rollup]\nRss: 900 kB\nPss: 600 kB\n"
                            "Pss_Dirty: 1 kB\nPss_Anon: 300 kB\nPss_File: 100 kB\n"
                            "Pss_Shmem: 200 kB\nAnonymous: 400 kB\nSwap: 8 kB\nSwapPss: 4 kB\n",
                            &shares));
    assert_true(shares.anon_pss_bytes == 300 * KIB && shares.mapped_pss_bytes == 300 * KIB);
    assert_true(shares.shmem_pss_bytes == 200 * KIB && shares.swap_pss_bytes == 4 * KIB);
    assert_false(parse_smaps("", &shares));
}

TEST(each_cgroup_layout_yields_its_limit_and_figures)
{
    static const struct {
        const char *fixture;
        const char *job_id;
        int64_t limit_bytes, anon_bytes, peak_bytes, job_bytes, oom_kills;
        bool kills_group;
    } CASES[] = {
        {"cgroup-slurm-26.05", "77", 2 * GIB, 210 * MIB, 1280 * MIB, 401 * MIB, 2, true},
        {"cgroup-pbs", "4711.server", 8 * GIB, 500 * MIB, 3 * GIB, 500 * MIB, UNKNOWN, false},
        {"cgroup-kubernetes", "kubernetes", 512 * MIB, 100 * MIB, 200 * MIB, 100 * MIB, 0, true},
        {"cgroup-docker-v1", NULL, GIB, 10 * MIB, UNKNOWN, UNKNOWN, UNKNOWN, false},
        {"cgroup-hybrid", "1000", 16 * GIB, 21 * MIB, MIB, UNKNOWN, 5, false},
        {"cgroup-no-peak", NULL, 6 * GIB, 50 * MIB, UNKNOWN, UNKNOWN, UNKNOWN, false},
        {"cgroup-none", "1", UNKNOWN, 210 * MIB, UNKNOWN, UNKNOWN, UNKNOWN, false},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct cgroup cgroup;
        print_message("%s\n", CASES[i].fixture);
        cgroup_open(&cgroup, unpack_fixture(CASES[i].fixture), 0, CASES[i].job_id);
        struct cgroup_limit limit = cgroup_read_limit(&cgroup);
        struct cgroup_stats stats = cgroup_read_stats(&cgroup, true);
        assert_int_equal(limit.bytes, CASES[i].limit_bytes);
        assert_int_equal(limit.is_jobs, known(CASES[i].job_bytes));
        assert_int_equal(limit.kills_group, CASES[i].kills_group);
        assert_int_equal(stats.anon_bytes, CASES[i].anon_bytes);
        assert_int_equal(stats.peak_bytes, CASES[i].peak_bytes);
        struct cgroup_stats job = cgroup_read_job_stats(&cgroup);
        assert_int_equal(cgroup_held_bytes(&job), CASES[i].job_bytes);
        assert_int_equal(cgroup_read_oom_kills(&cgroup), CASES[i].oom_kills);
        cgroup_close(&cgroup);
    }
}

TEST(the_jobs_cgroup_is_found_under_each_scheduler)
{
    static const char *const CASES[][3] = {
        {"/slurm/uid_5/job_7", "/step_batch/task_0", "7"},
        {"/torque/12.head", "/R3", "12.head"},
        {"/lsf/main/job.345.9.17", "", "345"},
        {"/UGE/88.1", "/master", "88"},
        {"/htcondor/condor_execute_slot1_2@node", "/job.scope", NULL},
        {"", "/pbs_jobs.service/jobid/1000.head", "100.head"},
        {"", "/user.slice/user-1000.slice", "1000"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_int_equal(cgroup_job_length(format("%s%s", CASES[i][0], CASES[i][1]), CASES[i][2]),
                         strlen(CASES[i][0]));
}

TEST(a_cgroup_outside_our_namespace_is_none)
{
    struct text folder = {0};
    size_t mount_length = 0;
    assert_int_equal(cgroup_locate("0::/../other\n", "1 0 0:1 / /cg rw - cgroup2 none rw\n",
                                   &folder, &mount_length),
                     CGROUP_NONE);
    text_free(&folder);
}

TEST(maps_give_each_stretch_of_data_once_and_libraries_apart)
{
    struct extents data = {0};
    int64_t library_bytes =
        parse_maps("1000-3000 r--p 00000000 fe:01 7      /usr/lib/libm.so\n"
                   "3000-8000 r-xp 00002000 fe:01 7      /usr/lib/libm.so\n"
                   "8000-9000 rw-p 00007000 fe:01 7      /usr/lib/libm.so\n"
                   "9000-20000 rw-p 00000000 00:00 0     [heap]\n"
                   "100000-200000 r--s 00000000 fe:01 9  /data/an index\n"
                   "300000-400000 r--p 00080000 fe:01 9  /data/an index\n"
                   "500000-600000 r--s 00000000 fe:02 9  /other/disk\n"
                   "700000-800000 rw-s 00000000 00:01 0  /SYSV00000000 (deleted)\n"
                   "cut short",
                   &data);
    assert_int_equal(library_bytes, 32 * KIB);
    assert_int_equal(extents_merge(&data), 3 * MIB + 512 * KIB);
    assert_int_equal(data.count, 3);
    extents_free(&data);
}

TEST(kernel_memory_is_what_cannot_be_reclaimed_with_sockets)
{
    struct cgroup_stats stats = CGROUP_STATS_UNKNOWN;
    parse_memory_stat("anon 0\nkernel 900\nslab_reclaimable 300\npagetables 50\nsock 7\n",
                      CGROUP_V2, 0, &stats);
    assert_int_equal(stats.kernel_bytes, 607);
    parse_memory_stat("anon 0\npagetables 50\nslab_unreclaimable 20\nsock 7\n", CGROUP_V2, 0,
                      &stats);
    assert_int_equal(stats.kernel_bytes, 77);
}

TEST(lazily_freed_pages_are_the_anonymous_ones_on_no_anonymous_list)
{
    struct cgroup_stats stats = CGROUP_STATS_UNKNOWN;
    parse_memory_stat("anon 800\nshmem 100\nactive_anon 250\ninactive_anon 50\n", CGROUP_V2, 0,
                      &stats);
    assert_int_equal(stats.lazy_free_bytes, 600);
    stats = CGROUP_STATS_UNKNOWN;
    parse_memory_stat("total_rss 800\n", CGROUP_V1, 0, &stats);
    assert_false(known(stats.lazy_free_bytes));
}

RUN_TESTS(T(an_old_kernel_gives_the_same_figures_by_other_means),
          T(large_pages_are_not_taken_for_small_ones), T(odd_names_and_broken_lines),
          T(a_rollup_is_split_by_kind), T(each_cgroup_layout_yields_its_limit_and_figures),
          T(the_jobs_cgroup_is_found_under_each_scheduler),
          T(a_cgroup_outside_our_namespace_is_none),
          T(maps_give_each_stretch_of_data_once_and_libraries_apart),
          T(kernel_memory_is_what_cannot_be_reclaimed_with_sockets),
          T(lazily_freed_pages_are_the_anonymous_ones_on_no_anonymous_list))
