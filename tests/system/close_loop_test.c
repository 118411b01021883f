/* --update and the commands that rerun killed tasks, as a user meets them. */
#include "shell.h"

#define HEADER "JobID|JobName|State|Elapsed|Timelimit|ReqMem|AllocCPUS|NNodes|NTasks|MaxRSS\n"
#define SCRIPT "#!/bin/bash\n#SBATCH --mem=64G\n#SBATCH --time=1-0\n"

static const char *job(const char *id, const char *name, const char *state, int mib,
                       const char *limits)
{
    return format("%s|%s|%s|01:00:00|%s|4|1||\n%s.batch|batch|%s|01:00:00|||4|1|1|%dM\n", id, name,
                  state, limits, id, state, mib);
}

#define DONE(id, name, mib) job(id, name, "COMPLETED", mib, "1-00:00:00|64G")

static struct ran update(const char *rows, const char *script)
{
    write_file("jobs", format(HEADER "%s", rows));
    write_file("job.sh", script);
    return sh("peakmem-report jobs --update=job.sh");
}

static void assert_refused(struct ran ran, const char *script, const char *why)
{
    assert_contains(ran.err, why);
    assert_int_equal(ran.status, 2);
    assert_string_equal(ran.out, "");
    assert_string_equal(read_file("job.sh"), script);
}

TEST(the_diff_is_printed_and_the_file_replaced_through_its_link)
{
    static const char DIFF[] =
        "--- link\n+++ link\n@@ -2 +2 @@\n-#SBATCH --mem=64G\n+#SBATCH --mem=10G\n"
        "@@ -3 +3 @@\n-#SBATCH --time=1-0\n+#SBATCH --time=01:09:00\n";
    write_file("jobs", format(HEADER "%s", DONE("9", "fit", 8700)));
    write_file("job.sh", SCRIPT);
    sh("mkdir -p sub; mv job.sh sub; chmod 750 sub/job.sh; ln -sf sub/job.sh link; ln sub/job.sh "
       "old");
    assert_string_equal(sh("peakmem-report jobs --update=link --dry-run").out, DIFF);
    assert_string_equal(read_file("link"), SCRIPT);
    assert_string_equal(sh("peakmem-report jobs --update=link").out, DIFF);
    assert_contains(read_file("sub/job.sh"), "--mem=10G");
    assert_string_equal(read_file("old"), SCRIPT);
    assert_string_equal(sh("stat -c %%a sub/job.sh; ls -A sub; readlink link").out,
                        "750\njob.sh\nsub/job.sh\n");
    struct ran again = sh("peakmem-report jobs --update=link");
    assert_string_equal(format("%d%s", again.status, again.out), "0");
    assert_contains(again.err, "needs no change");
}

TEST(a_write_that_fails_loses_nothing)
{
    update(DONE("9", "fit", 8700), SCRIPT);
    write_file("job.sh", SCRIPT);
    assert_refused(sh("trap '' XFSZ; ulimit -f 0; peakmem-report jobs --update=job.sh"), SCRIPT,
                   "job.sh is unchanged");
    assert_string_equal(sh("ls -A | grep peakmem").out, "");
    assert_contains(sh("truncate -s 5M big; peakmem-report jobs --update=big").err,
                    "limit of 4 MiB");
    assert_contains(sh("peakmem-report jobs --update=.").err, "not a plain file");
    assert_contains(sh("peakmem-report jobs --dry-run").err, "needs --update");
}

TEST(the_scripts_name_or_job_name_picks_its_jobs)
{
    const char *others = format("%s%s", DONE("1", "fit", 850), DONE("2", "plot", 40000));
    assert_refused(update(others, SCRIPT), SCRIPT, "several jobs");
    assert_contains(update(others, SCRIPT "#SBATCH -J fit\n").out, "--mem=1000M");
    assert_contains(
        update(format("%s%s%s", others, DONE("3", "job.sh", 8700), DONE("4", "job.sh", 100)),
               SCRIPT)
            .out,
        "--mem=10G");
    assert_refused(update(format("%s5|fit|what\n", DONE("1", "fit", 850)), SCRIPT), SCRIPT,
                   "skipped");
}

TEST(a_job_that_did_not_finish_only_raises)
{
    static const char SMALL[] = "#!/bin/sh\n#SBATCH --mem=4G -t 60\n";
    const char *killed = job("9", "fit", "OUT_OF_MEMORY", 4090, "01:00:00|4G");
    assert_refused(update(job("9", "fit", "FAILED", 300, "|64G"), SCRIPT), SCRIPT, "unchanged");
    assert_refused(update(job("9", "fit", "CANCELLED", 300, "|64G"), SCRIPT), SCRIPT, "unchanged");
    assert_refused(update(killed, SCRIPT), SCRIPT, "nothing is lowered");
    assert_contains(update(killed, SMALL).out, "+#SBATCH --mem=8G -t 60");
    assert_contains(update(job("9", "fit", "TIMEOUT", 300, "01:00:00|4G"), SMALL).out,
                    "+#SBATCH --mem=4G -t 120");
}

TEST(a_command_stands_for_a_script_only_if_that_runs_nothing_else)
{
    static const char MORE[] = SCRIPT "peakmem workload take 200\nsort big\n";
    write_file("job.sh", MORE);
    sh("peakmem --record=alone workload take 200; SLURM_JOB_ID=7 peakmem --record=job workload "
       "take 200");
    assert_refused(sh("peakmem-report alone --update=job.sh"), MORE, "more than was measured");
    assert_refused(sh("peakmem-report job --update=job.sh"), MORE, "more than was measured");
    write_file("job.sh", SCRIPT "module load x\nworkload take 200\n");
    assert_between(number_after(sh("peakmem-report alone --update=job.sh").out, "+#SBATCH --mem="),
                   230, 250);
    sh("for n in 40 80 160; do peakmem --record=tests --size=$n workload take $n; done");
    assert_between(number_after(sh("peakmem-report tests --predict=400 --update=job.sh").out,
                                "+#SBATCH --mem="),
                   460, 800);
}

