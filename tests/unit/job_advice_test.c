/* The request for a whole job, its CPUs and time, growth, and the heap that goes with it. */
#include <signal.h>

#include "peakmem/advice/advise.h"
#include "peakmem/advice/growth.h"
#include "peakmem/env/runtime.h"
#include "peakmem/job/need.h"
#include "peakmem/measure/summary.h"
#include "peakmem/text/log.h"
#include "peakmem/watch/ancestors.h"
#include "peakmem/wrapper/report.h"

#include "check.h"

static const double NOW = 1e9;
static struct offer offer;
static struct policy policy = {15};

/* Ten minutes that succeeded, and were all of a job with 4 GiB and 8 CPUs. */
static struct record *run_of(int64_t peak_mib)
{
    struct record *record =
        record_from("{\"schema\":1,\"command\":[\"model\"],\"tool\":\"model\",\"state\":\"exited\","
                    "\"peak_bytes\":1,\"exit_code\":0,\"elapsed_s\":600,\"scheduler\":\"slurm\","
                    "\"job_id\":\"7\",\"cpus\":8}");
    record->peak_bytes = peak_mib * MIB;
    record->limit_bytes = 4 * GIB;
    record->updated = NOW;
    record->start = NOW - 600;
    record->job_start = NOW - 600;
    return record;
}

static const char *report_in(struct record *record, struct job_view view, const char *syntax)
{
    struct text out = {0};
    policy.syntax = syntax_find(syntax);
    offer = advise(record, &view, &policy);
    report_add(&out, record, (struct report_style){.offer = &offer});
    const char *report = format("%s", out.data);
    text_free(&out);
    return report;
}

static struct job_view first_in_job(void)
{
    return (struct job_view){.is_known = true, .total.commands = 1};
}

static const char *report_of(struct record *record)
{
    return report_in(record, first_in_job(), NULL);
}

/* What the next command finds. */
static struct job_view after(struct record *earlier)
{
    earlier->tool = "earlier";
    report_of(earlier);
    struct slot slot = {.total.commands = 2};
    slots_end((struct slots){&slot, 1, &slot}, earlier);
    slots_begin((struct slots){&slot, 1, &slot}, NOW - 600);
    return slots_view((struct slots){&slot, 1, &slot});
}

TEST(the_lines_cover_earlier_commands_and_the_fields_do_not)
{
    struct record *small = run_of(60);
    small->job_start = NOW - 1200;
    const char *report = report_in(small, after(run_of(400)), NULL);
    assert_contains(report, "over 2 commands: earlier decides the request");
    assert_contains(report, "#SBATCH --mem=460M # whole job + 15%");
    assert_contains(report, "--time=00:23:00 # the whole job so far");
    assert_string_equal(small->job_request, "460M");
    assert_string_equal(small->job_directive, "#SBATCH --mem=460M");
    assert_string_equal(small->directive, "#SBATCH --mem=100M");
    assert_true(small->request_s == 720 && small->job_request_s == 1380);
}

TEST(there_is_no_line_where_unmeasured_commands_may_have_held_more)
{
    struct job_view view = first_in_job();
    struct record *small = run_of(60);
    view.total.usage.unmeasured_bytes = 400 * MIB;
    const char *report = report_in(small, view, NULL);
    assert_lacks(report, "#SBATCH");
    assert_contains(report, "#!/usr/bin/env -S peakmem bash");
    assert_true(!small->directive && !small->job_request);
    assert_contains(report_in(run_of(400), view, NULL), "--mem=460M");
}

TEST(bare_work_is_bounded_by_its_faults_and_the_time_to_clear_huge_pages)
{
    struct effort measured = {50000, 100000};
    assert_mib(bare_work_most_bytes(&(struct bare_work){{152400, 300000}}, measured, 4096), 400,
               400);
    assert_mib(
        bare_work_most_bytes(&(struct bare_work){{50300, 180000}, .most_huge_pages = UNKNOWN},
                             measured, 4096),
        400, 610);
    assert_mib(bare_work_most_bytes(&(struct bare_work){{50300, 180000}, .most_huge_pages = 2},
                                    measured, 4096),
               5, 6);
    assert_mib(bare_work_most_bytes(&(struct bare_work){{51000, 105000}}, measured, 4096), 3, 4);
    assert_mib(bare_work_most_bytes(&(struct bare_work){measured, 70 * MIB}, measured, 4096), 70,
               70);
}

