/* Ranks on several nodes, and groups of runs. */
#include "peakmem/report/render/forms.h"

#include "merging.h"

TEST(a_run_needs_what_its_heaviest_node_needs)
{
    begin();
    for (int rank = 0; rank < 8; rank++) {
        draft_rank(rank, 8, rank < 4 ? "head" : "n2", rank == 0 ? 700 : 100);
        keep();
        keep();
    }
    const char *text = merged();
    assert_int_equal(collection.run_count, 1);
    assert_contains(text, "700 MiB the largest, rank 0 on head 100 MiB the median");
    assert_contains(text, "100 MiB the smallest, rank 1");
    assert_contains(text, "1000 MiB head, 4 ranks: the heaviest 400 MiB n2, 4 ranks");
    assert_contains(text, "#SBATCH --mem=1200M");
}

TEST(shared_pages_count_once_even_those_shared_with_outsiders)
{
    static const int64_t SHARES_MIB[] = {100, 25};
    for (size_t i = 0; i < COUNT_OF(SHARES_MIB); i++) {
        begin();
        for (int rank = 0; rank < 4; rank++) {
            draft_rank(rank, 4, "n1", 450)->shmem_bytes = 400 * MIB;
            record.pss_bytes = (50 + SHARES_MIB[i]) * MIB;
            keep();
        }
        merged();
        assert_mib(collection.runs[0]->nodes[0].peak_bytes, 600, 600);
    }
}

TEST(what_every_rank_sees_of_the_job_is_not_multiplied)
{
    begin();
    for (int rank = 0; rank < 4; rank++) {
        draft_rank(rank, 4, "n1", 100)->ceiling_bytes = 300 * MIB;
        record.unmapped_bytes = 200 * MIB;
        record.other_bytes = 350 * MIB;
        keep();
    }
    merged();
    assert_mib(collection.runs[0]->nodes[0].ceiling_bytes, 600, 600);
    assert_mib(node_need(collection.runs[0]->nodes), 650, 650);
}

TEST(timelines_are_aligned_by_the_clock)
{
    /* Rank 0 peaks from 30 s to 40 s. Rank 1 peaks as far into its own, later, life, or earlier. */
    static const int64_t EXPECTED_MIB[] = {600, 1000};
    for (size_t meets = 0; meets < 2; meets++) {
        begin();
        for (int rank = 0; rank < 2; rank++) {
            draft_rank(rank, 2, "n1", 500)->start += 20 * rank;
            record.timeline_bucket_s = 10;
            record.timeline.count = 10;
            for (size_t i = 0; i < 10; i++)
                record.timeline.bytes[i] = (i == (rank && meets ? 1 : 3) ? 500 : 100) * MIB;
            keep();
        }
        merged();
        assert_mib(collection.runs[0]->nodes[0].peak_bytes, EXPECTED_MIB[meets],
                   EXPECTED_MIB[meets] + 1);
    }
}

static void add_launch(const char *id, double start_s, int missing_rank, int64_t peak_mib)
{
    for (int rank = 3; rank >= 0; rank--) {
        draft_rank(rank, 4, "n1", peak_mib)->launch_id = id;
        record.start += start_s + 0.01 * (3 - rank);
        if (rank != missing_rank)
            keep();
    }
}

TEST(launches_stay_apart_with_no_id_or_a_repeated_one)
{
    static const char *const IDS[] = {NULL, "again"};
    static const double SECOND_STARTS_S[] = {50, 100.1, 90000};
    for (size_t id = 0; id < COUNT_OF(IDS); id++) {
        for (size_t i = 0; i < COUNT_OF(SECOND_STARTS_S); i++) {
            begin();
            add_launch(IDS[id], 0, 3, 100);
            add_launch(IDS[id], SECOND_STARTS_S[i], UNKNOWN, 200);
            const char *text = merged();
            assert_int_equal(collection.run_count, 2);
            assert_mib(collection.runs[0]->nodes[0].peak_bytes, 300, 300);
            assert_mib(collection.runs[1]->nodes[0].peak_bytes, 800, 800);
            assert_contains(text, "missing rank 3");
            assert_contains(text, ">=300 MiB");
        }
    }
}

