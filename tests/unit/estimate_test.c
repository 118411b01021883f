/* Forks, spikes and page walks, on scripted readings. */
#include "script.h"

#include "peakmem/measure/summary.h"

TEST(forks_start_at_nothing_and_their_growth_counts_at_once)
{
    begin_pool(UNKNOWN);
    assert_figures(300, 300);
    hold(2, KIND_ANON, 350);
    hold(3, KIND_ANON, 400);
    tick();
    assert_figures(450, 450);
}

TEST(a_family_holds_its_largest_member_after_the_parent_leaves)
{
    begin_pool(UNKNOWN);
    reap(1);
    spawn(4, 0, 100);
    tick();
    assert_figures(400, 400);
}

TEST(exec_leaves_the_family)
{
    begin_pool(UNKNOWN);
    *counters(2) = (struct counters){.image = 2, .has_memory = true};
    hold(2, KIND_ANON, 300);
    tick();
    assert_figures(600, 600);
}

TEST(an_orphaned_fork_is_not_counted_twice)
{
    begin(UNKNOWN);
    spawn(1, 0, 300);
    tick();
    fork_from(1, 3);
    script.processes[3].parent_id = 0;
    tick();
    assert_figures(300, 600);
}

TEST(peaks_from_different_moments_are_not_added)
{
    begin(UNKNOWN);
    spawn(1, 0, 300);
    spawn(2, 1, 0);
    tick();
    hold(1, KIND_ANON, 0);
    hold(2, KIND_ANON, 300);
    tick();
    assert_figures(300, 300);
}

TEST(a_spike_between_ticks_lands_on_what_the_others_held_throughout)
{
    begin(UNKNOWN);
    spawn(1, 0, 200);
    spawn(2, 1, 10);
    spawn(3, 1, 10);
    tick();
    for (int id = 2; id <= 3; id++) {
        hold(id, KIND_ANON, 110);
        hold(id, KIND_ANON, 10);
    }
    tick();
    assert_figures(320, 420);
    assert_int_equal(script.estimate.ceiling.cause, DOUBT_UNSEEN);
}

/* Three workers that are first seen late: 2 has read half of a file, and 3 and 4 have had a spike
 * of `kind`. */
static void see_workers_after_spikes(enum kind kind)
{
    begin(UNKNOWN);
    spawn(1, 0, 0);
    tick();
    for (int id = 2; id <= 4; id++)
        fork_from(1, id);
    map_data(2, KIND_FILE, 320, 640);
    for (int id = 3; id <= 4; id++) {
        hold(id, kind, 640);
        hold(id, kind, 0);
    }
    tick();
}

TEST(a_spike_of_few_faults_is_in_the_file_that_another_is_then_seen_to_map)
{
    see_workers_after_spikes(KIND_FILE);
    assert_figures(640, 720);
    see_workers_after_spikes(KIND_ANON);
    assert_figures(640, 1600);
}

TEST(a_spike_that_only_catches_up_with_a_sharer_adds_nothing_certain)
{
    begin(UNKNOWN);
    spawn(1, 0, 0);
    spawn(2, 1, 0);
    map_data(1, KIND_FILE, 300, 300);
    map_data(2, KIND_FILE, 100, 300);
    tick();
    hold(2, KIND_FILE, 300);
    hold(2, KIND_FILE, 290);
    tick();
    assert_figures(300, 310);
}

TEST(unexplained_faults_are_doubt_until_a_walk_disproves_them)
{
    begin_pool(UNKNOWN);
    both_forks_fault(100);
    tick();
    assert_figures(300, 500);
    walk_finds_all_shared();
    assert_figures(300, 300);
}

TEST(doubt_that_left_before_the_walk_stays_in_the_ceiling)
{
    begin_pool(UNKNOWN);
    both_forks_fault(100);
    tick();
    reap(2);
    reap(3);
    tick();
    walked(1, KIND_ANON, 300, 300);
    tick();
    assert_figures(300, 500);
}

