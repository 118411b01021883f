/* The commands of a job added up, failures in a group, and waste. */
#include <stdlib.h>
#include <time.h>

#include "peakmem/report/arguments.h"
#include "peakmem/report/merge/spread.h"
#include "peakmem/report/render/forms.h"

#include "merging.h"

enum { HOUR_S = 3600 };

static struct record *command(const char *job, const char *tool, int64_t peak_mib, double start_s,
                              double elapsed_s)
{
    draft(peak_mib, start_s, elapsed_s);
    record.job_id = job;
    record.tool = tool;
    record.scheduler = "slurm";
    record.limit_bytes = 4 * GIB;
    return &record;
}

static struct record *listed(const char *job, const char *user, int64_t peak_mib, int64_t limit_gib,
                             double hours)
{
    command(job, "listed", peak_mib, 0, hours * HOUR_S)->source = "sacct";
    record.pid = UNKNOWN;
    record.host = NULL;
    record.user = user;
    record.limit_bytes = limit_gib * GIB;
    return &record;
}

static const char *merged_by(const char *keys)
{
    assert_true(group_keys_parse(keys, &collection.by));
    return merged();
}

static const struct record *group_record(size_t group)
{
    static struct record advised;
    group_report(&collection, &collection.groups[group], &advised);
    return &advised;
}

static const char *page(void)
{
    struct text out = {0};
    html_add_page(&out, &collection, NULL, false);
    const char *text = format("%s", out.data);
    text_free(&out);
    return text;
}

TEST(commands_at_once_add_up_and_the_jobs_request_comes_last)
{
    begin();
    command("7", "big", 400, 0, 10);
    keep();
    for (int i = 0; i < 4; i++) {
        command("7", "part", 150, 10, 100);
        keep();
    }
    command("7", "small", 60, 110, 3490);
    keep();
    const char *job = merged();
    assert_contains(job, "1 job, 6 commands peak 600 MiB");
    assert_contains(job, "4 at once, the largest part");
    assert_contains(job, "--mem=700M");
    assert_contains(job, "--time=01:09:00");
    assert_int_equal(count_of(job, "--mem="), 1);
    const char *chart = strstr(page(), "class=\"heaviest\"");
    assert_true(count_of(format("%.*s", (int)strcspn(chart, ">"), chart), "H") >= 2);
}

TEST(brief_commands_in_turn_do_not_add_up_in_a_long_job)
{
    begin();
    for (int i = 0; i < 2000; i++) {
        int turn = i / 4;
        command("7", "task", 100, turn * 0.5 + i % 4 * 0.01, 0.5);
        keep();
    }
    command("7", "wait", 1, 300, 100000);
    keep();
    merged_by("job");
    assert_mib(collection.groups[0].max_bytes, 400, 400);
}

/* Timelines of ten buckets, on whole seconds, so that the true sum can be had by brute force. */
TEST(a_jobs_peak_is_the_highest_sum_of_its_timelines)
{
    for (uint64_t round = 1; round <= 200; round++) {
        uint64_t seed = round;
        int64_t sums_mib[2][60] = {{0}};
        int64_t true_mib = 0;
        begin();
        for (int64_t left = 2 + next_random(&seed, 8); left > 0; left--) {
            int64_t start_s = next_random(&seed, 50);
            int64_t node = next_random(&seed, 2);
            command("7", "x", 0, (double)start_s, 10)->host = node ? "n1" : "n2";
            record.timeline_bucket_s = 1;
            record.timeline.count = 10;
            for (int i = 0; i < 10; i++) {
                int64_t mib = 1 + next_random(&seed, 500);
                record.timeline.bytes[i] = mib * MIB;
                record.peak_bytes = max_i64(record.peak_bytes, mib * MIB);
                true_mib = max_i64(true_mib, sums_mib[node][start_s + i] += mib);
            }
            keep();
        }
        merged_by("job");
        /* Neighbouring buckets may share a cell, which errs upward. */
        assert_mib(collection.groups[0].max_bytes, (double)true_mib - 0.01, (double)true_mib * 2);
    }
}

