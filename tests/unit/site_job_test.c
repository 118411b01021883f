/* One request from a job's script and the records of its steps. */
#include "peakmem/env/scheduler.h"
#include "peakmem/env/slurm_log.h"
#include "peakmem/job/slots.h"
#include "peakmem/site/site.h"

#include "check.h"

static struct record *task(const char *host, int64_t peak_mib, const char *more)
{
    return record_from(
        format("{\"schema\":1,\"command\":[\"x\"],\"scheduler\":\"slurm\",\"job_id\":\"7\","
               "\"host\":\"%s\",\"start\":\"2026-01-01T00:00:00Z\",\"elapsed_s\":5,"
               "\"state\":\"exited\",\"coverage\":\"whole\",\"nodes\":2,"
               "\"limit_bytes\":4194304000,\"peak_bytes\":%lld,%s}",
               host, (long long)peak_mib * MIB, more));
}

static void add_rank(struct step_totals *totals, const char *host, int step, int64_t node_mib,
                     const char *more)
{
    steps_add(totals, task(host, 10,
                           format("\"step_id\":\"%d\",\"exit_code\":0,\"rank\":0,\"ranks\":2,\"job_"
                                  "need_bytes\":%lld%s",
                                  step, (long long)node_mib * MIB, more)));
}

static const char *report_after(const char *ending, const struct step_totals *steps)
{

    struct text out = {0};
    site_report_add(&out, task("a", 10, format("\"outside_via\":\"srun\"%s", ending)),
                    &(struct job_view){0}, steps, &(struct policy){15});
    const char *report = format("%s", text_string(&out));
    text_free(&out);
    return report;
}

static const char *report_of(const struct step_totals *steps)
{
    return report_after(",\"exit_code\":0", steps);
}

TEST(a_job_that_was_cancelled_or_failed_after_its_steps_keeps_its_request)
{
    struct step_totals steps = {0};
    add_rank(&steps, "a", 0, 100, "");
    add_rank(&steps, "b", 0, 400, "");
    assert_contains(
        report_after(",\"state\":\"signalled\",\"exit_code\":null,\"signal\":15", &steps),
        "--mem=4000M");
    assert_contains(report_after(",\"exit_code\":1", &steps), "--mem=4000M");
    assert_contains(report_after(",\"exit_code\":1", &steps), "at least 400 MiB");
}

TEST(a_job_whose_end_is_unknown_is_not_advised_down)
{
    struct step_totals steps = {0};
    add_rank(&steps, "a", 0, 100, "");
    add_rank(&steps, "b", 0, 400, "");
    const char *report = report_after(",\"exit_code\":null,\"time_limit_s\":36000", &steps);
    assert_contains(report, "--mem=4000M");
    assert_contains(report, "finished its work, 460M would do");
    assert_lacks(report, "--time");
}

TEST(the_fullest_node_decides)
{
    struct step_totals steps = {0};
    add_rank(&steps, "a", 0, 100, "");
    add_rank(&steps, "b", 0, 400, "");
    assert_contains(report_of(&steps), "400 MiB, 10% of the 4000 MiB asked for, on b,");
    assert_contains(report_of(&steps), "--mem=460M");
}

TEST(a_missing_task_or_step_never_lowers_the_request)
{
    struct step_totals steps = {0};
    assert_contains(report_of(&steps), "gets no request");
    add_rank(&steps, "a", 0, 100, "");
    assert_contains(report_of(&steps), "--mem=4000M");
    add_rank(&steps, "b", 0, 100, "");
    add_rank(&steps, "a", 2, 100, "");
    add_rank(&steps, "b", 2, 100, "");
    assert_contains(report_of(&steps), "peak at least 100 MiB");
    assert_contains(report_of(&steps), "not measured in full");
    assert_contains(report_of(&steps), "--mem=4000M");
}

TEST(a_kill_on_another_node_doubles_the_request)
{
    struct step_totals steps = {0};
    add_rank(&steps, "a", 0, 100, "");
    add_rank(&steps, "b", 0, 3900, ",\"killed_for\":\"oom\"");
    assert_contains(report_of(&steps), "--mem=8000M");
    assert_contains(report_of(&steps), "killed for memory");
}

static enum slurm_stop stop_in(const char *text)
{
    static char job[] = "SLURM_JOB_ID=5", node[] = "SLURMD_NODENAME=a";
    return slurm_stop_in(text, strlen(text), (char *[]){job, node, NULL});
}

TEST(only_this_jobs_own_end_is_read_from_its_log)
{
    assert_int_equal(stop_in("x\nerror: *** JOB 5 ON a CANCELLED AT 1 DUE TO TIME LIMIT ***\n"),
                     SLURM_TIMED_OUT);
    assert_int_equal(stop_in("*** JOB 5 ON a CANCELLED AT 1 ***\nDUE TO TIME LIMIT"),
                     SLURM_CANCELLED);
    assert_int_equal(stop_in("*** STEP 5.0 ON a CANCELLED AT 1 DUE TO TIME LIMIT ***"),
                     SLURM_NOT_STOPPED);
    assert_int_equal(stop_in("*** JOB 5 ON a CANCELLED AT 1 DUE TO JOB REQUEUE ***\n"
                             "*** JOB 5 ON a CANCELLED AT 2 DUE TO TIME LIMIT ***\n"
                             "*** JOB 5 ON ab CANCELLED AT 3 DUE TO NODE FAILURE ***"),
                     SLURM_TIMED_OUT);
    assert_int_equal(stop_in("*** JOB 55 ON a CANCELLED AT 1 ***"), SLURM_NOT_STOPPED);
}

TEST(a_batch_script_is_told_from_a_step_whatever_it_inherited)
{
    static char step[] = "SLURM_STEP_ID=0", shell[] = "SLURM_STEP_ID=-6",
                batch[] = "SLURM_STEP_ID=-5";
    assert_true(slurm_is_batch_from((char *[]){step, NULL}, "0::/job_2/step_batch/slurm"));
    assert_false(slurm_is_batch_from((char *[]){NULL}, "0::/job_2/step_interactive/user"));
    assert_false(slurm_is_batch_from((char *[]){step, NULL}, "0::/"));
    assert_false(slurm_is_batch_from((char *[]){shell, NULL}, "0::/"));
    assert_true(slurm_is_batch_from((char *[]){batch, NULL}, "0::/"));
}

RUN_TESTS(T(a_job_whose_end_is_unknown_is_not_advised_down),
          T(a_job_that_was_cancelled_or_failed_after_its_steps_keeps_its_request),
          T(the_fullest_node_decides), T(a_missing_task_or_step_never_lowers_the_request),
          T(a_kill_on_another_node_doubles_the_request),
          T(only_this_jobs_own_end_is_read_from_its_log),
          T(a_batch_script_is_told_from_a_step_whatever_it_inherited))
