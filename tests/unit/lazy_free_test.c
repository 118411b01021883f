/* Pages given back with MADV_FREE, on scripted readings. */
#include "script.h"

static void walk_finds_free(int64_t mib)
{
    int64_t held_mib = counters(1)->held_bytes[KIND_ANON] / MIB;
    walked(1, KIND_ANON, held_mib, held_mib);
    script.shares[1].lazy_free_bytes = mib * MIB;
    tick();
}

static void grow_to(int64_t mib, int64_t counted_free_mib)
{
    hold(1, KIND_ANON, mib);
    cgroup()->anon_bytes = mib * MIB;
    cgroup()->lazy_free_bytes = counted_free_mib * MIB;
    tick();
}

/* Takes 200, and after a rest frees it and takes 200 more. */
static void begin_with_one_block_freed(void)
{
    begin(0);
    spawn(1, 0, 0);
    grow_to(200, 0);
    tick();
    grow_to(300, 200);
    grow_to(400, 200);
    script.is_idle = true;
    tick();
}

TEST(freed_pages_leave_the_peak_once_a_walk_has_found_them)
{
    begin_with_one_block_freed();
    assert_figures(400, 400);
    assert_mib(snapshot_total(&script.estimate.confirmed_peak), 200, 200);
    assert_mib(script.estimate.lazy_doubt_bytes, 200, 200);
    walk_finds_free(200);
    last_tick(400);
    assert_figures(200, 200);
    assert_mib(script.estimate.lazy_free_bytes, 200, 200);
}

TEST(those_that_no_walk_finds_were_a_strangers_or_were_written_again)
{
    for (int64_t found_mib = 0; found_mib < 200; found_mib += 50) {
        begin_with_one_block_freed();
        walk_finds_free(found_mib);
        assert_figures(400 - found_mib, 400 - found_mib);
    }
    begin_with_one_block_freed();
    last_tick(400);
    assert_figures(400, 400);
}

TEST(a_strangers_count_that_comes_and_goes_hides_no_peak)
{
    begin_with_one_block_freed();
    grow_to(100, 0);
    walk_finds_free(0);
    assert_figures(400, 400);
}

TEST(once_freed_pages_are_seen_to_be_used_again_all_of_them_count)
{
    begin_with_one_block_freed();
    walk_finds_free(200);
    script.is_idle = false;
    tick();
    assert_mib(script.estimate.lazy_doubt_bytes, 200, 200);
    walk_finds_free(150);
    walk_finds_free(200);
    assert_figures(400, 400);
}

TEST(work_at_the_end_that_no_walk_checked_may_have_used_them_again)
{
    for (int checked_ticks = 0; checked_ticks <= 10; checked_ticks += 10) {
        begin_with_one_block_freed();
        walk_finds_free(200);
        script.is_idle = false;
        for (int i = 0; i < checked_ticks; i++)
            walk_finds_free(200);
        tick();
        last_tick(400);
        assert_mib(script.estimate.ceiling.bytes, checked_ticks ? 200 : 400,
                   checked_ticks ? 200 : 400);
    }
}

TEST(pages_that_were_in_use_at_once_count_though_no_tick_saw_them_so)
{
    begin(0);
    spawn(1, 0, 0);
    grow_to(200, 0);
    grow_to(300, 300);
    walk_finds_free(300);
    assert_figures(300, 300);
}

TEST(growth_after_the_last_tick_counts_beside_freed_pages)
{
    begin_with_one_block_freed();
    walk_finds_free(200);
    hold(1, KIND_ANON, 500);
    last_tick(500);
    assert_figures(300, 300);
}

RUN_TESTS(T(freed_pages_leave_the_peak_once_a_walk_has_found_them),
          T(those_that_no_walk_finds_were_a_strangers_or_were_written_again),
          T(a_strangers_count_that_comes_and_goes_hides_no_peak),
          T(once_freed_pages_are_seen_to_be_used_again_all_of_them_count),
          T(work_at_the_end_that_no_walk_checked_may_have_used_them_again),
          T(pages_that_were_in_use_at_once_count_though_no_tick_saw_them_so),
          T(growth_after_the_last_tick_counts_beside_freed_pages))
