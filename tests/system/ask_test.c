/* --job and --since, with stand-ins for the schedulers' programs. No real one is on the PATH. */
#include "shell.h"

#include <unistd.h>

#include "peakmem/report/sources/program.h"
#include "peakmem/report/sources/slurm.h"

#define REPORT "PATH=$PWD/bin $BUILD/peakmem-report "
#define SUMMARY REPORT "-f '%%{name} %%{peak_mib} %%{request} %%{request_basis}' "
#define HEADER "JobID|JobName|State|Elapsed|Timelimit|ReqMem|NTasks|MaxRSS\n"
#define ENDED                                                                                      \
    HEADER "7|fit|COMPLETED|01:00:00|04:00:00|64G||\n7.batch|batch|COMPLETED|01:00:00|||1|8700M"
#define RUNNING HEADER "8|fit|RUNNING|01:00:00|04:00:00|64G||\n8.batch|batch|RUNNING|01:00:00|||1|"
#define LIVE "JobID|NTasks|MaxRSS\n8.batch|1|6G"

static void stand_in(const char *name, const char *script)
{
    sh("mkdir -p bin");
    write_file(format("bin/%s", name),
               format("#!/bin/sh\necho \"$@\" >>%s.asked\n%s\n", name, script));
    sh("chmod +x bin/%s", name);
}

static void answering(const char *name, const char *text)
{
    stand_in(name, format("echo '%s'", text));
}

TEST(an_ended_job_needs_only_sacct_and_the_users_settings_change_nothing)
{
    stand_in("sacct", "echo \"$LC_ALL/$SACCT_FORMAT/$SLURM_TIME_FORMAT\" >seen; echo '" ENDED "'");
    struct ran ran =
        sh("LC_ALL=POSIX SACCT_FORMAT=a SLURM_TIME_FORMAT=b " SUMMARY "--job=7 --job 9_1");
    assert_string_equal(ran.out, "fit 8700 10240M measured\n");
    assert_string_equal(read_file("sacct.asked"), "-P --noconvert -o " SACCT_COLUMNS " -j 7,9_1\n");
    assert_string_equal(read_file("seen"), "C//\n");
}

TEST(a_running_job_has_sstats_figure_and_is_not_advised_down)
{
    answering("sacct", RUNNING);
    answering("sstat", LIVE);
    assert_string_equal(sh(SUMMARY "--job=8").out, "fit 6144 65536M lower_bound\n");
    assert_contains(read_file("sstat.asked"), "-a -P --noconvert -j 8 ");
}

TEST(without_accounting_sstat_answers_alone)
{
    stand_in("sacct", "echo 'Slurm accounting storage is disabled' >&2; exit 1");
    answering("sstat", LIVE);
    assert_contains(sh(SUMMARY "--job=8").out, "job 8 6144");
    const char *report = sh(REPORT "--job=8").out;
    assert_contains(report, "still running");
    assert_lacks(report, "#SBATCH");
    assert_lacks(report, "left running");
}

TEST(a_jobs_own_record_is_preferred)
{
    answering("sacct", ENDED);
    sh("mkdir mem; echo damaged >mem/other.json");
    for (int job = 6; job <= 7; job++)
        write_file(format("mem/%d.json", job),
                   format("{\"schema\":1,\"command\":[\"c%d\"],\"job_id\":\"%d\",\"exit_code\":0,"
                          "\"start\":\"2026-01-01T00:00:00Z\",\"peak_bytes\":10485760000}",
                          job, job));
    struct ran ran = sh("PEAKMEM_RECORD=mem " SUMMARY "--job=7");
    assert_string_equal(ran.out, "c7 10000 11500M measured\n");
    assert_int_equal(ran.status, 0);

    sh("mkdir -p p/bin p/share/peakmem/slurm site/uid-$UID/2026-01; cp $BUILD/peakmem-report p/bin;"
       "cp mem/7.json site/uid-$UID/2026-01;"
       "sed \"s|@SITE_DIR@|$PWD/site|\" $SOURCE/src/site/task-hook.in "
       ">p/share/peakmem/slurm/task-prolog.sh");
    assert_string_equal(sh("BUILD=p/bin; " SUMMARY "--job=7").out, ran.out);
}

