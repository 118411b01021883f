#include "shell.h"

/* A run of that many mebibytes, which took as many seconds. */
static const char *run_of(const char *label, int mib, const char *more)
{
    static int pid;
    return format("{\"schema\":1,\"label\":\"%s\",\"pid\":%d,\"host\":\"a\",\"state\":\"exited\","
                  "\"peak_bytes\":%s,\"elapsed_s\":%d,%s}\n",
                  label, ++pid, mib ? format("%lld", (long long)mib << 20) : "null", mib,
                  *more ? more : "\"exit_code\":0");
}

#define FIT(mib) run_of("fit", mib, "")
#define FAILED "\"exit_code\":1"
#define OOM "\"exit_code\":137,\"killed_for\":\"oom\""

static struct ran compare(const char *before, const char *after, const char *options)
{
    write_file("old", before);
    write_file("new", after);
    return sh("peakmem-report new --baseline=old %s", options);
}

static void assert_change(const char *before, const char *after, int status, const char *fields)
{
    struct ran ran = compare(before, after, "-f '%{baseline_peak_mib}/%{change_percent}'");
    assert_string_equal(ran.out, format("%s\n", fields));
    assert_int_equal(ran.status, status);
}

TEST(growth_must_pass_the_tolerance_the_floor_and_the_baselines_spread)
{
    assert_change(FIT(1000), FIT(1100), 0, "1000/10");
    assert_change(FIT(1000), FIT(1101), 3, "1000/10.1");
    assert_change(FIT(20), FIT(35), 0, "20/75");
    assert_change(FIT(20), FIT(36), 3, "20/80");
    assert_change(FIT(1000), FIT(500), 0, "1000/-50");
    assert_change(format("%s%s%s", FIT(800), FIT(1000), FIT(800)), FIT(1050), 0, "1000/5");
    assert_change(format("%s%s", FIT(800), run_of("fit", 2000, OOM)), FIT(1000), 3, "800/25");
    assert_int_equal(compare(FIT(1000), FIT(1101), "--tolerance=11%").status, 0);
    assert_contains(compare(FIT(1), FIT(1), "--tolerance=much").err, "a percentage");
}

TEST(what_is_unknown_is_neither_a_pass_nor_a_saving)
{
    assert_change(FIT(1000), FIT(0), 2, "1000/");
    assert_change(FIT(0), FIT(1000), 2, "/");
    assert_change(FIT(1000), run_of("fit", 10, FAILED), 2, "1000/");
    assert_change(FIT(1000), run_of("fit", 2000, FAILED), 3, "1000/");
    assert_change(FIT(1000), run_of("fit", 500, OOM), 3, "1000/");
    assert_change(FIT(1000), run_of("fit", 500, "\"signal\":15,\"killed_for\":\"kill-above\""), 3,
                  "1000/");
    assert_change(FIT(1000), run_of("other", 1000, ""), 2, "/");
    assert_change(FIT(100), run_of("fit", 100, "\"exit_code\":0,\"ceiling_bytes\":209715200"), 2,
                  "100/0");
    assert_contains(compare("", FIT(1), "").err, "no baseline in old");
}

static const char *script_of(int sort_mib, const char *other)
{
    return run_of("<b>", 500,
                  format("\"exit_code\":0,\"parts\":[{\"tool\":\"sort\",\"peak_bytes\":%d},"
                         "{\"tool\":\"%s\",\"peak_bytes\":524288000},"
                         "{\"tool\":\"ls%d\",\"peak_bytes\":1000}]",
                         sort_mib << 20, other, sort_mib));
}

TEST(each_tool_and_part_has_a_row_in_every_form)
{
    const char *before = format("%s%s", script_of(100, "bwa"), run_of("plot", 60, ""));
    struct ran ran = compare(before, script_of(200, "star"), "--html=page");
    assert_int_equal(ran.status, 3);
    assert_contains(ran.out, "<b> 500 MiB 500 MiB 0% 8:20.00 8:20.00 0% same "
                             "bwa 500 MiB - - - - - only before "
                             "sort 100 MiB 200 MiB +100% - - - grew "
                             "star - 500 MiB - - - - only after "
                             "plot 60.0 MiB - - 1:00.00 - - only before A peak grew");
    assert_contains(read_file("page"), "<path class=\"before\"");
    assert_lacks(read_file("page"), "<b>");
    assert_contains(sh("peakmem-report new --baseline=old --json").out,
                    "\"part\":\"sort\",\"verdict\":\"grew\",\"baseline_peak_bytes\":104857600");
    assert_contains(sh("peakmem-report new --baseline=old --html=old").err, "would overwrite");
}

TEST(a_shell_line_is_still_compared_when_another_part_has_become_its_heaviest)
{
    const char *parts = "\"exit_code\":0,\"parts\":[{\"tool\":\"a\"},{\"tool\":\"b\"}]";
    assert_change(run_of("a", 200, parts), run_of("b", 400, parts), 3, "200/100");
}

RUN_TESTS(T(a_shell_line_is_still_compared_when_another_part_has_become_its_heaviest),
          T(growth_must_pass_the_tolerance_the_floor_and_the_baselines_spread),
          T(what_is_unknown_is_neither_a_pass_nor_a_saving),
          T(each_tool_and_part_has_a_row_in_every_form))