TEST(the_directive_suits_the_cpus_that_are_advised)
{
    struct record *record = run_of(309);
    record->limit_per_cpu = 1;
    record->busiest_cpus = 1;
    report_of(record);
    assert_int_equal(record->request_cpus, 1);
    assert_string_equal(record->directive, "#SBATCH --mem-per-cpu=360M");
    assert_string_equal(record->job_directive, record->directive);
}

static const char *report_after_offer(struct record *record, struct request earlier)
{
    struct text out = {0};
    report_of(record);
    report_add(&out, record, (struct report_style){.offer = &offer, .earlier = earlier});
    const char *report = format("%s", out.data);
    text_free(&out);
    return report;
}

TEST(a_second_report_adds_only_what_the_first_request_fell_short_of)
{
    struct record *late = run_of(60);
    late->killed_for = KILLED_FOR_TIME_LIMIT;
    const char *report = report_after_offer(late, (struct request){4 * GIB});
    assert_contains(report, "--time=00:20:00 # a guess");
    assert_lacks(report, "--mem");
    assert_lacks(report_after_offer(run_of(60), (struct request){4 * GIB}), "#SBATCH");
    assert_contains(report_after_offer(run_of(400), (struct request){100 * MIB}),
                    "this replaces the request above");
}

TEST(a_failures_peak_is_the_least_that_it_needs)
{
    struct record *failed = run_of(60);
    failed->exit_code = 1;
    assert_contains(report_of(failed), "peak 60.0 MiB at least");
    assert_lacks(report_of(run_of(60)), "at least");

    struct record *stopped = run_of(60);
    stopped->exit_code = 128 + SIGTERM;
    assert_contains(report_of(stopped), "if the job reached its time limit");
}

TEST(the_report_says_what_it_does_not_know_of_the_job)
{
    assert_contains(report_in(run_of(60), (struct job_view){0}, NULL), "for this command alone");
    struct record *late = run_of(60);
    late->job_start = NOW - 3600;
    late->busiest_cpus = 1;
    assert_lacks(report_of(late), "cpus-per-task");
    assert_int_equal(late->request_cpus, UNKNOWN);

    struct record *failed = run_of(400);
    failed->exit_code = 2;
    assert_contains(report_in(run_of(60), after(failed), NULL), "A command of the job failed");
}

TEST(an_earlier_kill_for_memory_decides_the_job)
{
    struct record *killed = run_of(4000);
    killed->exit_code = 128 + SIGKILL;
    assert_contains(report_in(run_of(60), after(killed), NULL), "--mem=8G # a guess");
}

TEST(a_failure_gets_no_line_alone_and_keeps_the_limit_after_a_success_or_a_cancellation)
{
    struct record *failed = run_of(200);
    failed->exit_code = 1;
    assert_lacks(report_of(failed), "#SBATCH");
    assert_true(!failed->request && !failed->job_request);
    const char *report = report_in(failed, after(run_of(300)), NULL);
    assert_contains(report, "--mem=4G # as now");
    assert_contains(report, "--time=00:12:00 # at least");
    struct record *cancelled = run_of(200);
    cancelled->exit_code = 128 + SIGTERM;
    assert_contains(report_of(cancelled), "--mem=4G # as now");
}

TEST(a_step_is_not_set_against_the_whole_jobs_use)
{
    struct record *step = run_of(800);
    step->step_id = "0";
    step->cpus = 1;
    step->job_cpus = 4;
    step->limit_bytes = GIB;
    step->job_limit_bytes = 4 * GIB;
    step->limit_per_cpu = 1;
    step->other_bytes = 1200 * MIB;
    const char *report = report_of(step);
    assert_contains(report, "1 GiB (this step of Slurm job 7), 78% used");
    /* A quarter of the job's request would be too little for this step. */
    assert_contains(report, "#SBATCH --mem-per-cpu=920M");
    assert_string_equal(step->job_request, "2300M");
}

TEST(the_time_limit_doubles_the_time)
{
    struct record *record = run_of(200);
    record->time_limit_s = 3600;
    record->exit_code = 128 + SIGTERM;
    assert_false(met_time_limit(record, true));
    record->time_limit_s = 600;
    assert_true(met_time_limit(record, false));
    record->exit_code = 1;
    assert_false(met_time_limit(record, false));
    record->killed_for = KILLED_FOR_TIME_LIMIT;
    assert_contains(report_of(record), "--time=00:20:00 # a guess");
    assert_true(has_note(record, "time_limit") && !has_note(record, "failed"));
}