TEST(a_walk_during_which_a_sharer_exits_adds_nothing)
{
    begin_pool(UNKNOWN);
    walked(2, KIND_ANON, 100, 0);
    walked(3, KIND_ANON, 100, 0);
    reap(2);
    reap(3);
    walked(1, KIND_ANON, 300, 300);
    tick();
    assert_figures(300, 300);
}

TEST(a_walk_overrules_a_ceiling_that_huge_pages_fooled)
{
    begin_pool(UNKNOWN);
    for (int id = 1; id <= 3; id++)
        walked(id, KIND_ANON, 300, 300);
    tick();
    assert_figures(900, 900);
    fork_from(1, 4);
    hold(1, KIND_ANON, 0);
    tick();
    assert_mib(script.estimate.ceiling_now_bytes, 900, 900);
}

TEST(a_file_shared_with_outsiders_counts_in_full_and_libraries_raise_no_ceiling)
{
    begin_pool(UNKNOWN);
    hold(2, KIND_FILE, 10);
    hold(3, KIND_FILE, 10);
    tick();
    assert_figures(310, 310);
    hold(2, KIND_FILE, 400);
    hold(3, KIND_FILE, 400);
    tick();
    assert_figures(700, 1084);
    walked(2, KIND_FILE, 50, 0);
    walked(3, KIND_FILE, 50, 0);
    walk_finds_all_shared();
    assert_figures(700, 700);
}

TEST(mapping_a_file_in_large_pages_is_not_taken_for_copying)
{
    struct launch_facts launch = launch_in(UNKNOWN);
    launch.page_bytes = 64 * KIB;
    begin_with(launch);
    add_pool();
    hold(2, KIND_FILE, 200);
    tick();
    assert_figures(500, 500);
}

TEST(a_timeline_keeps_each_buckets_highest_value_for_a_week)
{
    static struct timeline timeline;
    for (int second = 0; second < 7 * 86400; second++)
        timeline_add(&timeline, second, MIB, second == 500000 ? GIB : 0);
    assert_between(timeline.series.count, TIMELINE_BUCKETS / 2.0, TIMELINE_BUCKETS);
    for (size_t i = 0; i < timeline.series.count; i++)
        assert_int_equal(timeline.series.bytes[i],
                         i == (size_t)(500000 / timeline.bucket_s) ? GIB : MIB);
}

TEST(processes_that_come_and_go_leave_nothing_behind)
{
    enum { AT_ONCE = 4 };
    struct process workers[AT_ONCE];
    const struct process *listed[AT_ONCE];
    begin(UNKNOWN);
    for (int first = 1; first < 50000; first++) {
        for (int i = 0; i < AT_ONCE; i++) {
            workers[i] = (struct process){first + i, .counters = {{MIB}, .has_memory = true}};
            listed[i] = &workers[i];
        }
        script.estimate =
            estimator_tick(&script.estimator, &(struct tick){.processes = listed,
                                                             .process_count = AT_ONCE,
                                                             .cgroup = CGROUP_NOT_READ});
    }
    const struct members *members = &script.estimator.members;
    int pools = 0;
    for (const struct pool *pool = members->pools; pool; pool = pool->next)
        pools++;
    assert_true(members->capacity <= 16 && pools <= 16);
    assert_figures(AT_ONCE, AT_ONCE);
}

TEST(a_log_row_holds_no_doubt_that_a_walk_may_take_back)
{
    struct row row = {0};
    begin_pool(1000);
    both_forks_fault(100);
    cgroup()->anon_bytes += 150 * MIB;
    tick();
    row_observe(&row, &script.estimate);
    struct row closed = row_close(&row, &script.estimate);
    assert_mib(snapshot_total(&closed.high), 300, 300);
    walk_finds_all_shared();
    assert_figures(300, 300);
}

TEST(a_peak_that_is_confirmed_late_goes_into_the_row_of_that_time)
{
    struct row row = {0};
    begin_pool(1000);
    both_forks_fault(100);
    cgroup()->anon_bytes += 150 * MIB;
    tick();
    row_close(&row, &script.estimate);
    last_tick(300);
    row_observe(&row, &script.estimate);
    struct row closed = row_close(&row, &script.estimate);
    assert_mib(snapshot_total(&closed.high), 450, 450);
}

