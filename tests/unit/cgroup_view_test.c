/* What the cgroup adds to the estimate, on scripted readings. */
#include "script.h"

/* One process of 100, beside 500 of page cache. */
static void begin_in_own_cgroup(int64_t page_bytes)
{
    struct launch_facts launch = launch_in(0);
    launch.page_bytes = page_bytes;
    begin_with(launch);
    script.next.cgroup.is_ours = script.next.cgroup.was_still = true;
    spawn(1, 0, 100);
    cgroup()->anon_bytes = 100 * MIB;
    cgroup()->usage_bytes = cgroup()->peak_bytes = 600 * MIB;
    cgroup()->faults = cgroup()->huge_faults = 0;
    tick();
}

TEST(the_cgroup_corroborates_doubt_and_a_walk_takes_back_a_strangers_growth)
{
    begin_pool(1000);
    both_forks_fault(100);
    cgroup()->anon_bytes += 150 * MIB;
    tick();
    assert_figures(450, 500);
    cgroup()->anon_bytes += 900 * MIB;
    tick();
    assert_figures(500, 500);
    walk_finds_all_shared();
    assert_figures(300, 300);
}

TEST(even_a_shared_cgroup_caps_the_ceiling)
{
    begin_pool(20);
    both_forks_fault(300);
    tick();
    assert_figures(300, 320);
}

TEST(a_cgroup_of_our_own_resolves_doubt_and_shows_unmapped_data)
{
    begin_pool(5);
    script.next.cgroup.is_ours = true;
    both_forks_fault(200);
    cgroup()->anon_bytes += 120 * MIB;
    cgroup()->shmem_bytes = 80 * MIB;
    tick();
    assert_figures(500, 505);
    assert_int_equal(script.estimate.peak.source, SOURCE_CGROUP);
}

TEST(a_baseline_that_held_a_departed_strangers_memory_hides_nothing)
{
    begin_pool(100);
    script.next.cgroup.is_ours = true;
    cgroup()->anon_bytes = 300 * MIB;
    for (int i = 0; i < 3; i++)
        tick();
    both_forks_fault(200);
    cgroup()->anon_bytes += 400 * MIB;
    tick();
    assert_figures(700, 700);
}

TEST(unmapped_data_in_a_shared_cgroup_is_only_ceiling)
{
    begin_pool(5);
    cgroup()->shmem_bytes = 80 * MIB;
    tick();
    cgroup()->shmem_bytes = 0;
    tick();
    walk_finds_all_shared();
    assert_figures(300, 380);
}

TEST(a_rise_in_the_cgroups_peak_counts_less_cache_and_only_with_faults)
{
    for (int64_t faulted_mib = 0; faulted_mib <= 900; faulted_mib += 900) {
        begin_in_own_cgroup(4096);
        cgroup()->usage_bytes += 50 * MIB;
        cgroup()->peak_bytes += 250 * MIB;
        cgroup()->faults += faulted_mib * PAGES_PER_MIB;
        tick();
        assert_figures(faulted_mib ? 300 : 100, faulted_mib ? 300 : 100);
    }
}

TEST(one_huge_fault_explains_more_where_pages_are_larger)
{
    for (int64_t page_kib = 16; page_kib <= 64; page_kib *= 4) {
        begin_in_own_cgroup(page_kib * KIB);
        cgroup()->peak_bytes += 512 * MIB;
        cgroup()->huge_faults++;
        cgroup()->faults++;
        tick();
        assert_int_equal(snapshot_total(&script.estimate.peak) / MIB, page_kib == 16 ? 132 : 612);
    }
}

TEST(the_rest_of_the_job_is_what_it_held_beyond_us)
{
    struct launch_facts launch = launch_in(UNKNOWN);
    launch.job_bytes = 50 * MIB;
    begin_with(launch);
    spawn(1, 0, 100);
    hold(1, KIND_FILE, 500);
    script.next.cgroup.job_bytes = 150 * MIB;
    tick();
    assert_int_equal(script.estimate.other_bytes, 50 * MIB);
    hold(1, KIND_ANON, 300);
    hold(1, KIND_ANON, 100);
    tick();
    assert_int_equal(script.estimate.other_bytes, 50 * MIB);
}