TEST(idle_cpus_are_given_back_in_each_syntax_and_the_total_memory_is_kept)
{
    static const char *const LINES[][2] = {
        {"slurm", "--cpus-per-task=2"},
        {"pbs", "ncpus=2:"},
        {"torque", "ppn=2"},
        {"lsf", "#BSUB -n 2"},
        {"sge", "-pe smp 2"},
        {"kubernetes", "cpu: 2"},
        {"htcondor", "request_cpus = 2"},
        {"nextflow", "cpus 2"},
        {"snakemake", "threads: 2"},
        {"slurm", "--mem-per-cpu=1150M"},
    };
    for (size_t i = 0; i < COUNT_OF(LINES); i++) {
        struct record *record = run_of(2000);
        record->busiest_cpus = 2.05;
        assert_contains(report_in(record, first_in_job(), LINES[i][0]), LINES[i][1]);
        assert_int_equal(record->request_cpus, 2);
    }
}

TEST(cpus_are_kept_for_a_busy_run_several_tasks_or_a_busier_earlier_command)
{
    struct record *records[] = {run_of(100), run_of(100), run_of(100)};
    records[0]->busiest_cpus = 6.5;
    records[1]->busiest_cpus = records[2]->busiest_cpus = 1;
    records[1]->job_tasks = 8;
    assert_lacks(report_of(records[0]), "cpus-per-task");
    assert_lacks(report_of(records[1]), "cpus-per-task");
    assert_lacks(report_in(records[2], after(records[0]), NULL), "cpus-per-task");
}

static double busiest_with_burst(int run_s, int burst_s)
{
    struct busiest busiest = {0};
    for (int tenth = 1; tenth <= 10 * run_s; tenth++)
        busiest_add(&busiest, tenth / 10.0, tenth > 33 && tenth <= 33 + 10 * burst_s ? 0.8 : 0.1);
    return busiest_cpus(&busiest);
}

TEST(the_busiest_stretch_is_not_the_mean_nor_a_moment)
{
    assert_between(busiest_with_burst(20, 0), 0.99, 1.01);
    assert_between(busiest_with_burst(20, 3), 7.99, 8.01);
    assert_between(busiest_with_burst(36000, 600), 7.99, 8.01);
    assert_between(busiest_with_burst(36000, 1), 1, 1.15);
}

/* Rises by 10 MiB a second of that kind from `from_s` until `until_s`. */
static int64_t growth_of(double run_s, double from_s, double until_s, enum kind kind)
{
    static struct summary summary;
    static struct estimate estimate;
    summary = (struct summary){0};
    for (int tenth = 1; tenth <= run_s * 10; tenth++) {
        struct snapshot level = {.bytes[KIND_ANON] = 50 * MIB};
        estimate.at_s = tenth / 10.0;
        level.bytes[kind] += scale(10 * MIB, clamp_f64(estimate.at_s, from_s, until_s) - from_s);
        estimate.corroborated = estimate.high = estimate.peak = level;
        summary_update(&summary, &estimate);
    }
    return growth_rate(&summary);
}

TEST(only_a_steady_climb_to_the_end_is_growth)
{
    assert_mib(growth_of(60, 0, 60, KIND_ANON), 9.5, 10.5);
    assert_mib(growth_of(60, 20, 60, KIND_SHMEM), 9.5, 10.5);
    assert_int_equal(growth_of(9, 0, 9, KIND_ANON), UNKNOWN);
    assert_int_equal(growth_of(60, 0, 50, KIND_ANON), UNKNOWN);
    assert_int_equal(growth_of(60, 50, 60, KIND_ANON), UNKNOWN);
    assert_int_equal(growth_of(60, 0, 60, KIND_FILE), UNKNOWN);
}

