/* The figures that tools leave among a job's own output. */
#include "reading.h"

#include <stdio.h>

#define NOISE                                                                                      \
    "{\"loss\": 0.3}\nname,state\na,1\n{\n \"a\": 1\n}\nJob ID: 7\nNodes: n[1-2]\n  1/2 |###|\r"

static const char *timed(const char *command, int kibibytes, const char *elapsed, int percent)
{
    return format("\tCommand being timed: \"%s\"\n\tPercent of CPU this job got: %d%%\n"
                  "\tElapsed (wall clock) time (h:mm:ss or m:ss): %s\n"
                  "\tMaximum resident set size (kbytes): %d\n\tExit status: 0\n",
                  command, percent, elapsed, kibibytes);
}

static struct record *job_in(const char *path, const char *text)
{
    struct reading reading = read_at(path, text);
    assert_string_equal(reading.faults, "");
    assert_int_equal(reading.count, 1);
    return reading.runs[0];
}

TEST(timed_commands_make_one_job_with_the_highest_peak_and_all_their_time)
{
    struct record *job =
        job_in("/w/slurm-40_2.out",
               format(NOISE "%s" NOISE "%s1.00user 0.10system 0:30.50elapsed 99%%CPU "
                            "(0avgtext+0avgdata 1024maxresident)k\n",
                      timed("sort a", 4096, "1:00:00", 99), timed("gzip a", 2048, "1:00.00", 99)));
    assert_string_equal(format("%s %s", job->command.words[0], job->array_job_id), "sort a 40");
    assert_int_equal(job->peak_bytes, 4 * MIB);
    assert_between(job->elapsed_s, 3690.5, 3690.5);
    assert_int_equal(job->exit_code, 0);
    assert_int_equal(job->coverage, COVERAGE_UNKNOWN);
}

TEST(gnu_time_is_doubted_where_several_processes_may_have_run)
{
    const char *rank = timed("./model", 4096, "1:00.00", 99);
    const char *texts[] = {
        timed("./pool", 4096, "1:00.00", 390), timed("bash run.sh", 4096, "1:00.00", 99),
        timed("mpirun -n 4 ./model", 4096, "1:00.00", 1), format("%s%s", rank, rank)};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_contains(note_of(only_run(texts[i])), "several may have run");
    assert_string_equal(only_run(timed("srun ./model", 4096, "1:00.00", 0))->outside_via, "srun");
}

TEST(gnu_times_exit_status_of_0_after_a_signal_is_no_success)
{
    assert_int_equal(
        only_run(format("Command terminated by signal 9\n%s", timed("a", 4096, "0:01.00", 9)))
            ->signal,
        9);
}

TEST(ranks_add_up_on_each_host_and_launches_do_not)
{
    static const char *const FORMS[] = {
        "n%d used memory in task %d: %dMiB (+2MiB overhead). ExitStatus: 0. Signal: 0\n",
        "# (memusage) --> n%d / PID 7 / MPI Rank %d, peak used memory: %d MiB (CPU), 9 MiB (GPU)\n",
        " 3: peakmem: n%d rank %d of 4: peak %d MiB, exit 0\n"};
    for (size_t form = 0; form < COUNT_OF(FORMS); form++) {
        const char *text = "";
        for (int i = 0; i < 8; i++) {
            struct phrase line = {""};
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
            snprintf(line.text, sizeof line.text, FORMS[form], i % 2, i % 4, 100 + i);
            text = format("%s%s", text, line.text);
        }
        assert_int_equal(only_run(text)->peak_bytes, 212 * MIB);
        assert_int_equal(only_run(text)->nodes, 2);
    }
    assert_int_equal(only_run("peakmem: n1 rank 0 of 4: peak 100 MiB, exit 0\n")->coverage,
                     COVERAGE_GAPS);
}

TEST(slurms_kills_are_read_in_each_versions_words)
{
    static const char *const FOR_MEMORY[] = {
        "slurmstepd: error: Detected 1 oom_kill event in StepId=7.batch. Some of the step tasks",
        "slurmstepd-n1: error: Detected 2 oom-kill event(s) in step 7.0 cgroup.",
        "[2026-03-01T09:00:00.000] error: Detected 1 oom_kill event in StepId=7.0.",
        "slurmstepd: error: Job 7 exceeded memory limit (9437184 > 8388608), being killed",
        "slurmstepd: error: StepId=7.0 exceeded memory limit (9663676416 > 8589934592)"};
    for (size_t i = 0; i < COUNT_OF(FOR_MEMORY); i++) {
        struct record *job = only_run(format("%s\n", FOR_MEMORY[i]));
        assert_string_equal(job->job_id, "7");
        assert_int_equal(job->killed_for, KILLED_FOR_OOM);
        assert_int_equal(job->limit_bytes, i < 3 ? UNKNOWN : 8 * GIB);
        assert_int_equal(job->peak_bytes, i < 3 ? UNKNOWN : 9 * GIB);
    }
}