#define TASK(id, state, mib, limits) job(id, "fit", state, mib, limits)

static const char *rerun_of(const char *rows, const char *options)
{
    write_file("jobs", format(HEADER "%s", rows));
    return sh("peakmem-report jobs %s", options).out;
}

TEST(killed_tasks_get_a_command_for_each_cause_until_they_have_succeeded)
{
    const char *rows = format("%s%s%s", TASK("50_1", "COMPLETED", 900, "01:00:00|4G"),
                              TASK("50_2", "FAILED", 100, "01:00:00|4G"),
                              TASK("50_3", "TIMEOUT", 900, "01:00:00|4G"));
    for (const char *id = "7 9 8 5"; id; id = id[1] ? id + 2 : NULL)
        rows =
            format("%s%s", rows, TASK(format("50_%c", *id), "OUT_OF_MEMORY", 4090, "01:00:00|4G"));
    sh("rm -f *.sh");
    const char *text = rerun_of(rows, "");
    assert_contains(text, "sbatch --array=5,7-9 --mem=8G YOUR_SCRIPT");
    assert_contains(text, "sbatch --array=3 --time=02:00:00 YOUR_SCRIPT");
    assert_contains(text, "array task 2 of job 50");
    assert_string_equal(rerun_of(rows, "-f '%{request} %{request_s}'"), "8192M 7200\n");
    assert_string_equal(rerun_of(rows, "-f '%{rerun_tasks} %{rerun_request} %{rerun_request_s}'"),
                        "3,5,7-9 8192M 7200\n");
    assert_contains(rerun_of(rows, "--syntax=lsf"), "bsub -J \"fit[3]\" -W 2:00 < YOUR_SCRIPT");
    assert_contains(rerun_of(rows, "--syntax=sge"),
                    "qsub -t 5-5 -l h_vmem=2G YOUR_SCRIPT qsub -t 7-9");
    assert_contains(rerun_of(rows, "--syntax=pbs"), "qsub -J 3-4:2 -l walltime=02:00:00");
    assert_contains(rerun_of(rows, "--syntax=htcondor"), "out of memory: run 5,7-9 again");

    write_file("run.sh", "#!/bin/sh\n#SBATCH -J fit -a 1-9%2 -c 4 --mem-per-cpu=1G\n");
    rows = format("%s%s%s%s", rows, TASK("100_5", "COMPLETED", 5000, "01:00:00|8G"),
                  TASK("100_7", "OUT_OF_MEMORY", 8190, "01:00:00|8G"),
                  TASK("100_8", "TIMEOUT", 5000, "01:00:00|8G"));
    text = rerun_of(rows, "");
    assert_contains(text, "sbatch --array=7,9%2 --mem-per-cpu=4G run.sh");
    assert_contains(text, "sbatch --array=3,8%2 --time=02:00:00 --mem-per-cpu=2G run.sh");
}

TEST(the_page_has_each_rerun_line_on_a_line_of_its_own)
{
    sh("rm -f *.sh");
    rerun_of(format("%s%s", TASK("50_2", "OUT_OF_MEMORY", 4090, "01:00:00|4G"),
                    TASK("50_3", "TIMEOUT", 900, "01:00:00|4G")),
             "--html=page.html");
    const char *page = read_file("page.html");
    assert_lacks(page, "\\n");
    /* assert_contains would take any blank for a line's end. */
    assert_non_null(strstr(page, "<pre class=\"facts\">"
                                 "rerun    1 task of fit ran out of memory:\n"
                                 "         sbatch --array=2 --mem=8G YOUR_SCRIPT\n"
                                 "rerun    1 task of fit ran out of time:\n"
                                 "         sbatch --array=3 --time=02:00:00 YOUR_SCRIPT\n"
                                 "</pre>"));
}

static const char *killed_on_node(int limit_gib)
{
    write_file("task",
               format("{\"schema\":1,\"label\":\"a\",\"job_id\":\"8\",\"array_job_id\":\"7\","
                      "\"array_task_id\":1,\"state\":\"exited\",\"exit_code\":137,"
                      "\"killed_for\":\"oom\",\"peak_bytes\":%lld,\"limit_bytes\":%lld,"
                      "\"node_bytes\":%lld}",
                      (long long)limit_gib << 30, (long long)limit_gib << 30, 250LL << 30));
    return sh("peakmem-report task").out;
}

TEST(a_guess_stops_at_what_the_node_has)
{
    assert_contains(killed_on_node(100), "--array=1 --mem=200G");
    assert_contains(killed_on_node(200), "--array=1 --mem=237G");
    assert_contains(killed_on_node(237), "more nodes or less data");
    assert_lacks(killed_on_node(237), "sbatch");
}

RUN_TESTS(T(the_diff_is_printed_and_the_file_replaced_through_its_link),
          T(a_write_that_fails_loses_nothing), T(the_scripts_name_or_job_name_picks_its_jobs),
          T(a_job_that_did_not_finish_only_raises),
          T(a_command_stands_for_a_script_only_if_that_runs_nothing_else),
          T(killed_tasks_get_a_command_for_each_cause_until_they_have_succeeded),
          T(the_page_has_each_rerun_line_on_a_line_of_its_own),
          T(a_guess_stops_at_what_the_node_has))