TEST(timelines_decide_unless_the_commands_added_all_of_themselves_up)
{
    static const int64_t CASES_MIB[][3] = {
        {0, 600, 1}, {550, 600, 1}, {550, 550, 2}, {1500, 1500, 3}};
    for (size_t c = 0; c < COUNT_OF(CASES_MIB); c++) {
        begin();
        for (size_t which = 0; which < 2; which++) {
            command("7", "x", 500, 0, 100)->job_need_bytes = CASES_MIB[c][0] * MIB;
            record.job_commands = CASES_MIB[c][2];
            record.timeline_bucket_s = 10;
            record.timeline.count = 10;
            for (size_t i = 0; i < 10; i++)
                record.timeline.bytes[i] = (i == 2 + 5 * which ? 500 : 100) * MIB;
            keep();
        }
        merged_by("job");
        assert_mib(node_need(collection.jobs[0]->nodes), CASES_MIB[c][1], CASES_MIB[c][1] + 1);
    }
}

TEST(a_nested_record_counts_only_where_the_outer_one_is_missing)
{
    for (int has_outer = 0; has_outer < 2; has_outer++) {
        begin();
        int64_t outer = command("7", "job.sh", 410, 0, HOUR_S)->pid;
        if (has_outer)
            keep();
        for (int i = 0; i < 2; i++) {
            command("7", "part", 200, 1, HOUR_S - 1)->nested_in = outer;
            keep();
        }
        const char *text = merged();
        assert_mib(collection.jobs[0]->nodes[0].peak_bytes, 400 + 10 * has_outer,
                   400 + 10 * has_outer);
        assert_int_equal(count_of(text, "--mem="), 1);
        double reserved_gib_h = 0;
        for (size_t i = 0; i < collection.group_count; i++)
            reserved_gib_h += max_f64(collection.groups[i].reserved_gib_h, 0);
        assert_between(reserved_gib_h, 3.99, 4.01);
    }
}

TEST(a_script_and_its_command_under_one_name_are_one_run)
{
    begin();
    int64_t outer = draft(410, 0, 100)->pid;
    keep();
    draft(400, 1, 98)->nested_in = outer;
    keep();
    merged();
    assert_int_equal(collection.groups[0].run_count, 1);
    assert_int_equal(collection.job_count, 1);
}

TEST(a_job_keeps_its_limit_unless_what_srun_started_was_measured)
{
    for (int has_step = 0; has_step < 2; has_step++) {
        begin();
        command("7", "job.sh", 10, 0, 100)->outside_via = "srun";
        keep();
        command("7", "model", 500, 10, 80)->step_id = has_step ? "0" : NULL;
        keep();
        merged_by("job");
        assert_int_equal(group_record(0)->request_bytes, has_step ? 600 * MIB : 4 * GIB);
    }
}

TEST(steps_are_set_against_the_jobs_limit_and_each_fits_its_share)
{
    begin();
    for (int step = 0; step < 4; step++) {
        command("7", "x", step ? 100 : 700, 0, 100)->step_id = format("%d", step);
        record.limit_bytes = GIB;
        record.job_limit_bytes = 4 * GIB;
        record.cpus = 1;
        record.job_cpus = 4;
        record.limit_per_cpu = 1;
        keep();
    }
    const char *text = merged_by("job");
    assert_contains(text, "1000 MiB 4 GiB 24%");
    assert_between(strtod(strstr(text, "--mem-per-cpu=") + strlen("--mem-per-cpu="), NULL), 805,
                   840);
}

TEST(a_step_keeps_its_share_after_a_gap_and_gets_twice_after_a_kill)
{
    for (int is_killed = 0; is_killed < 2; is_killed++) {
        begin();
        for (int step = 0; step < 4; step++) {
            command("7", "x", step ? 33 : 123 + 270 * is_killed, 0, 100)->step_id = "0";
            record.coverage = COVERAGE_GAPS;
            record.exit_code = is_killed && !step ? 137 : 0;
            record.limit_bytes = 400 * MIB;
            record.job_limit_bytes = 1600 * MIB;
            record.cpus = record.limit_per_cpu = 1;
            record.job_cpus = 4;
            keep();
        }
        const char *text = merged_by("job");
        assert_contains(text, is_killed ? "--mem-per-cpu=800M" : "--mem-per-cpu=400M");
        assert_int_equal(count_of(text, "or step of the job was killed"), is_killed);
    }
}

TEST(what_a_job_needs_without_files_may_come_at_another_moment_than_its_peak)
{
    begin();
    command("7", "map", 2000, 0, 10)->nonfile_high_bytes = 10 * MIB;
    record.file_bytes = 1990 * MIB;
    keep();
    for (int i = 0; i < 2; i++) {
        command("7", "heap", 400, 20, 10)->nonfile_high_bytes = i ? 400 * MIB : UNKNOWN;
        keep();
    }
    merged_by("job");
    assert_mib(group_record(0)->nonfile_high_bytes, 800, 810);
}