TEST(commands_that_ended_do_not_tell_a_time_limit)
{
    struct record *job = only_run(format("%sslurmstepd: error: *** JOB 7 ON n1 CANCELLED AT "
                                         "2026-03-01T09:00:00 DUE TO TIME LIMIT ***\n",
                                         timed("a", 4096, "1:00.00", 99)));
    assert_int_equal(job->killed_for, KILLED_FOR_TIME_LIMIT);
    assert_int_equal(job->peak_bytes, 4 * MIB);
    assert_true(job->elapsed_s < 0);
}

TEST(lsf_has_a_report_for_each_job_that_wrote_to_the_file)
{
    static const char JOB[] =
        "Subject: Job %s: <fit[1-9]> in cluster <c> Done\n\n"
        "Job <fit[1-9]> was submitted from host <l> by user <ada> in cluster <c>\n"
        "Job was executed on host(s) <4*n1>, in queue <long>, as user <ada>\n"
        "                            <4*n2>\n</home/ada> was used as the home directory.\n"
        "Started at Mon Mar  2 09:00:00 2026\n\n%s\n\nResource usage summary:\n\n"
        "    CPU time :   80.00 sec.\n    Max Memory :   %s\n"
        "    Total Requested Memory :  8192.00 MB\n    Run time :  300 sec.\n\n"
        "The output (if any) follows:\n\nMax Memory : 99 GB\n";
    struct reading reading = read_whole(
        format("%s%s", format(JOB, "5[1]", "Successfully completed.", "2048 MB"),
               format(JOB, "5[2]", "TERM_RUNLIMIT: job killed\nExited with exit code 140.", "-")),
        2);
    struct record *done = reading.runs[0];
    assert_string_equal(format("%s %s %s", done->label, done->user, done->partition),
                        "fit ada long");
    assert_int_equal(done->peak_bytes, GIB);
    assert_int_equal(done->limit_bytes, 4 * GIB);
    assert_int_equal(done->cpus, 4);
    assert_int_equal(done->exit_code, 0);
    assert_int_equal(reading.runs[1]->array_task_id, 2);
    assert_int_equal(reading.runs[1]->peak_bytes, UNKNOWN);
    assert_int_equal(reading.runs[1]->killed_for, KILLED_FOR_TIME_LIMIT);
    assert_between(reading.runs[1]->elapsed_s, 300, 300);
}

TEST(a_figure_that_the_file_ends_within_is_named_and_not_used)
{
    static const char *const CUTS[] = {
        "\tMaximum resident set size (kbytes): 314",
        "Resource usage summary:\n    Max Memory :   40", "n1 used memory in task 0: 51",
        "peakmem: a\n  peak     1.9",
        "1.00user 0.10system 0:01.10elapsed 99%CPU (0avgtext+0avgdata 314"};
    for (size_t i = 0; i < COUNT_OF(CUTS); i++) {
        struct reading reading = read_at(NULL, CUTS[i]);
        assert_contains(reading.faults, "the file ends within a figure");
        assert_int_equal(reading.runs[0]->peak_bytes, UNKNOWN);
    }
}

TEST(a_figure_is_found_after_a_line_of_any_length)
{
    assert_int_equal(
        only_run(format("%*s\r%s", 3 * LINE_BYTES_MAX, "99%", timed("a", 4096, "0:01.00", 9)))
            ->peak_bytes,
        4 * MIB);
}

RUN_TESTS(T(timed_commands_make_one_job_with_the_highest_peak_and_all_their_time),
          T(gnu_time_is_doubted_where_several_processes_may_have_run),
          T(gnu_times_exit_status_of_0_after_a_signal_is_no_success),
          T(ranks_add_up_on_each_host_and_launches_do_not),
          T(slurms_kills_are_read_in_each_versions_words),
          T(commands_that_ended_do_not_tell_a_time_limit),
          T(lsf_has_a_report_for_each_job_that_wrote_to_the_file),
          T(a_figure_that_the_file_ends_within_is_named_and_not_used),
          T(a_figure_is_found_after_a_line_of_any_length))