TEST(a_growing_run_keeps_its_limit_and_is_warned_only_if_time_will_not_end_it_first)
{
    struct record *record = run_of(496);
    record->growth_bytes_per_s = MIB;
    const char *report = report_of(record);
    assert_contains(report, "--mem=4G # as now");
    assert_contains(report, "by 1.00 MiB a second, and would reach the limit in 1:00:00");
    record->time_limit_s = 4100;
    assert_false(growth_beats_time_limit(record));
    record->time_limit_s = 4300;
    assert_true(growth_beats_time_limit(record));

    struct text line = {0};
    live_add(&line, record, record->peak_bytes, UNKNOWN, 100);
    assert_contains(text_string(&line), "+1.00 MiB/s, full in 1:00:00");
    text_free(&line);
}

static struct record *java_of(int64_t heap_limit_mib)
{
    struct record *record = run_of(640);
    record->runtime = RUNTIME_JVM;
    record->runtime_bytes = 630 * MIB;
    record->heap_limit_bytes = heap_limit_mib ? heap_limit_mib * MIB : UNKNOWN;
    return record;
}

TEST(a_heap_goes_with_the_request_unless_the_given_one_suits_it)
{
    assert_contains(report_of(java_of(0)), "-Xmx640m -Xmn40m too");
    assert_contains(report_of(java_of(3000)), "lower it with -Xmx640m");
    assert_lacks(report_of(java_of(640)), "-Xmx");
    assert_contains(report_in(run_of(60), after(java_of(0)), NULL), "needs -Xmx640m -Xms640m");

    struct record *native = java_of(0);
    native->beside_heap_bytes = 300 * MIB;
    assert_contains(report_of(native), "-Xmx360m");
    struct record *large = run_of(4000);
    large->runtime = RUNTIME_JVM;
    large->runtime_bytes = 4000 * MIB;
    large->heap_options = "-Xms _JAVA_OPTIONS";
    assert_contains(report_of(large), "-Xmx3890m -Xms3890m in _JAVA_OPTIONS");
    struct record *dotnet = java_of(0);
    dotnet->runtime = RUNTIME_DOTNET;
    report_of(dotnet);
    assert_int_equal(dotnet->request_heap_bytes, dotnet->runtime_bytes);
    struct record *minor = java_of(0);
    minor->runtime_bytes = 40 * MIB;
    assert_lacks(report_of(minor), "-Xmx");
    struct record *full = java_of(600);
    full->exit_code = 1;
    assert_contains(report_of(full), "may have filled its heap");
}

TEST(heap_limits_are_read_as_each_runtime_reads_them)
{
    char *none[] = {NULL};
    char *java[] = {"java", "-Xmx1g", "-Xmx2G", NULL};
    char *before[] = {"JAVA_TOOL_OPTIONS=-ea -Xmx300m", NULL};
    char *later[] = {"_JAVA_OPTIONS=-XX:MaxHeapSize=1048576", NULL};
    assert_int_equal(runtime_heap_options(RUNTIME_JVM, none, none).limit_bytes, UNKNOWN);
    assert_int_equal(runtime_heap_options(RUNTIME_JVM, none, before).limit_bytes, 300 * MIB);
    assert_int_equal(runtime_heap_options(RUNTIME_JVM, java, before).limit_bytes, 2 * GIB);
    assert_int_equal(runtime_heap_options(RUNTIME_JVM, java, later).limit_bytes, MIB);
    char *jar[] = {"java", "-cp", "lib", "-Xmn1g", "-jar", "a.jar", "-Xmx2g", NULL};
    char *quoted[] = {"JDK_JAVA_OPTIONS='-Xmx3g' \"-Xms1g\"", NULL};
    assert_int_equal(runtime_heap_options(RUNTIME_JVM, jar, quoted).limit_bytes, 3 * GIB);
    struct heap_options options = runtime_heap_options(RUNTIME_JVM, jar, later);
    assert_string_equal(options.others.text, "-Xmn _JAVA_OPTIONS");
    char *others[] = {"NODE_OPTIONS=--max-old-space-size=512", "DOTNET_GCHeapHardLimit=C800000",
                      NULL};
    assert_int_equal(runtime_heap_options(RUNTIME_NODE, none, others).limit_bytes, 512 * MIB);
    assert_int_equal(runtime_heap_options(RUNTIME_DOTNET, none, others).limit_bytes, 200 * MIB);
    assert_string_equal(runtime_setting(RUNTIME_DOTNET, 200 * MIB).text,
                        "DOTNET_GCHeapHardLimit=0xC800000");
}