TEST(an_array_names_its_failed_tasks_and_gets_one_request)
{
    begin();
    for (int task = 1; task <= 100; task++) {
        draft(task, task, 10)->array_task_id = task;
        record.array_job_id = "12";
        record.limit_bytes = 150 * MIB;
        record.exit_code = task >= 7 && task <= 9;
        record.killed_for = task == 42 ? KILLED_FOR_OOM : KILLED_FOR_NOTHING;
        keep();
    }
    const char *text = merged();
    assert_contains(text, "median 52.0 MiB, 95th percentile 96.0 MiB, maximum 100 MiB");
    assert_contains(text, "array task 42 of job 12: killed for memory");
    assert_contains(text, "array tasks 7-9 of job 12: exited with an error");
    assert_contains(text, "--mem=300M # a guess");
    assert_contains(text, "12_42 ");
    assert_contains(text, "40 of 100 runs");
    assert_lacks(text, "--time");
}

TEST(groups_go_by_label_and_cover_the_longest_run_too)
{
    begin();
    draft(1000, 0, 10);
    keep();
    draft(10, 20, 3600);
    keep();
    draft(300, 40, 10)->label = "small";
    keep();
    const char *text = merged();
    assert_int_equal(collection.group_count, 2);
    assert_contains(text, "--mem=1200M # peak + 20% #SBATCH --time=01:09:00");
    assert_contains(text, "small: 1 run");
}

TEST(a_stale_running_record_is_lost_and_a_later_copy_wins)
{
    begin();
    draft(100, 0, 10)->state = STATE_RUNNING;
    keep();
    draft(200, 980, 10)->state = STATE_RUNNING;
    keep();
    draft(300, 500, 10)->state = STATE_RUNNING;
    keep();
    record.state = STATE_EXITED;
    record.peak_bytes = 400 * MIB;
    keep();
    const char *text = merged();
    assert_contains(text, ">=100 MiB 0:10 lost");
    assert_contains(text, ">=200 MiB 0:10 running");
    assert_contains(text, "400 MiB 0:10 exit 0");
    assert_int_equal(collection.run_count, 3);
}

TEST(per_cpu_and_whole_job_forms_cover_every_node)
{
    static const char *const CASES[][2] = {
        {"slurm", "--mem-per-cpu=3563M"}, {"torque", "mem=19000mb"}, {"pbs", "select=2:ncpus=16"}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        begin();
        draft_rank(0, 2, "wide", 8192)->cpus = 16;
        keep();
        draft_rank(1, 2, "narrow", 6144)->cpus = 2;
        keep();
        assert_contains(merged_in(CASES[i][0]), CASES[i][1]);
    }
}

TEST(a_job_has_one_request_unless_each_tools_is_asked_for)
{
    for (int is_asked = 0; is_asked < 2; is_asked++) {
        begin();
        collection.by.count = (size_t)is_asked;
        for (int step = 0; step < 3; step++) {
            draft(150, step * 5, 100)->job_id = "7";
            record.label = step ? "b" : "a";
            keep();
        }
        const char *text = merged();
        assert_int_equal(count_of(text, "--mem="), 1 + is_asked);
        assert_int_equal(count_of(text, "use --by=job"), 2 * is_asked);
        group_report(&collection, collection.groups, &record);
        assert_string_equal(record.request, "180M");
        assert_string_equal(record.job_directive, "#SBATCH --mem=520M");
    }
}

static const char *after_kill(enum killed_for cause, int64_t rerun_mib, int64_t task, double size)
{
    begin();
    draft(219, 0, 600)->killed_for = cause;
    record.limit_bytes = 220 * MIB;
    record.array_task_id = 1;
    record.input_size = 100;
    keep();
    draft(rerun_mib, 700, 660)->limit_bytes = 440 * MIB;
    record.array_task_id = task;
    record.input_size = size;
    keep();
    return merged();
}