TEST(huge_pages_that_replace_shared_ones_are_doubt_in_full)
{
    begin(UNKNOWN);
    spawn(1, 0, 0);
    fault_huge(1, 400, true);
    tick();
    fork_from(1, 2);
    tick();
    fault_huge(1, 400, false);
    tick();
    assert_figures(400, 800);
}

TEST(a_strangers_huge_faults_are_not_laid_on_a_tree_that_uses_none)
{
    begin_pool(UNKNOWN);
    both_forks_fault(10);
    cgroup()->huge_faults += 1000;
    tick();
    assert_figures(300, 320);
}

TEST(growth_in_huge_pages_leaves_no_doubt)
{
    begin_pool(UNKNOWN);
    for (int round = 0; round < 5; round++) {
        fault_huge(2, 100, true);
        fault_huge(3, 100, true);
        tick();
    }
    assert_figures(1300, 1300);
}

TEST(processes_hold_no_more_of_a_file_or_segment_than_its_length)
{
    for (enum kind kind = KIND_SHMEM; kind <= KIND_FILE; kind++) {
        begin(UNKNOWN);
        for (int id = 1; id <= 3; id++) {
            spawn(id, 0, 100);
            map_data(id, kind, 9000, 9000);
        }
        tick();
        assert_figures(9300, 9300);
        assert_int_equal(script.estimate.doubt_bytes, 0);
    }
}

TEST(different_files_stay_in_the_ceiling)
{
    begin_pool(UNKNOWN);
    map_data(2, KIND_FILE, 40, 80);
    map_data(3, KIND_FILE, 40, 80);
    tick();
    assert_figures(340, 380);
}

TEST(briefly_mapping_what_another_holds_adds_only_what_its_faults_could)
{
    begin(UNKNOWN);
    spawn(2, 0, 200);
    spawn(3, 0, 100);
    map_data(2, KIND_FILE, 320, 320);
    tick();
    hold(3, KIND_FILE, 320);
    hold(3, KIND_FILE, 0);
    tick();
    assert_figures(620, 640);
}

TEST(memory_without_files_keeps_a_high_mark_of_its_own)
{
    begin(UNKNOWN);
    spawn(1, 0, 1);
    map_data(1, KIND_FILE, 400, 400);
    tick();
    hold(1, KIND_FILE, 0);
    tick();
    hold(1, KIND_ANON, 300);
    tick();
    last_tick(401);
    assert_figures(401, 401);
    assert_mib(script.estimate.ceiling.nonfile_bytes, 300, 300);
}

TEST(pages_that_a_parent_wrote_and_left_to_its_fork_stay_in_the_ceiling)
{
    begin_pool(UNKNOWN);
    fault(1, 300);
    fork_from(1, 4);
    hold(1, KIND_ANON, 0);
    tick();
    assert_figures(300, 600);
    assert_mib(script.estimate.ceiling_now_bytes, 600, 600);
}

TEST(a_parent_left_alone_starts_its_next_forks_without_doubt)
{
    begin_pool(UNKNOWN);
    fault(1, 300);
    tick();
    reap(2);
    reap(3);
    tick();
    fork_from(1, 4);
    tick();
    assert_mib(script.estimate.ceiling_now_bytes, 300, 300);
}

TEST(a_walk_takes_doubt_back_though_an_idle_fork_has_ended_since)
{
    begin_pool(UNKNOWN);
    fault(2, 200);
    tick();
    reap(3);
    tick();
    walked(1, KIND_ANON, 150, 0);
    walked(2, KIND_ANON, 150, 0);
    tick();
    assert_figures(300, 300);
}

TEST(huge_faults_that_the_cgroup_shows_a_tick_early_still_count)
{
    begin(UNKNOWN);
    spawn(1, 0, 0);
    fault_huge(1, 400, true);
    tick();
    fork_from(1, 2);
    cgroup()->huge_faults += 200;
    tick();
    counters(1)->faults += 200;
    tick();
    assert_figures(400, 800);
}