TEST(one_id_is_two_jobs_for_two_users_or_after_a_requeue)
{
    for (int is_requeued = 0; is_requeued < 2; is_requeued++) {
        begin();
        for (int i = 0; i < 2; i++) {
            command("7", "x", 500, is_requeued ? 9000 * i : 0, 100);
            record.job_start = record.start;
            record.user = i && !is_requeued ? "bob" : "ann";
            keep();
        }
        merged_by("job");
        assert_int_equal(collection.job_count, 2);
        assert_mib(collection.groups[0].max_bytes, 500, 500);
        assert_int_equal(group_record(0)->request_s, 300);
    }
}

TEST(a_failure_far_from_the_limit_counts_only_with_what_it_held)
{
    static const int64_t CASES_MIB[][2] = {{1, 240}, {1000, 1200}};
    for (size_t i = 0; i < COUNT_OF(CASES_MIB); i++) {
        begin();
        command("1", "x", 200, 0, 10);
        keep();
        command("2", "x", CASES_MIB[i][0], 20, 1)->exit_code = 2;
        keep();
        assert_contains(merged(), "failed 1 run");
        assert_mib(collection.groups[0].median_bytes, 200, 200);
        assert_mib(group_record(0)->request_bytes, CASES_MIB[i][1] - 10, CASES_MIB[i][1]);
        assert_int_equal(group_record(0)->request_basis, i ? BASIS_LOWER_BOUND : BASIS_MEASURED);
        assert_int_equal(group_record(0)->request_s, 300);
        assert_true(has_note(group_record(0), "failed_runs"));
    }
}

TEST(a_group_of_such_failures_gets_nothing_to_paste)
{
    begin();
    command("1", "x", 1, 0, 10)->exit_code = 2;
    keep();
    assert_lacks(merged(), "--mem");
    assert_lacks(page(), "--mem");
}

TEST(a_probable_kill_and_a_time_limit_each_raise_their_groups_request)
{
    begin();
    command("1", "x", 200, 0, 10);
    keep();
    command("2", "x", 4000, 20, 10)->exit_code = 137;
    keep();
    assert_contains(merged(), "--mem=8G # a guess");

    begin();
    command("1", "x", 4000, 0, 10);
    keep();
    command("2", "x", 200, 20, HOUR_S)->killed_for = KILLED_FOR_TIME_LIMIT;
    record.time_limit_s = HOUR_S;
    keep();
    assert_contains(merged(), "--time=02:00:00");
    assert_true(has_note(group_record(0), "time_limit"));
}

TEST(fewer_cpus_are_advised_only_if_they_do_for_every_run)
{
    static const struct {
        double second_cpus;
        const char *second_job;
        int64_t advised;
    } CASES[] = {{2, "2", 2}, {8, "2", UNKNOWN}, {UNKNOWN, "2", UNKNOWN}, {2, "1", UNKNOWN}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        begin();
        command("1", "x", 900, 0, 100)->busiest_cpus = 1;
        record.cpus = 8;
        record.job_name = "same";
        keep();
        command(CASES[i].second_job, "x", 100, 0, 100)->busiest_cpus = CASES[i].second_cpus;
        record.cpus = 8;
        record.job_name = "same";
        keep();
        merged_by("job_name");
        assert_int_equal(group_record(0)->request_cpus, CASES[i].advised);
    }
}

TEST(records_that_name_no_process_are_merged_only_if_alike)
{
    begin();
    for (int i = 0; i < 3; i++) {
        draft(i ? 100 : 900, 0, i ? 20 : 10)->pid = UNKNOWN;
        record.host = NULL;
        keep();
    }
    merged();
    assert_int_equal(collection.run_count, 2);
    assert_mib(collection.groups[0].max_bytes, 900, 900);
}

TEST(a_long_command_is_cut_between_characters)
{
    for (int offset = 0; offset < 3; offset++) {
        struct text line = {0};
        text_repeat(&line, "x", (size_t)offset);
        text_repeat(&line, "\xe2\x82\xac", 400);
        const char *words[] = {line.data};
        begin();
        draft(1, 0, 1)->command = (struct word_list){1, words};
        keep();
        text_free(&line);
        assert_int_equal((strlen(collection.entries[0]->names->command) - (size_t)offset) % 3, 0);
    }
}

