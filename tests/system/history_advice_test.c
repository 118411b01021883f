/* What peakmem-report advises where other tools' figures are incomplete. */
#include "shell.h"

static const char *report_of(const char *options, const char *text)
{
    write_file("input", text);
    struct ran ran = sh("peakmem-report %s input", options);
    if (!strstr(ran.err, "no run shows what to request"))
        assert_string_equal(ran.err, "");
    return ran.out;
}

static const char *request_of(const char *text)
{
    return report_of("-f '%{peak_mib}/%{request}/%{request_basis}'", text);
}

#define SACCT "JobID|State|Elapsed|NTasks|ReqMem|MaxRSS\n"
#define LONG_JOB SACCT "1|COMPLETED|01:00:00||16G|\n1.extern|COMPLETED|01:00:00|1||900K\n"

TEST(the_shell_of_a_job_whose_work_has_no_figure_gives_no_request)
{
    assert_string_equal(request_of(LONG_JOB "1.batch|COMPLETED|01:00:00|1||0\n"), "//\n");
    assert_string_equal(
        request_of(LONG_JOB "1.batch|COMPLETED|01:00:00|1||9M\n1.0|COMPLETED|00:59:00|1||\n"),
        "//\n");
}

TEST(a_step_without_a_figure_makes_a_lower_bound_unless_it_was_brief)
{
    static const char JOB[] = LONG_JOB "1.batch|COMPLETED|01:00:00|1||0\n"
                                       "1.0|COMPLETED|00:30:00|1||1000M\n";
    const char *unsampled = format("%s1.1|COMPLETED|00:30:00|1||0\n", JOB);
    assert_string_equal(request_of(unsampled), "1000/16384M/lower_bound\n");
    assert_contains(report_of("", unsampled), "The samples missed much of the work");
    assert_string_equal(request_of(format("%s1.1|COMPLETED|00:00:01|1||0\n", JOB)),
                        "1000/1200M/measured\n");
}

TEST(a_brief_job_that_was_sampled_before_it_began_keeps_its_limit)
{
    static const char SEFF[] = "Job ID: 1\nState: COMPLETED (exit code 0)\n"
                               "Job Wall-clock time: 00:00:20\nMemory Utilized: %s MB\n"
                               "Memory Efficiency: 0%% of 4.00 GB\n";
    assert_string_equal(request_of(format(SEFF, "2.00")), "2/4096M/lower_bound\n");
    assert_string_equal(request_of(format(SEFF, "1000.00")), "1000/1200M/measured\n");
}

TEST(each_group_has_its_own_caveat_and_no_other)
{
    static const char SEFF[] = "Job ID: %d\nState: COMPLETED (exit code 0)\nNodes: 4\n"
                               "Memory Utilized: 8.00 GB\n";
    write_file("input", format("%s%s", format(SEFF, 1), format(SEFF, 2)));
    assert_contains(sh("peakmem-report input | tee out").out, "2.00 GiB, the mean of its nodes");
    assert_string_equal(sh("grep -c 'seff rests' out").out, "0\n");
    assert_string_equal(sh("tr -s '\\n ' ' ' <out | grep -o 'spread evenly' | wc -l").out, "2\n");
}

TEST(a_request_per_cpu_covers_a_step_on_one_of_the_jobs_cpus)
{
    static const char JOB[] = "JobID|State|NTasks|AllocCPUS|ReqMem|MaxRSS\n"
                              "1|COMPLETED||4|4000Mc|\n1.0|COMPLETED|1|%d||3000M\n";
    assert_contains(report_of("", format(JOB, 4)), "#SBATCH --mem-per-cpu=875M");
    assert_contains(report_of("", format(JOB, 1)), "#SBATCH --mem-per-cpu=3500M");
    assert_contains(sh("peakmem-report --csv input | peakmem-report -").out, "--mem-per-cpu=3500M");
}

TEST(a_job_with_gpus_is_offered_the_form_that_it_may_have_asked_in)
{
    assert_contains(report_of("", "JobID|State|AllocTRES|MaxRSS\n1|COMPLETED|gres/"
                                  "gpu=2,mem=8G|\n1.batch|COMPLETED||1000M\n"),
                    "or --mem-per-gpu=600M # on each of 2 GPUs");
}

TEST(a_start_is_known_from_the_end)
{
    assert_string_equal(
        report_of("--until=2026-03-01 -f '%{name}'",
                  "JobID|End|Elapsed|MaxRSS\n1.batch|2026-03-02T00:30:00|01:00:00|1G\n"
                  "2.batch|2026-03-02T01:30:00|01:00:00|1G\n"),
        "job 1\n");
}

TEST(a_report_without_a_request_is_not_blamed_on_sampling)
{
    const char *out = report_of("", "peakmem: fit\n  peak     300 MiB at 0:01, 1 process\n"
                                    "  run      0:02.00 elapsed, 1.0 CPUs busy, exit 0\n");
    assert_contains(out, "not of a whole run");
    assert_lacks(out, "Sampling");
}

TEST(jobs_that_were_stopped_are_told_how)
{
    const char *out = report_of("", SACCT "1_1|TIMEOUT|01:00:00|1|4G|1G\n"
                                          "1_2|CANCELLED|01:00:00|1|4G|1G\n"
                                          "1_3|TIMEOUT|01:00:00|1|4G|1G\n"
                                          "2|CANCELLED by 7|01:00:00|1|4G|1G\n");
    assert_contains(out, "array tasks 1, 3 of job 1: stopped at the time limit");
    assert_contains(out, "array task 2 of job 1: killed");
    assert_contains(out, "The command was stopped");
}