TEST(javas_heap_is_bounded_by_the_range_with_most_that_is_writable)
{
    const char *maps = "80000000-84000000 rw-p 00000000 00:00 0\n"
                       "84000000-c0000000 ---p 00000000 00:00 0\n"
                       "c0000000-c8000000 rw-p 00000000 00:00 0\n"
                       "7f0000000000-7f0009000000 rw-p 00000000 00:00 0\n"
                       "7f1000000000-7f1001000000 r-xp 00000000 08:01 7 /jdk/libjvm.so\n";
    assert_int_equal(runtime_in_maps(maps), RUNTIME_JVM);
    assert_int_equal(runtime_heap_bound(RUNTIME_JVM, maps), 192 * MIB);
    assert_int_equal(runtime_heap_bound(RUNTIME_NODE, maps), UNKNOWN);
}

TEST(mapped_files_get_a_note_only_where_dropping_them_saves_enough)
{
    struct record *record = run_of(400);
    record->file_bytes = 390 * MIB;
    record->nonfile_high_bytes = 300 * MIB;
    assert_contains(report_of(record), "350M would do");
    record = run_of(120);
    record->nonfile_high_bytes = 10 * MIB;
    assert_lacks(report_of(record), "would do");
}

TEST(a_request_past_the_limit_or_with_a_thin_margin_says_why)
{
    struct record *record = run_of(6000);
    record->nonfile_high_bytes = 4000 * MIB;
    const char *report = report_of(record);
    assert_contains(report, "--mem=4600M # without mapped files, + 15%");
    assert_true(has_note(record, "above_limit"));
    assert_contains(report_of(run_of(3600)), "--mem=4G # whole job + 14%: as now, which is enough");
}

TEST(lazy_frees_shared_gpus_workflows_and_kernel_memory_are_pointed_out)
{
    static const char *const WORDS[] = {"snakemake", "-j4"};
    struct record *record = run_of(800);
    record->lazy_free_bytes = 600 * MIB;
    record->limit_source = LIMIT_SCHEDULER;
    record->kernel_bytes = 20 * MIB;
    record->command = (struct word_list){2, WORDS};
    record->gpus[record->gpu_count++] = (struct gpu_use){"0", "NVIDIA GB10", GIB, GIB, UNKNOWN};
    report_of(record);
    assert_true(has_note(record, "lazy_free") && has_note(record, "gpu_shares_memory") &&
                has_note(record, "whole_workflow"));
    struct text out = {0};
    report_add(&out, record, (struct report_style){.detailed = true, .offer = &offer});
    assert_contains(text_string(&out), "20.0 MiB pipes, sockets");
    text_free(&out);
}

RUN_TESTS(T(the_lines_cover_earlier_commands_and_the_fields_do_not),
          T(there_is_no_line_where_unmeasured_commands_may_have_held_more),
          T(bare_work_is_bounded_by_its_faults_and_the_time_to_clear_huge_pages),
          T(the_directive_suits_the_cpus_that_are_advised),
          T(a_second_report_adds_only_what_the_first_request_fell_short_of),
          T(a_failures_peak_is_the_least_that_it_needs),
          T(the_report_says_what_it_does_not_know_of_the_job),
          T(an_earlier_kill_for_memory_decides_the_job),
          T(a_failure_gets_no_line_alone_and_keeps_the_limit_after_a_success_or_a_cancellation),
          T(a_step_is_not_set_against_the_whole_jobs_use), T(the_time_limit_doubles_the_time),
          T(idle_cpus_are_given_back_in_each_syntax_and_the_total_memory_is_kept),
          T(cpus_are_kept_for_a_busy_run_several_tasks_or_a_busier_earlier_command),
          T(the_busiest_stretch_is_not_the_mean_nor_a_moment),
          T(only_a_steady_climb_to_the_end_is_growth),
          T(a_growing_run_keeps_its_limit_and_is_warned_only_if_time_will_not_end_it_first),
          T(a_heap_goes_with_the_request_unless_the_given_one_suits_it),
          T(heap_limits_are_read_as_each_runtime_reads_them),
          T(javas_heap_is_bounded_by_the_range_with_most_that_is_writable),
          T(mapped_files_get_a_note_only_where_dropping_them_saves_enough),
          T(a_request_past_the_limit_or_with_a_thin_margin_says_why),
          T(lazy_frees_shared_gpus_workflows_and_kernel_memory_are_pointed_out))