TEST(tmpfs_data_that_came_while_the_tree_was_idle_is_a_strangers)
{
    begin_pool(5);
    script.is_idle = true;
    tick();
    tick();
    cgroup()->shmem_bytes = 600 * MIB;
    tick();
    assert_figures(300, 300);

    script.is_idle = false;
    cgroup()->shmem_bytes += 80 * MIB;
    tick();
    assert_figures(300, 380);

    script.is_idle = true;
    tick();
    tick();
    cgroup()->shmem_bytes -= 600 * MIB;
    tick();
    hold(1, KIND_ANON, 400);
    cgroup()->anon_bytes += 100 * MIB;
    tick();
    assert_figures(400, 480);
}

TEST(kernel_memory_counts_in_a_cgroup_of_our_own)
{
    for (int is_ours = 0; is_ours <= 1; is_ours++) {
        begin_pool(0);
        script.next.cgroup.is_ours = is_ours;
        cgroup()->kernel_bytes = 10 * MIB;
        tick();
        cgroup()->kernel_bytes = 510 * MIB;
        tick();
        assert_figures(is_ours ? 800 : 300, is_ours ? 800 : 300);
    }
}

TEST(on_v1_kernel_memory_that_rose_with_the_machines_caches_does_not)
{
    begin_pool(0);
    script.next.cgroup.is_ours = true;
    cgroup()->kernel_bytes = cgroup()->machine_slab_bytes = 0;
    tick();
    cgroup()->kernel_bytes = 500 * MIB;
    cgroup()->machine_slab_bytes = 400 * MIB;
    tick();
    assert_figures(400, 400);
}

TEST(on_256_cpus_counters_that_lag_do_not_lose_the_cgroup)
{
    begin(0);
    script.next.cgroup =
        (struct cgroup_reading){*cgroup(), .is_ours = true, .cpus = 256, .job_bytes = UNKNOWN};
    add_pool();
    cgroup()->anon_bytes -= 60 * MIB;
    for (int i = 0; i < 5; i++)
        tick();
    both_forks_fault(300);
    cgroup()->anon_bytes += 200 * MIB;
    tick();
    assert_int_equal(script.estimate.peak.source, SOURCE_CGROUP);
    assert_between(500 * MIB, script.estimate.certain_peak_bytes, script.estimate.ceiling.bytes);
    assert_mib(script.estimate.ceiling.bytes, 500, 564);
}

TEST(faults_add_no_more_than_the_cgroups_high_mark_leaves_room_for)
{
    begin_in_own_cgroup(4096);
    counters(1)->reaped_faults += 900L * PAGES_PER_MIB;
    cgroup()->peak_bytes += 50 * MIB;
    tick();
    assert_figures(100, 150);
}

TEST(a_total_that_is_short_once_still_caps_but_one_that_stays_short_does_not)
{
    begin_pool(10);
    both_forks_fault(100);
    tick();
    cgroup()->anon_bytes -= 50 * MIB;
    tick();
    assert_figures(300, 310);
    tick();
    tick();
    assert_figures(300, 500);
}

TEST(tmpfs_data_that_comes_while_the_tree_only_computes_is_a_strangers)
{
    for (int only_computes = 0; only_computes <= 1; only_computes++) {
        begin(0);
        script.only_computes = only_computes;
        cgroup()->anon_bytes = 100 * MIB;
        spawn(1, 0, 100);
        tick();
        cgroup()->shmem_bytes = 600 * MIB;
        tick();
        assert_mib(script.estimate.ceiling.bytes, only_computes ? 100 : 700,
                   only_computes ? 135 : 700);
    }
}