TEST(the_page_says_that_records_were_skipped)
{
    begin();
    draft(100, 0, 1);
    keep();
    merged();
    assert_lacks(page(), "skipped");
    collection.skipped = 2;
    assert_contains(page(), "2 records or files could not be read");
}

TEST(users_are_ranked_by_what_they_left_unused_on_every_node)
{
    begin();
    listed("1", "ann", 7168, 8, 100);
    keep();
    listed("2", "<bob>", 1024, 16, 10)->nodes = 2;
    keep();
    listed("3", "cat", 0, 16, 50)->peak_bytes = UNKNOWN;
    keep();
    const char *text = merged_by("user");
    assert_contains(text, "<bob> 1 320 300 94% 16 GiB 1200M ann 1 800 100 12% 8 GiB 8G "
                          "cat 1 800 - - 16 GiB -");
    assert_contains(text, "reserved 1920 GiB-hours and left 400 unused");
    assert_contains(text, "For 1 of them, what was unused is unknown");
    assert_int_equal(count_of(text, "sacct samples"), 1);
    assert_contains(page(), "Request for &#60;bob&#62;/listed");
    assert_lacks(page(), "<bob>");
}

TEST(a_job_reserves_once_however_many_commands_it_ran)
{
    static const char *const KEYS[] = {"user", "program", "User, tool"};
    for (size_t k = 0; k < COUNT_OF(KEYS); k++) {
        begin();
        for (int i = 0; i < 3; i++) {
            command("7", "x", 512, i == 2 ? HOUR_S : 0, HOUR_S)->user = "ann";
            keep();
        }
        merged_by(KEYS[k]);
        assert_int_equal(collection.group_count, 1);
        assert_between(collection.groups[0].reserved_gib_h, 7.999, 8.001);
        assert_between(collection.groups[0].unused_gib_h, 5.999, 6.001);
    }
    assert_string_equal(collection.groups[0].name, "ann/x");
    assert_false(group_keys_parse("user,colour", &collection.by));
    assert_false(group_keys_parse("", &collection.by));
}

TEST(our_record_wins_over_the_schedulers_which_is_shown_beside_it)
{
    begin();
    listed("50_2", "ann", 3000, 4, 1)->array_job_id = "50";
    record.array_task_id = 2;
    keep();
    command("52", "model", 1000, 5, 3000)->array_job_id = "50";
    record.job_commands = 1;
    record.array_task_id = 2;
    keep();
    const char *text = merged_by("tool");
    assert_int_equal(collection.run_count, 1);
    assert_contains(text, "peak sacct limit");
    assert_contains(text, "1000 MiB 2.93 GiB 4 GiB");
    assert_mib(group_record(0)->request_bytes, 1200, 1200);
    assert_true(has_note(group_record(0), "accounting_differs"));
    assert_false(has_note(group_record(0), "source"));
}

TEST(a_job_belongs_to_the_period_in_which_it_began)
{
    begin();
    collection.since = EPOCH + 100;
    collection.until = EPOCH + 200;
    static const double STARTS_S[][2] = {{99, 150}, {100, 100}, {199, 500}, {200, 200}};
    for (size_t i = 0; i < COUNT_OF(STARTS_S); i++) {
        command(format("%zu", i), "x", 100, STARTS_S[i][1], 10)->job_start = EPOCH + STARTS_S[i][0];
        keep();
    }
    draft(100, 0, 10)->start = UNKNOWN;
    keep();
    collection_close(&collection);
    assert_int_equal(collection.entry_count, 2);
    assert_string_equal(collection.entries[0]->job_id, "1");
    assert_string_equal(collection.entries[1]->job_id, "2");
    assert_int_equal(collection.undated, 1);
}

TEST(a_job_that_spans_a_bound_is_not_cut_in_two)
{
    /* Job, start and the job's start. Only jobs 2 and 4 began in the period. */
    static const int COMMANDS[][3] = {{1, 150, -1}, {1, 50, -1},  {2, 250, -1}, {2, 150, -1},
                                      {3, 150, -1}, {3, 160, 50}, {4, 250, -1}, {4, 260, 150}};
    begin();
    collection.since = EPOCH + 100;
    collection.until = EPOCH + 200;
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++) {
        command(format("%d", COMMANDS[i][0]), "x", 100, COMMANDS[i][1], 5)->job_start =
            known(COMMANDS[i][2]) ? EPOCH + COMMANDS[i][2] : UNKNOWN;
        keep();
    }
    collection_close(&collection);
    assert_int_equal(collection.entry_count, 4);
    for (size_t i = 0; i < 4; i++)
        assert_string_equal(collection.entries[i]->job_id, i < 2 ? "2" : "4");
}