TEST(a_timeline_dates_a_rise_from_the_tick_before_it_was_seen)
{
    static struct timeline timeline;
    timeline_add(&timeline, 0.055, MIB, 0);
    timeline_add(&timeline, 0.105, 0, GIB);
    for (size_t i = 0; i <= 10; i++)
        assert_int_equal(timeline.series.bytes[i], i < 5 ? MIB : GIB);
}

static void tick_into(struct summary *summary, int ticks)
{
    for (int i = 0; i < ticks; i++) {
        tick();
        summary_update(summary, &script.estimate);
    }
}

TEST(growth_that_only_ru_maxrss_shows_is_drawn_where_the_process_exited)
{
    static struct summary summary;
    begin(UNKNOWN);
    spawn(1, 0, 2);
    tick_into(&summary, 1);
    counters(1)->reaped_faults = 150L * PAGES_PER_MIB;
    tick_into(&summary, 3);
    assert_int_equal(summary.total.series.bytes[7], 2 * MIB);
    last_tick(150);
    summary_update(&summary, &script.estimate);
    assert_int_equal(summary.total.series.bytes[7], 150 * MIB);
    assert_int_equal(summary.total.series.bytes[17], 2 * MIB);
}

TEST(a_timeline_keeps_its_level_while_the_last_process_exits)
{
    static struct summary summary;
    begin(UNKNOWN);
    spawn(1, 0, 100);
    tick_into(&summary, 1);
    become_zombie(1);
    tick_into(&summary, 3);
    assert_int_equal(summary.total.series.bytes[17], 100 * MIB);
}

RUN_TESTS(T(forks_start_at_nothing_and_their_growth_counts_at_once),
          T(a_family_holds_its_largest_member_after_the_parent_leaves), T(exec_leaves_the_family),
          T(an_orphaned_fork_is_not_counted_twice), T(peaks_from_different_moments_are_not_added),
          T(a_spike_between_ticks_lands_on_what_the_others_held_throughout),
          T(a_spike_of_few_faults_is_in_the_file_that_another_is_then_seen_to_map),
          T(a_spike_that_only_catches_up_with_a_sharer_adds_nothing_certain),
          T(unexplained_faults_are_doubt_until_a_walk_disproves_them),
          T(doubt_that_left_before_the_walk_stays_in_the_ceiling),
          T(a_walk_during_which_a_sharer_exits_adds_nothing),
          T(a_walk_overrules_a_ceiling_that_huge_pages_fooled),
          T(a_file_shared_with_outsiders_counts_in_full_and_libraries_raise_no_ceiling),
          T(mapping_a_file_in_large_pages_is_not_taken_for_copying),
          T(a_timeline_keeps_each_buckets_highest_value_for_a_week),
          T(processes_that_come_and_go_leave_nothing_behind),
          T(a_log_row_holds_no_doubt_that_a_walk_may_take_back),
          T(a_peak_that_is_confirmed_late_goes_into_the_row_of_that_time),
          T(huge_pages_that_replace_shared_ones_are_doubt_in_full),
          T(a_strangers_huge_faults_are_not_laid_on_a_tree_that_uses_none),
          T(growth_in_huge_pages_leaves_no_doubt),
          T(processes_hold_no_more_of_a_file_or_segment_than_its_length),
          T(different_files_stay_in_the_ceiling),
          T(briefly_mapping_what_another_holds_adds_only_what_its_faults_could),
          T(memory_without_files_keeps_a_high_mark_of_its_own),
          T(pages_that_a_parent_wrote_and_left_to_its_fork_stay_in_the_ceiling),
          T(a_parent_left_alone_starts_its_next_forks_without_doubt),
          T(a_walk_takes_doubt_back_though_an_idle_fork_has_ended_since),
          T(huge_faults_that_the_cgroup_shows_a_tick_early_still_count),
          T(a_timeline_dates_a_rise_from_the_tick_before_it_was_seen),
          T(a_timeline_keeps_its_level_while_the_last_process_exits),
          T(growth_that_only_ru_maxrss_shows_is_drawn_where_the_process_exited))
