/* peakmem-report, on what peakmem really writes. */
#include "shell.h"

#include <stdlib.h>

#define FIXTURE "$SOURCE/tests/fixtures/schema-1.jsonl"

static double figure(const char *field, const char *inputs)
{
    return strtod(sh("peakmem-report -f '%%{%s}' %s", field, inputs).out, NULL);
}

TEST(ranks_that_share_a_file_add_up_with_it_counted_once)
{
    sh("workload file window 200; for rank in 0 1 2; do PMI_RANK=$rank PMI_SIZE=3 peakmem "
       "--record=mem "
       "workload take $((rank ? 50 : 200)) map window hold 1500 & done; wait");
    assert_between(figure("peak_mib", "mem"), 495, 525);
    assert_between(figure("run_count", "mem mem mem/*"), 1, 1);
    assert_contains(sh("peakmem-report mem").out, "the largest, rank 0");
}

TEST(a_job_that_is_still_running_is_a_lower_bound)
{
    start("exec peakmem --record=mem workload take 200 await");
    await_true("peakmem-report mem | grep -q '>=20. MiB.*running'");
    assert_string_equal(sh("peakmem-report -f '%%{request_basis}' mem").out, "lower_bound\n");
}

TEST(margin_and_syntax_work_as_in_peakmem_and_options_may_come_last)
{
    sh("peakmem --json -o run.json workload take 200");
    assert_string_equal(
        sh("peakmem-report - --margin=45%% --syntax=PBS -f '%%{directive}' <run.json").out,
        "#PBS -l select=1:mem=300mb\n");
}

TEST(records_that_went_through_other_tools_read_the_same)
{
    require("jq --version");
    struct ran clean = sh("peakmem-report " FIXTURE);
    assert_true(clean.status == 0 && !*clean.err);
    static const char *const FILTERS[] = {"jq .", "jq -S '.extra = {a: [1]}' | sed 's/$/\\r/'",
                                          "jq -s .", "tac | sed 'p; G'"};
    for (size_t i = 0; i < COUNT_OF(FILTERS); i++)
        assert_string_equal(sh("<" FIXTURE " %s | peakmem-report -", FILTERS[i]).out, clean.out);
    assert_string_equal(sh("peakmem-report --json " FIXTURE " | jq -c '.groups[] | select(.name == "
                           "\"solver\") | .runs[0] | [.found_ranks, .missing_ranks]'")
                            .out,
                        "[2,[2]]\n");
}

TEST(the_exit_status_tells_of_damage_and_of_nothing)
{
    sh("mkdir mem empty; cp " FIXTURE " mem/good.json; (echo; head -c 99 " FIXTURE
       ") >mem/bad.json; "
       "echo draft >mem/.x.draft; echo notes >mem/README; cp -r mem copy");
    struct ran ran = sh("peakmem-report mem/");
    assert_string_equal(
        ran.err, "peakmem-report: mem/bad.json:2: damaged record: it ends too soon; skipped\n");
    assert_int_equal(ran.status, 1);
    assert_contains(ran.out, "request");
    assert_int_equal(sh("peakmem-report mem/good.json missing").status, 1);

    static const char *const WRONG_USES[] = {"",
                                             "empty",
                                             "missing",
                                             "mem/bad.json",
                                             "--nope mem",
                                             "--by=colour mem",
                                             "--since=soon mem",
                                             "--since=2026-12 --until=2026-11 mem",
                                             "-f '%{nope}' mem",
                                             "--html mem/*.json",
                                             "--html=mem/README mem mem/README",
                                             "--html=no/page mem",
                                             "mem >/dev/full"};
    for (size_t i = 0; i < COUNT_OF(WRONG_USES); i++) {
        ran = sh("peakmem-report %s", WRONG_USES[i]);
        assert_true(ran.status == 2 && *ran.err);
    }
    assert_int_equal(sh("diff -r mem copy").status, 0);
}

TEST(the_page_has_the_request_on_top_then_charts_and_the_table)
{
    assert_int_equal(sh("peakmem-report --html=page.html " FIXTURE).status, 0);
    const char *page = read_file("page.html");
    assert_true(strstr(page, "#SBATCH --mem=") < strstr(page, "<svg"));
    assert_true(strstr(page, "<svg") < strstr(page, "<table>"));
    assert_contains(page, "class=\"limit\"");
    assert_lacks(page, "nan");
}

TEST(the_last_request_is_for_all_that_a_job_ran_at_once)
{
    sh("export SLURM_JOB_ID=$$ SLURM_MEM_PER_NODE=4096; mkfifo go; exec 3<>go; for i in 1 2 3; do "
       "peakmem --record=mem workload take 150 hold 300 say ready await <go >ready$i 3>&- & done; "
       "for i in 1 2 3; do until test -s ready$i; do sleep 0.05; done; done; exec 3>&-; wait; "
       "peakmem --record=mem workload take 60");
    assert_between(figure("peak_mib", "--by=job mem"), 450, 470);
    assert_between(figure("peak_mib", "mem"), 150, 160);
    assert_contains(sh("peakmem-report mem | grep -A9 'the whole job,'").out, "4 commands");
}

TEST(people_and_scripts_get_groups_by_tool)
{
    sh("echo : >a.sh; echo : >b.sh; for name in a b; do peakmem --record=mem sh $name.sh; done");
    assert_contains(sh("peakmem-report mem").out, "b.sh: 1 run");
    assert_string_equal(sh("peakmem-report --by=program -f '%%{name}' mem").out, "sh\n");
    assert_string_equal(sh("peakmem-report -f '%%{name}' mem").out, "a.sh\nb.sh\n");
}

TEST(a_script_gets_no_request_where_a_person_gets_none)
{
    sh("peakmem --record=mem false");
    struct ran ran = sh("peakmem-report -f '%%{request}' mem");
    assert_string_equal(ran.out, "\n");
    assert_int_equal(ran.status, 2);
}

TEST(subfolders_and_periods_choose_the_records)
{
    sh("peakmem --record=mem/a/b true");
    assert_contains(sh("peakmem-report mem").err, "-r reads subfolders");
    assert_between(figure("run_count", "-r --since=1h --until=$(date -d tomorrow +%F) mem"), 1, 1);
    assert_contains(sh("peakmem-report -r --until=2020-01 mem").err, "in that period");
}

RUN_TESTS(T(a_script_gets_no_request_where_a_person_gets_none),
          T(the_last_request_is_for_all_that_a_job_ran_at_once),
          T(people_and_scripts_get_groups_by_tool), T(subfolders_and_periods_choose_the_records),
          T(ranks_that_share_a_file_add_up_with_it_counted_once),
          T(a_job_that_is_still_running_is_a_lower_bound),
          T(margin_and_syntax_work_as_in_peakmem_and_options_may_come_last),
          T(records_that_went_through_other_tools_read_the_same),
          T(the_exit_status_tells_of_damage_and_of_nothing),
          T(the_page_has_the_request_on_top_then_charts_and_the_table))