TEST(new_tmpfs_data_is_not_hidden_by_mapping_older_data)
{
    struct launch_facts launch = launch_in(0);
    launch.stats.shmem_bytes = 400 * MIB;
    begin_with(launch);
    spawn(1, 0, 0);
    cgroup()->shmem_bytes += 300 * MIB;
    tick();
    map_data(1, KIND_SHMEM, 400, 400);
    tick();
    assert_figures(400, 700);
}

TEST(a_rise_in_the_cgroups_peak_with_no_faults_and_a_still_cache_may_be_tmpfs)
{
    begin_in_own_cgroup(4096);
    cgroup()->peak_bytes += 400 * MIB;
    tick();
    last_tick(100);
    assert_figures(100, 500);
}

TEST(memory_that_a_slow_exit_still_holds_is_not_the_rest_of_the_job)
{
    struct launch_facts launch = launch_in(UNKNOWN);
    launch.job_bytes = 5 * MIB;
    begin_with(launch);
    spawn(1, 0, 190);
    script.next.cgroup.job_bytes = 195 * MIB;
    tick();
    hold(1, KIND_ANON, 10);
    tick();
    tick();
    last_tick(200);
    assert_mib(script.estimate.other_bytes, 0, 5);
}

TEST(a_peak_that_shows_only_after_the_exit_is_not_also_the_rest_of_the_job)
{
    for (int was_seen = 0; was_seen <= 1; was_seen++) {
        struct launch_facts launch = launch_in(UNKNOWN);
        launch.job_bytes = 50 * MIB;
        begin_with(launch);
        spawn(1, 0, 190);
        script.next.cgroup.job_bytes = 240 * MIB;
        if (was_seen)
            tick();
        become_zombie(1);
        tick();
        last_tick(200);
        assert_mib(script.estimate.other_bytes, 50, 50);
    }
}

TEST(a_command_too_brief_for_any_tick_has_the_job_as_it_was_at_launch_beside_it)
{
    struct launch_facts launch = launch_in(UNKNOWN);
    launch.job_bytes = 50 * MIB;
    begin_with(launch);
    last_tick(20);
    assert_mib(script.estimate.other_bytes, 50, 50);
}

RUN_TESTS(T(the_cgroup_corroborates_doubt_and_a_walk_takes_back_a_strangers_growth),
          T(even_a_shared_cgroup_caps_the_ceiling),
          T(a_cgroup_of_our_own_resolves_doubt_and_shows_unmapped_data),
          T(a_baseline_that_held_a_departed_strangers_memory_hides_nothing),
          T(unmapped_data_in_a_shared_cgroup_is_only_ceiling),
          T(a_rise_in_the_cgroups_peak_counts_less_cache_and_only_with_faults),
          T(one_huge_fault_explains_more_where_pages_are_larger),
          T(the_rest_of_the_job_is_what_it_held_beyond_us),
          T(tmpfs_data_that_came_while_the_tree_was_idle_is_a_strangers),
          T(kernel_memory_counts_in_a_cgroup_of_our_own),
          T(on_v1_kernel_memory_that_rose_with_the_machines_caches_does_not),
          T(on_256_cpus_counters_that_lag_do_not_lose_the_cgroup),
          T(faults_add_no_more_than_the_cgroups_high_mark_leaves_room_for),
          T(a_total_that_is_short_once_still_caps_but_one_that_stays_short_does_not),
          T(tmpfs_data_that_comes_while_the_tree_only_computes_is_a_strangers),
          T(new_tmpfs_data_is_not_hidden_by_mapping_older_data),
          T(a_rise_in_the_cgroups_peak_with_no_faults_and_a_still_cache_may_be_tmpfs),
          T(memory_that_a_slow_exit_still_holds_is_not_the_rest_of_the_job),
          T(a_peak_that_shows_only_after_the_exit_is_not_also_the_rest_of_the_job),
          T(a_command_too_brief_for_any_tick_has_the_job_as_it_was_at_launch_beside_it))