TEST(a_period_ends_with_the_whole_of_its_last_day_or_month)
{
    static const double MARCH = 1772323200; /* 2026-03-01 in UTC */
    setenv("TZ", "UTC0", 1);
    tzset();
    static const char *const ENDS[] = {
        "2026-02", " 2026-02-28 ", "2026-03-01 00:00", "2026-03-01T01:00:00+01:00",
        "2D",      "48 hours"};
    for (size_t i = 0; i < COUNT_OF(ENDS); i++)
        assert_between(parse_period_bound(ENDS[i], true, MARCH + 48 * HOUR_S), MARCH, MARCH);
    assert_between(parse_period_bound("2026-03", false, 0), MARCH, MARCH);
    static const char *const WRONG[] = {"", "2026-02-30", "03/01/2026", "26-03-01", "30", "3m"};
    for (size_t i = 0; i < COUNT_OF(WRONG); i++)
        assert_between(parse_period_bound(WRONG[i], false, MARCH), UNKNOWN, UNKNOWN);
}

TEST(the_nth_smallest_value_has_no_more_than_n_below_it)
{
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        int64_t values[40];
        int64_t count = 1 + next_random(&seed, 40);
        int64_t n = next_random(&seed, count);
        for (int64_t i = 0; i < count; i++)
            values[i] = next_random(&seed, 1 + round % 50);
        int64_t found = nth_smallest(values, (size_t)count, (size_t)n);
        int64_t below = 0;
        int64_t equal = 0;
        for (int64_t i = 0; i < count; i++) {
            below += values[i] < found;
            equal += values[i] == found;
        }
        assert_between(n, below, below + equal - 1);
    }
}

TEST(commands_at_once_do_not_stand_for_the_cpus_of_time_that_was_not_measured)
{
    for (int idle_s = 0; idle_s <= 200; idle_s += 200) {
        begin();
        for (int i = 0; i < 3; i++) {
            command("1", "x", 100, 0, 100)->job_busiest_cpus = 3;
            record.job_commands = 3;
            record.job_measured_s = 100;
            record.cpus = 8;
            record.job_start = record.start - idle_s;
            keep();
        }
        merged_by("job");
        assert_int_equal(group_record(0)->request_cpus, idle_s ? UNKNOWN : 3);
    }
}

RUN_TESTS(T(commands_at_once_add_up_and_the_jobs_request_comes_last),
          T(brief_commands_in_turn_do_not_add_up_in_a_long_job),
          T(a_jobs_peak_is_the_highest_sum_of_its_timelines),
          T(timelines_decide_unless_the_commands_added_all_of_themselves_up),
          T(a_nested_record_counts_only_where_the_outer_one_is_missing),
          T(a_script_and_its_command_under_one_name_are_one_run),
          T(a_job_keeps_its_limit_unless_what_srun_started_was_measured),
          T(steps_are_set_against_the_jobs_limit_and_each_fits_its_share),
          T(a_step_keeps_its_share_after_a_gap_and_gets_twice_after_a_kill),
          T(what_a_job_needs_without_files_may_come_at_another_moment_than_its_peak),
          T(one_id_is_two_jobs_for_two_users_or_after_a_requeue),
          T(a_failure_far_from_the_limit_counts_only_with_what_it_held),
          T(a_group_of_such_failures_gets_nothing_to_paste),
          T(a_probable_kill_and_a_time_limit_each_raise_their_groups_request),
          T(fewer_cpus_are_advised_only_if_they_do_for_every_run),
          T(records_that_name_no_process_are_merged_only_if_alike),
          T(a_long_command_is_cut_between_characters), T(the_page_says_that_records_were_skipped),
          T(users_are_ranked_by_what_they_left_unused_on_every_node),
          T(a_job_reserves_once_however_many_commands_it_ran),
          T(our_record_wins_over_the_schedulers_which_is_shown_beside_it),
          T(a_job_belongs_to_the_period_in_which_it_began),
          T(a_job_that_spans_a_bound_is_not_cut_in_two),
          T(a_period_ends_with_the_whole_of_its_last_day_or_month),
          T(the_nth_smallest_value_has_no_more_than_n_below_it),
          T(commands_at_once_do_not_stand_for_the_cpus_of_time_that_was_not_measured))
