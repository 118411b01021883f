/* Grid Engine's limit is on virtual size, and its parser takes nothing but comments after a line.
 */
#include "check.h"

#include "peakmem/advice/advise.h"
#include "peakmem/wrapper/report.h"

static const char *const SUCCEEDED = "\"state\":\"exited\",\"exit_code\":0";

static const char *report_under(const char *scheduler, const char *ending, long long virtual_mib,
                                long long limit_mib)
{
    struct record *record = record_from(
        format("{\"schema\":1,\"command\":[\"model\"],%s,\"elapsed_s\":5,\"peak_bytes\":%lld,"
               "\"scheduler\":\"%s\",\"job_id\":\"7\",\"cpus\":1,\"limit_source\":\"scheduler\","
               "\"virtual_bytes\":%lld,\"limit_bytes\":%lld}",
               ending, 60LL << 20, scheduler, virtual_mib << 20, limit_mib << 20));
    static const struct policy POLICY = {15};
    struct offer offer = advise(record, &(struct job_view){0}, &POLICY);
    struct text out = {0};
    report_add(&out, record, (struct report_style){.offer = &offer});
    const char *report = format("%s", out.data);
    text_free(&out);
    return report;
}

TEST(a_small_request_leaves_room_for_the_shell_and_peakmem)
{
    assert_contains(report_under("sge", SUCCEEDED, 86, 900), "h_vmem=120M ");
    assert_contains(report_under("sge", SUCCEEDED, 1000, 2000), "h_vmem=1200M ");
}

TEST(reserved_memory_counts_toward_the_limit)
{
    const char *report = report_under("sge", SUCCEEDED, 16000, 20000);
    assert_contains(report, "80% used or reserved");
    assert_lacks(report, "far more than is needed");
    assert_contains(report_under("slurm", SUCCEEDED, 16000, 20000), "far more than is needed");
}

TEST(a_kill_near_the_virtual_limit_is_put_down_to_memory)
{
    const char *killed = "\"state\":\"signalled\",\"signal\":9";
    assert_contains(report_under("sge", killed, 990, 1000), "# a guess");
    assert_contains(report_under("slurm", killed, 990, 1000), "far from its limit");
}

TEST(a_remark_is_a_comment_and_follows_a_line_only_where_one_may)
{
    const char *report = report_under("sge", SUCCEEDED, 1000, 2000);
    assert_contains(report, "  # virtual size + 20%\n");
    assert_contains(report, "  # assumes that h_vmem");
    assert_contains(report_under("htcondor", SUCCEEDED, 1000, 2000), "= 100MB\n           # ");
}

RUN_TESTS(T(a_small_request_leaves_room_for_the_shell_and_peakmem),
          T(reserved_memory_counts_toward_the_limit),
          T(a_kill_near_the_virtual_limit_is_put_down_to_memory),
          T(a_remark_is_a_comment_and_follows_a_line_only_where_one_may))