TEST(only_a_later_success_of_the_same_work_settles_a_kill)
{
    assert_contains(after_kill(KILLED_FOR_OOM, 244, 1, 100), "--mem=290M # peak");
    assert_contains(after_kill(KILLED_FOR_TIME_LIMIT, 244, 1, 100), "--time=00:13:00");
    assert_contains(after_kill(KILLED_FOR_OOM, 244, 2, 100), "--mem=440M # a guess");
    assert_contains(after_kill(KILLED_FOR_OOM, 244, 1, 50), "--mem=440M # a guess");
    assert_contains(after_kill(KILLED_FOR_TIME_LIMIT, 244, 2, 100), "--time=00:20:00");
}

TEST(two_users_work_of_one_name_gets_two_requests)
{
    begin();
    draft(1000, 0, 10)->user = "ann";
    keep();
    draft(100000, 20, 10)->user = "bo";
    keep();
    assert_contains(merged(),
                    "model of ann: 1 run peak 1000 MiB on n1 request #SBATCH --mem=1200M");
}

TEST(ten_thousand_ranks_fit_on_a_screen_or_two)
{
    begin();
    for (int rank = 0; rank < 10000; rank++) {
        draft_rank(rank, 10000, format("node%d", rank / 50), rank == 7777 ? 900 : 100);
        if (rank % 97 != 96)
            keep();
    }
    const char *text = merged();
    assert_between(count_of(text, "\n"), 10, 40);
    assert_contains(text, "900 MiB rank 7777 on node155");

    struct text page = {0};
    html_add_page(&page, &collection, NULL, false);
    assert_between(page.length, 1000, 200 * KIB);
    text_free(&page);
}

TEST(users_text_stays_text_on_the_page_and_the_terminal)
{
    static const char *const HOSTILE[] = {"</code><script>\033[2J", "\"'&"};
    begin();
    for (int i = 0; i < 4; i++) {
        draft_rank(i % 2, 2, HOSTILE[0], 100)->command = (struct word_list){2, HOSTILE};
        record.label = record.job_id = record.array_job_id = record.outside_via = HOSTILE[0];
        record.array_task_id = i / 2;
        record.exit_code = 1;
        keep();
    }
    assert_lacks(merged(), "\033");
    struct text page = {0};
    html_add_page(&page, &collection, NULL, false);
    assert_lacks(page.data, "<script");
    assert_lacks(page.data, "\033");
    assert_lacks(page.data, "://");
    assert_contains(page.data, "&#60;script&#62;");
    text_free(&page);
}

TEST(ranks_too_large_to_walk_count_the_data_that_they_share_once)
{
    for (int files = 1; files <= 2; files++) {
        begin();
        for (int rank = 0; rank < 8; rank++) {
            draft_rank(rank, 8, "n1", 11264);
            record.file_bytes = record.mapped_data_bytes = 10 * GIB;
            record.mapped_data_id = rank < 8 / files ? "a" : "b";
            record.beside_data_bytes = GIB;
            keep();
        }
        merged();
        assert_int_equal(collection.runs[0]->nodes[0].peak_bytes, (8 + 10 * files) * GIB);
        assert_int_equal(collection.runs[0]->nodes[0].file_bytes, 10 * GIB * files);
    }
}

RUN_TESTS(T(a_run_needs_what_its_heaviest_node_needs),
          T(shared_pages_count_once_even_those_shared_with_outsiders),
          T(what_every_rank_sees_of_the_job_is_not_multiplied),
          T(timelines_are_aligned_by_the_clock),
          T(launches_stay_apart_with_no_id_or_a_repeated_one),
          T(an_array_names_its_failed_tasks_and_gets_one_request),
          T(groups_go_by_label_and_cover_the_longest_run_too),
          T(a_stale_running_record_is_lost_and_a_later_copy_wins),
          T(per_cpu_and_whole_job_forms_cover_every_node),
          T(a_job_has_one_request_unless_each_tools_is_asked_for),
          T(only_a_later_success_of_the_same_work_settles_a_kill),
          T(two_users_work_of_one_name_gets_two_requests),
          T(ten_thousand_ranks_fit_on_a_screen_or_two),
          T(users_text_stays_text_on_the_page_and_the_terminal),
          T(ranks_too_large_to_walk_count_the_data_that_they_share_once))