TEST(job_says_why_it_has_nothing)
{
    assert_contains(sh(SUMMARY "--job=9").err, "there is no sacct, qstat or qacct");
    answering("sacct", HEADER);
    assert_contains(sh(SUMMARY "--job='1; touch x'").err, "not a job's id");
    assert_int_equal(sh("test -e sacct.asked").status, 1);
    assert_contains(sh(SUMMARY "--job=9").err, "no such job");
    answering("sacct", HEADER "9|fit|PENDING|00:00:00|04:00:00|64G||");
    assert_contains(sh(SUMMARY "--job=9").err, "has not started");
    stand_in("sacct", "echo 'first line' >&2; echo 'second line' >&2; exit 1");
    struct ran ran = sh(SUMMARY "--job=9");
    assert_string_equal(ran.err, "peakmem-report: --job=9: first line; second line\n");
    assert_int_equal(ran.status, 2);
}

TEST(a_program_that_never_answers_is_ended)
{
    struct text complaint = {0};
    assert_int_equal(program_run((const char *[]){"sleep", "infinity", NULL}, 0, &complaint), -1);
    assert_contains(complaint.data, "sleep gave no answer within the limit");
    text_free(&complaint);
}

TEST(pbs_is_asked_again_for_a_job_that_has_finished)
{
    stand_in("qstat", "[ $1 = -x ] || { echo 'Job has finished, use -x or -H' >&2; exit 35; }\n"
                      "echo 'Job Id: 5.head\n Job_Name = fit\n job_state = F\n"
                      " resources_used.mem = 1048576kb\n Exit_status = 0'");
    struct ran ran = sh(SUMMARY "--job=5.head");
    assert_string_equal(ran.out, "fit 1024 1200M measured\n");
    assert_string_equal(ran.err, "");
    assert_string_equal(read_file("qstat.asked"), "-f 5.head\n-x -f 5.head\n");
}

TEST(grid_engine_is_asked_with_qacct_and_not_with_its_qstat)
{
    stand_in("qstat", "exit 1");
    answering("qacct", "jobname fit\njobnumber 5\nexit_status 0\nru_maxrss 1048576");
    assert_string_equal(sh(SUMMARY "--job=5.2").out, "fit 1024 1200M measured\n");
    assert_string_equal(read_file("qacct.asked"), "-j 5 -t 2\n");
}

TEST(a_period_alone_asks_for_the_users_own_jobs)
{
    answering("sacct", ENDED);
    assert_string_equal(sh(SUMMARY "--since=2026-01 --until=2026-01").out,
                        "fit 8700 10240M measured\n");
    assert_contains(
        read_file("sacct.asked"),
        format("--user=%u --starttime=2026-01-01T00:00:00 --endtime=2026-02-01T00:00:00",
               getuid()));
}

TEST(no_arguments_ask_slurm_only_on_a_terminal)
{
    assert_contains(finish(start_on_terminal(REPORT)).out, "no folder or file given");
    answering("sacct", ENDED);
    assert_contains(sh(REPORT).err, "no folder or file given");
    assert_contains(finish(start_on_terminal(REPORT)).out, "#SBATCH --mem=10G");
}

RUN_TESTS(T(an_ended_job_needs_only_sacct_and_the_users_settings_change_nothing),
          T(a_running_job_has_sstats_figure_and_is_not_advised_down),
          T(without_accounting_sstat_answers_alone), T(a_jobs_own_record_is_preferred),
          T(job_says_why_it_has_nothing), T(a_program_that_never_answers_is_ended),
          T(pbs_is_asked_again_for_a_job_that_has_finished),
          T(grid_engine_is_asked_with_qacct_and_not_with_its_qstat),
          T(a_period_alone_asks_for_the_users_own_jobs),
          T(no_arguments_ask_slurm_only_on_a_terminal))