TEST(a_request_that_may_be_too_low_comes_without_advice_to_ask_for_less)
{
    const char *out = report_of("", "label,peak_mib,limit_mib,exit_code\na,100,65536,0\n"
                                    "a,500,65536,1\n");
    assert_contains(out, "it may need more");
    assert_lacks(out, "ask for less");
}

#define TRACE "name,status,exit,realtime,peak_rss\nA (1),COMPLETED,0,10m,1000 MB\n"

TEST(a_task_that_ran_out_of_memory_without_a_figure_is_not_passed_over)
{
    static const char KILLED[] = TRACE "A (2),FAILED,137,5m,-\n";
    assert_string_equal(request_of(KILLED), "1000/1200M/lower_bound\n");
    assert_contains(report_of("", KILLED), "ran out of memory and left no figure");
    assert_contains(report_of("--config", KILLED), "it may need more");
    assert_contains(report_of("--config", TRACE "A (2),COMPLETED,0,5m,-\n"), "has no figure");
}

TEST(a_task_that_ran_out_of_time_without_a_figure_doubles_the_time)
{
    static const char KILLED[] = TRACE "A (2),FAILED,140,1h,-\n";
    assert_contains(report_of("", KILLED), "--time=02:00:00");
    assert_contains(report_of("--config", KILLED), "time = { 123.min * task.attempt }");
}

TEST(a_process_that_only_failed_keeps_its_settings)
{
    assert_contains(report_of("--config", TRACE "B,FAILED,1,5s,20 MB\n"),
                    "So 'B' keeps its settings");
}

TEST(benchmarks_joined_by_tail_keep_their_rules)
{
    sh("mkdir -p benchmarks/map benchmarks/sort; printf 's\\tmax_rss\\n60\\t1000\\n' | "
       "tee benchmarks/map/a.tsv benchmarks/map/b.tsv >benchmarks/sort/a.tsv");
    assert_string_equal(
        sh("tail benchmarks/*/* | peakmem-report -f '%%{name} %%{run_count}' - | sort").out,
        "map 2\nsort 1\n");
    assert_contains(sh("peakmem-report --config benchmarks/*/*").out, "it must be the rule's");
    assert_contains(sh("cat benchmarks/*/* | peakmem-report --config -").out, "Change this name");
    assert_contains(sh("peakmem-report benchmarks").err, "read only when named");
}

TEST(likely_slips_get_a_hint)
{
    assert_contains(sh("peakmem-report 1234_5").err, "write --job=ID");
    assert_contains(sh("peakmem-report --config --by=user .").err, "is for processes and rules");
}

#define COMMAND(pid, rest)                                                                         \
    "{\"schema\":1,\"command\":[\"c" #pid "\"],\"host\":\"n\",\"pid\":" #pid ",\"job_id\":\"7\","  \
    "\"scheduler\":\"slurm\",\"state\":\"exited\",\"exit_code\":0,\"peak_bytes\":1048576000,"      \
    "\"start\":\"2026-01-01T00:00:0" #pid "Z\",\"elapsed_s\":600," rest "}\n"

TEST(a_whole_job_is_the_same_from_its_csv_and_counts_once_beside_it)
{
    static const char *const JOBS[][2] = {
        {COMMAND(1, "\"cpus\":1") COMMAND(2, "\"nested_in\":1"), "1200M 720\n"},
        {COMMAND(1, "\"job_need_bytes\":3145728000,\"job_start\":\"2025-12-31T23:50:01Z\""),
         "3500M 1380\n"},
        {COMMAND(1, "\"job_need_bytes\":1048576000,\"job_commands\":1,\"job_unmeasured_bytes\":"
                    "3145728000"),
         " \n"},
        {COMMAND(1, "\"left_growing\":true"), " \n"},
    };
    static const char OPTIONS[] = "--by=job -f '%{request} %{request_s}'";
    for (size_t i = 0; i < COUNT_OF(JOBS); i++) {
        assert_string_equal(report_of(OPTIONS, JOBS[i][0]), JOBS[i][1]);
        sh("peakmem-report --csv input >runs.csv");
        assert_string_equal(sh("peakmem-report %s runs.csv", OPTIONS).out, JOBS[i][1]);
        assert_string_equal(sh("peakmem-report %s runs.csv input", OPTIONS).out, JOBS[i][1]);
    }
}

RUN_TESTS(T(a_job_with_gpus_is_offered_the_form_that_it_may_have_asked_in),
          T(the_shell_of_a_job_whose_work_has_no_figure_gives_no_request),
          T(a_step_without_a_figure_makes_a_lower_bound_unless_it_was_brief),
          T(a_brief_job_that_was_sampled_before_it_began_keeps_its_limit),
          T(each_group_has_its_own_caveat_and_no_other),
          T(a_request_per_cpu_covers_a_step_on_one_of_the_jobs_cpus),
          T(a_start_is_known_from_the_end), T(jobs_that_were_stopped_are_told_how),
          T(a_report_without_a_request_is_not_blamed_on_sampling),
          T(a_request_that_may_be_too_low_comes_without_advice_to_ask_for_less),
          T(a_task_that_ran_out_of_memory_without_a_figure_is_not_passed_over),
          T(a_task_that_ran_out_of_time_without_a_figure_doubles_the_time),
          T(a_process_that_only_failed_keeps_its_settings),
          T(benchmarks_joined_by_tail_keep_their_rules), T(likely_slips_get_a_hint),
          T(a_whole_job_is_the_same_from_its_csv_and_counts_once_beside_it))
