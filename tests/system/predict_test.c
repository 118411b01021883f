/* peakmem-report --predict and --split, as people run them. */
#include <stdlib.h>

#include "peakmem/base/words.h"
#include "peakmem/report/commands.h"
#include "peakmem/report/render/prediction_text.h"

#include "shell.h"

#define SUCCESS "\"state\":\"exited\",\"exit_code\":0"

/* Adds a record to runs.jsonl. `more` holds further fields, after a comma or a state. */
static void add_record(double size, double mib, double seconds, const char *more)
{
    static int pid;
    pid++;
    write_file("run.json",
               format("{\"schema\":1,\"command\":[\"model\",\"data.in\"],\"host\":\"a\",\"pid\":%d,"
                      "\"start\":\"2026-01-01T%02d:%02d:00Z\",\"input_size\":%.0f,"
                      "\"peak_bytes\":%.0f,\"elapsed_s\":%g,%s%s}\n",
                      pid, pid / 60, pid % 60, size, mib * (double)MIB, seconds,
                      strstr(more, "\"state\"") ? "" : SUCCESS, more));
    sh("cat run.json >>runs.jsonl");
}

/* 100 MiB and 10 more for each MiB of input, and a minute for each. */
static void add_linear_runs(const char *more)
{
    for (int mib = 10; mib <= 40; mib *= 2)
        add_record(mib * (double)MIB, 100 + 10 * mib, 60 * mib, more);
}

#define report(...) sh("peakmem-report runs.jsonl " __VA_ARGS__)

static double figure(const char *field, const char *what)
{
    const char *out = report("-f '%%{%s}' --predict=%s", field, what).out;
    return *out == '\n' ? UNKNOWN : strtod(out, NULL);
}

TEST(real_tests_on_files_predict_a_new_file_whatever_else_they_read)
{
    write_file("job.sh", "exec workload take $((20 + 2 * $(stat -c %s \"$2\") / 1048576))\n");
    sh("touch -d yesterday *; peakmem --record=mem sh -n job.sh");
    sh("truncate -s 900M genome; for n in 10 20 40 400; do truncate -s ${n}M $n.fq; done; "
       "touch -d yesterday *; for n in 10 20 40; do peakmem --record=mem sh job.sh genome $n.fq; "
       "done; cat mem/* >runs.jsonl");
    assert_between(figure("expected_mib", "400.fq"), 780, 880);
    assert_between(figure("request_mib", "400.fq"), 1000, 1300);
    const char *out = sh("peakmem-report mem --predict=400.fq").out;
    assert_contains(out, "job.sh: 3 runs, on 10.0 MiB to 40.0 MiB of input");
    assert_contains(out, "400.fq: 400 MiB, 10 times the largest test");
    assert_contains(out, "leave out genome");
    assert_true(figure("request_mib", "genome,400.fq") == figure("request_mib", "400.fq"));
    assert_contains(out, "test on about 126 MiB");
    assert_lacks(out, "peak +");
}

TEST(every_kind_of_size_gets_a_line_in_the_order_given)
{
    add_linear_runs("");
    sh("mkdir folder; truncate -s 100M a folder/a folder/b; truncate -s 50M b");
    assert_string_equal(report("-f '%%{predict} %%{expected_mib} %%{request_basis}' --predict=400M "
                               "--predict=2X --predict=a --predict=folder --predict=a,b "
                               "--predict=2.097152e7")
                            .out,
                        "400M 4100 predicted\n2X 900 predicted\na 1100 predicted\n"
                        "folder 2100 predicted\na,b 1600 predicted\n2.097152e7 300 predicted\n");
}

TEST(the_request_covers_the_range_and_the_margin_and_nothing_is_called_measured)
{
    add_linear_runs(",\"gpu_peak_bytes\":1073741824,\"virtual_bytes\":21474836480");
    assert_true(figure("request_bytes", "1G") >= figure("high_bytes", "1G"));
    assert_true(figure("request_s", "1G") >= figure("high_s", "1G"));
    assert_between(figure("expected_s", "1G"), 61400, 61500);
    assert_between(figure("expected_gpu_mib", "1G"), 1024, 1024);
    assert_between(figure("request_mib", "40M --margin=100"), 1000, 1025);
    assert_true(figure("peak_bytes", "1G") < 0 && figure("ceiling_bytes", "1G") < 0);
    assert_contains(report("--predict=40M --syntax=sge").out, "h_vmem=23G");
    require("jq --version");
    assert_string_equal(report("--json --predict=1x --predict=9x | jq -c '.groups[] | [.law, "
                               ".times_largest, .request_basis, .peak_bytes]'")
                            .out,
                        "[\"linear\",1,\"predicted\",null]\n[\"linear\",9,\"predicted\",null]\n");
}

TEST(too_few_sizes_get_the_size_to_test_next_and_no_request)
{
    sh("for n in 1 2; do truncate -s ${n}M $n.txt; done; touch -d yesterday *; for n in 1 2; do "
       "peakmem --record='my tests' --label=count -c \"wc $n.txt | cat\"; done");
    struct ran ran = sh("peakmem-report 'my tests' --predict=1G -f '%%{request}'");
    assert_string_equal(ran.out, "\n");
    assert_int_equal(ran.status, 2);
    assert_contains(ran.err, "no request: test on about 4.00 MiB too");
    assert_contains(sh("peakmem-report 'my tests' --predict=1.5M").out, "--mem=100M");

    sh("truncate -s 4M 4.txt; touch -d yesterday 4.txt; "
       "peakmem --record='my tests' --label=count -c 'wc 4.txt | cat'");
    assert_string_equal(sh("peakmem-report 'my tests' --predict=1G -f '%%{request_basis}'").out,
                        "predicted\n");
}

TEST(a_script_is_told_of_a_missing_request_and_of_several_groups)
{
    add_linear_runs("");
    struct ran ran = report("--predict=1G -f '%%{request}'");
    assert_true(ran.status == 0 && !*ran.err);
    assert_int_equal(report("--split -f '%%{submit}'").status, 2);

    add_record(MIB, 100, 1, ",\"label\":\"other\"");
    assert_contains(report("--predict=1G -f '%%{request}'").err, "in 2 groups");
    assert_lacks(report("--predict=1G -f '%%{name} %%{request}'").err, "groups");
    assert_int_equal(report("--predict={1G,1M} --split -f '%%{submit}'").status, 2);
}

/* In every form: no request, exit status 2, and the reason. */
static void assert_declined(const char *arguments, const char *reason)
{
    static const char *const FORMS[] = {"", "--json", "--split", "--split --json",
                                        "-f '%{request}%{directive}'"};
    for (size_t i = 0; i < COUNT_OF(FORMS); i++) {
        struct ran ran = sh("peakmem-report %s %s 2>&1", arguments, FORMS[i]);
        assert_int_equal(ran.status, 2);
        assert_contains(ran.out, reason);
        assert_lacks(ran.out, "--mem");
    }
}

TEST(a_size_that_cannot_explain_the_memory_is_declined)
{
    sh("seq 100000 >all; for n in 1 2 4; do seq $n >sheet$n; done; touch -d yesterday *; for n in "
       "1 2 4; do "
       "peakmem --record=parts head -n $n all; peakmem --record=whole wc all; "
       "peakmem --record=sheets -c \"true sheet$n; exec workload take ${n}0\"; done; "
       "peakmem --record=pipe -c 'cat all | wc'");
    assert_declined("parts --predict=all", "cannot explain their memory");
    assert_declined("sheets --predict=all", "cannot explain their memory");
    assert_declined("whole --predict=sheet4", "far smaller than every test");
    assert_declined("whole --predict=500000", "Counts and bytes do not compare");
    assert_declined("pipe --predict=9x", "the same --label");
    assert_string_equal(sh("peakmem-report whole --predict=all -f x").err, "");
}

TEST(compressed_input_is_only_set_against_compressed_input)
{
    sh("for n in 1 2 4 40; do mkdir plain$n packed$n; truncate -s ${n}M plain$n/a.fq "
       "packed$n/a.fq.GZ; done; "
       "touch -d yesterday * */*; for n in 1 2 4; do peakmem --record=plain true plain$n/a.fq; "
       "peakmem --record=packed true packed$n; peakmem --record=fed true <packed$n/a.fq.GZ; done");
    assert_declined("plain --predict=packed40", "not compressed as");
    assert_declined("plain --predict=plain40/a.fq,packed40/a.fq.GZ", "not compressed as");
    assert_declined("packed --predict=plain40/a.fq", "not compressed as");
    static const char *const ALIKE[] = {
        "plain --predict=plain40", "packed --predict=packed40/a.fq.GZ", "fed --predict=packed40",
        "plain packed --predict=packed40", "packed --predict=40M"};
    for (size_t i = 0; i < COUNT_OF(ALIKE); i++)
        assert_string_equal(
            sh("peakmem-report %s -f '%%{times_largest} %%{fitted_runs} %%{request}'", ALIKE[i])
                .out,
            "10 3 100M\n");
}

TEST(thousands_and_millions_are_counts_together)
{
    sh("for n in 250k 500K 1M; do peakmem --record=mem --size=$n true; done");
    assert_string_equal(
        sh("peakmem-report mem --predict=20M -f '%%{input_size} %%{times_largest} %%{fitted_runs}'")
            .out,
        "20000000 20 3\n");
}

TEST(awkward_tests_are_declined_with_the_test_to_run_next)
{
    for (int size = 100; size <= 400; size *= 2)
        add_record(size, 30 + size * size / 131072.0, 0.1, "");
    assert_declined("runs.jsonl --predict=12000", "test on about 2200 too");
    sh("rm runs.jsonl");
    for (int size = 1; size <= 4; size *= 2)
        add_record(size, size < 4 ? 100 * size : 2, 60, "");
    assert_declined("runs.jsonl --predict=40", "The test on 4 (2.00 MiB) does not fit");
    add_record(4, 400, 60, "");
    assert_between(figure("request_mib", "40"), 4000, 5000);
    assert_contains(report("--predict=40").out, "The test on 4 (2.00 MiB) does not fit");
}

TEST(a_flat_program_that_read_megabytes_gets_its_request_however_far_away)
{
    static const double MIBS[] = {2, 2.4, 4};
    for (size_t i = 0; i < COUNT_OF(MIBS); i++)
        add_record((double)(MIB << i), MIBS[i], 0.1, "");
    assert_between(figure("request_mib", "1G"), 100, 2000);
}

TEST(brief_tests_allow_for_the_time_that_they_could_not_show)
{
    for (int size = 1; size <= 4; size *= 2)
        add_record(size, 100 * size, 1, "");
    assert_between(figure("request_s", "10x"), 300, 300);
    assert_between(figure("request_s", "1000x"), 1000, 3000);
}

static const char *part_of(const char *tool, double mib, int start_s, int end_s)
{
    return format("{\"tool\":\"%s\",\"count\":1,\"start_s\":%d,\"end_s\":%d,\"peak_bytes\":%.0f}",
                  tool, start_s, end_s, mib * (double)MIB);
}

TEST(a_script_needs_the_most_that_its_parts_need_together)
{
    for (int size = 10; size <= 40; size *= 2)
        add_record(size, 300, 9,
                   format(",\"parts\":[%s,%s,%s]", part_of("index", 300, 0, 3),
                          part_of("align", 2 * size, 3, 9), part_of("sort", size, 4, 8)));
    assert_between(figure("request_mib", "60"), 345, 400);
    assert_between(figure("request_mib", "400"), 1.15 * 1200, 1.3 * 1200);
    assert_contains(report("--predict=400").out, "align: 2.00 MiB x size");

    /* A rerun found what the growing steps had made. */
    add_record(40, 300, 3, format(",\"parts\":[%s]", part_of("index", 300, 0, 3)));
    assert_between(figure("request_mib", "400"), 1.15 * 1200, 1.3 * 1200);
}

TEST(steps_that_were_recorded_apart_get_one_line_for_their_job)
{
    for (int has_id = 0; has_id < 2; has_id++) {
        sh("rm -f runs.jsonl");
        for (int size = 10; size <= 40; size *= 2) {
            const char *job =
                has_id ? format(",\"scheduler\":\"slurm\",\"job_id\":\"%d\"", size) : "";
            add_record(7, 300, 50, format(",\"label\":\"index\"%s", job));
            add_record(size, size, 50, format(",\"label\":\"trim\"%s", job));
            /* Its input is what the step before it made. */
            add_record(5 * size, 3 * size, 50, format(",\"label\":\"align\"%s", job));
        }
        assert_between(figure("request_mib", "60"), 345, 400);
        assert_between(figure("request_mib", "400"), 1.15 * 1200, 1.3 * 1200);
        assert_between(figure("expected_s", "400"), 150, 150);
        assert_int_equal(count_of(report("--predict=400").out, "--mem="), 1);
        assert_int_equal(count_of(report("--predict=400 -f '%%{name}'").out, "\n"), 4);
    }
}

TEST(tools_that_were_tested_one_after_the_other_in_one_job_are_no_steps)
{
    for (int i = 0; i < 6; i++)
        add_record((i < 3 ? 100 : 1) << i % 3, 100 << i % 3, 50,
                   format(",\"scheduler\":\"slurm\",\"job_id\":\"1\",\"label\":\"%d\"", i / 3));
    assert_string_equal(report("--predict=800 -f '%%{name} %%{expected_mib}'").out,
                        "0 800\n1 80000\n");
}

TEST(counts_are_written_out_and_the_next_test_fits_the_node)
{
    for (int size = 1000; size <= 4000; size *= 2)
        add_record(size, 100 + size, 60, ",\"input_unit\":\"count\",\"node_bytes\":68719476736");
    const char *out = report("--predict=4e7").out;
    assert_contains(out, "100 MiB + 1.00 MiB x size");
    assert_contains(out, "size 40000000,");
    assert_contains(out, "test on about 50000 too");
}

TEST(a_mistyped_size_is_told_its_cause_and_a_tilde_is_the_home_folder)
{
    add_linear_runs("");
    assert_contains(report("--predict=1,000,000").err, "without separators");
    assert_contains(report("--predict=1,5G").err, "a point for decimals");
    assert_contains(report("--predict='*.fq'").err, "a pattern is not expanded");
    assert_contains(report("--predict=big.cvs").err, "no such file");
    sh("mkdir home; truncate -s 20M home/a b");
    assert_between(figure("expected_mib", "'b, home/a'"), 500, 500);
    assert_string_equal(sh("export HOME=$PWD/home; peakmem-report runs.jsonl --predict=~/a -f "
                           "'%%{expected_mib}'; peakmem --input=~/a -f '%%{input_size}' true 2>&1")
                            .out,
                        "300\n20971520\n");
}

TEST(close_sizes_and_runs_without_one_are_explained)
{
    for (int size = 100; size < 104; size++)
        add_record(size, 200, 1, "");
    assert_contains(report("--predict=1000").out, "three sizes well apart");
    assert_true(figure("request_mib", "1000") < 0 && figure("request_mib", "105") > 200);

    write_file("model.sh", "true\n");
    sh("touch -d yesterday *; peakmem --record=mem sh model.sh 1000; peakmem --record=mem true");
    const char *out = sh("peakmem-report mem --predict=2").out;
    assert_int_equal(count_of(out, "each with --size=N"), 2);
    assert_lacks(out, "--mem=");
}

TEST(one_test_of_a_genome_and_reads_does_not_cover_reads_as_large_as_the_genome)
{
    add_record(3010, 500, 1,
               ",\"inputs\":[{\"name\":\"genome\",\"bytes\":3000},{\"name\":\"r\",\"bytes\":10}]");
    assert_true(figure("request_mib", "2000") < 0);
}

TEST(one_file_of_a_pair_stands_for_both)
{
    for (int size = 1000; size <= 4000; size *= 2)
        add_record(2 * size, size, 1,
                   format(",\"input_unit\":\"bytes\",\"inputs\":[{\"name\":\"r1\",\"bytes\":%d},"
                          "{\"name\":\"r2\",\"bytes\":%d}]",
                          size, size));
    sh("truncate -s 8000 a b");
    assert_between(figure("expected_mib", "a"), 8000, 8001);
    assert_between(figure("expected_mib", "a,b"), 8000, 8001);
}

TEST(a_reference_that_changes_between_tests_is_declined)
{
    for (int size = 10; size <= 40; size *= 2)
        add_record(
            1000 * size + size, 500, 1,
            format(",\"input_origin\":\"found\",\"inputs\":[{\"name\":\"genome\",\"bytes\":%d},"
                   "{\"name\":\"reads\",\"bytes\":%d}]",
                   1000 * size, size));
    sh("truncate -s 8000 reads");
    assert_declined("runs.jsonl --predict=reads", "unclear which");
}

TEST(a_workflows_formula_has_the_law_that_was_found)
{
    add_linear_runs(",\"label\":\"grows\",\"input_unit\":\"bytes\"");
    for (int mib = 10; mib <= 40; mib *= 2) {
        add_record(mib * (double)MIB, 500, 1, ",\"label\":\"flat\",\"input_unit\":\"bytes\"");
        add_record(mib * (double)MIB, 100 + mib * mib, 1,
                   ",\"label\":\"pairs\",\"input_unit\":\"bytes\"");
    }
    const char *out = report("--config --syntax=snakemake").out;
    assert_contains(out, " + 12.1 * input.size_mb) * attempt");
    assert_contains(out, " + 1.21 * input.size_mb ** 2) * attempt");
    assert_contains(out, "mem_mb=lambda wildcards, attempt:");
}

TEST(other_units_and_cpus_are_left_out_and_named)
{
    add_linear_runs(",\"cpus\":4");
    add_record(20.0 * MIB, 9000, 1, ",\"cpus\":64");
    add_record(20.0 * MIB, 9000, 1, ",\"cpus\":4,\"input_unit\":\"count\"");
    assert_between(figure("expected_mib", "80MB"), 900, 901);
    const char *out = report("--predict=80MB").out;
    assert_contains(out, "leaves out 1 run on other numbers of CPUs");
    assert_contains(out, "1 run with another kind of size");
    assert_between(figure("expected_mib", "100"), 9000, 9000);

    sh("tail -n 1 runs.jsonl >last; mv last runs.jsonl");
    assert_declined("runs.jsonl --predict=1MB", "Counts and bytes do not compare");
}

TEST(a_killed_run_is_a_lower_bound_and_a_mistake_is_no_point)
{
    add_linear_runs("");
    add_record(400.0 * MIB, 5, 1,
               "\"state\":\"exited\",\"exit_code\":1,\"limit_bytes\":68719476736");
    assert_between(figure("expected_mib", "400M"), 4100, 4101);
    add_record(200.0 * MIB, 3000, 9,
               "\"state\":\"signalled\",\"signal\":9,\"killed_for\":\"oom\",\"limit_bytes\":"
               "4294967296");
    assert_true(figure("request_mib", "200M") >= 8192);
    assert_contains(report("--predict=200M").out, "a guess from that run");
    assert_between(figure("expected_mib", "20M"), 300, 301);
}

TEST(a_run_that_kill_above_stopped_ran_out_like_any_other)
{
    add_linear_runs("");
    add_record(80.0 * MIB, 2000, 9,
               "\"state\":\"signalled\",\"signal\":9,\"killed_for\":\"kill-above\"");
    assert_true(figure("request_mib", "80M") >= 4000);
}

TEST(a_step_in_memory_is_not_called_constant_nor_a_brief_time_levelling)
{
    static const double MIBS[] = {110, 215, 220, 220};
    for (size_t i = 0; i < COUNT_OF(MIBS); i++)
        add_record(1 << i, MIBS[i], (double)i + 1, "");
    const char *out = report("--predict=9x").out;
    assert_contains(out, "110 MiB to 220 MiB, with no steady growth");
    assert_contains(out, "too brief to show how it grows");
}

TEST(flat_memory_a_small_node_and_a_heap_are_said)
{
    for (int size = 1; size <= 4; size *= 2)
        add_record(size, 2000, 1,
                   ",\"node_bytes\":2147483648,\"runtime\":\"jvm\",\"runtime_bytes\":2000000000,"
                   "\"heap_limit_bytes\":2147483648");
    const char *out = report("--predict=8").out;
    assert_contains(out, "whatever the input");
    assert_contains(out, "more than the node of the tests can give");
    assert_contains(out, "its setting (-Xmx2048m)");
}

TEST(an_update_for_several_sizes_asks_for_the_heap_of_the_largest)
{
    for (int size = 1; size <= 4; size *= 2)
        add_record(size, 1000 * size, 1,
                   format(",\"runtime\":\"jvm\",\"runtime_bytes\":%d000000000", size));
    write_file("job.sh", "#!/bin/sh\n#SBATCH --mem=1G\njava Fit\n");
    double heap_mib = number_after(report("--predict=16").out, "-Xmx");
    assert_between(number_after(report("--predict=16 --predict=5 --update=job.sh").err, "-Xmx"),
                   heap_mib, heap_mib);
}

TEST(a_size_that_makes_no_sense_is_refused_by_name)
{
    static const char *const WRONG[] = {"missing.csv", "1,000", "-5",  "''",
                                        "2Gx",         "nan",   "a,b", "7"};
    add_linear_runs("");
    sh("touch a 7");
    for (size_t i = 0; i < COUNT_OF(WRONG); i++) {
        struct ran ran = report("--predict=%s", WRONG[i]);
        assert_true(ran.status == 2 && !*ran.out);
        assert_contains(ran.err, "--predict");
    }
    assert_contains(report("--predict=1e15x").out, "No computer has that much memory");
    sh("sed 's/\"input_size\":[0-9]*/&e-305/' runs.jsonl >tiny");
    assert_contains(sh("peakmem-report tiny --predict=1e15 --json").out, "\"request\":null");
    assert_lacks(sh("peakmem-report tiny --predict=1e15 --json").out, ":inf");
    assert_int_equal(report("--predict=1x --csv").status, 2);
    assert_int_equal(report("-f '%%{high_bytes}'").status, 2);
}

TEST(the_page_plots_memory_and_time_and_keeps_names_as_text)
{
    add_linear_runs(",\"label\":\"<b>\"");
    add_record(0, 100, 0, ",\"label\":\"<b>\"");
    report("--predict=1G --html=page; peakmem-report runs.jsonl --html=plain");
    const char *page = read_file("page");
    assert_contains(page, "Prediction for &#60;b&#62;");
    assert_int_equal(count_of(page, "<polygon class=\"range\""), 2);
    assert_int_equal(count_of(page, "<circle class=\"bar\""), 8);
    assert_int_equal(count_of(page, "<circle class=\"predicted\""), 2);
    assert_int_equal(count_of(page, "nan") + count_of(page, "<b>"), 0);
    assert_int_equal(count_of(read_file("plain"), "<polygon class=\"range\""), 2);
}

static void add_task(int task, double mib, const char *more)
{
    add_record(1, mib, 60,
               format("%s,\"scheduler\":\"slurm\",\"job_id\":\"%d\",\"array_job_id\":\"900\","
                      "\"array_task_id\":%d",
                      more, 900 + task, task));
}

TEST(an_array_whose_tasks_differ_is_split_and_told_so_unasked)
{
    for (int task = 1; task <= 3; task++)
        add_task(task, 100, "");
    assert_lacks(report("").out, "--split");
    assert_contains(report("--split").out, "sbatch --array=1-3 --mem=120M");
    for (int task = 4; task <= 12; task++)
        add_task(task, task == 4 || task == 9 ? 1024 : 100, "");
    assert_contains(report("").out, "75% less than one: add --split");

    /* A second command makes task 6 a large one, and task 13 says nothing of its need. */
    add_task(6, 1000, ",\"label\":\"other\"");
    add_task(13, 5, "\"state\":\"exited\",\"exit_code\":1,\"limit_bytes\":68719476736");
    assert_string_equal(report("--split -f '%%{submit}'").out,
                        "sbatch --array=1-3,5,7-8,10-12 --mem=120M\n"
                        "sbatch --array=4,6,9,13 --mem=1200M\n");
    assert_contains(report("--split --syntax=pbs").out,
                    "tasks 4,6,9,13: #PBS -l select=1:mem=1200mb");
}

TEST(an_array_is_not_advised_down_while_most_of_its_tasks_are_missing)
{
    static const char OF_30[] =
        ",\"array_tasks\":30,\"limit_bytes\":8589934592,\"limit_source\":\"scheduler\"";
    for (int task = 1; task <= 30; task++) {
        add_task(task, 1000, OF_30);
        if (task == 2) {
            assert_string_equal(report("-f '%%{request},%%{request_s}'").out, "8192M,\n");
            assert_contains(report("").out, "28 of this array's tasks are waiting");
            assert_contains(report("--split").out, "are in no tier");
        }
        if (task >= 29) {
            assert_string_equal(report("-f '%%{request}'").out, "1200M\n");
            assert_int_equal(count_of(report("").out, "left no record"), task == 29);
        }
    }
    write_file("runs.jsonl",
               "JobID|JobName|State|ReqMem|MaxRSS|Elapsed\n7_[3-99]|a|PENDING|8G||00:00:00\n"
               "7_1|a|COMPLETED|8G||01:00:00\n7_1.batch|batch|COMPLETED||1G|01:00:00\n");
    assert_string_equal(report("-f '%%{request}'").out, "8192M\n");
    assert_contains(report("").out, "Some of this array's tasks are waiting");
}

TEST(files_to_predict_are_split_in_the_order_given)
{
    for (int mib = 10; mib <= 40; mib *= 2)
        add_record(mib * (double)MIB, 100 + 10 * mib, 60, "");
    sh("truncate -s 10M a b d; truncate -s 400M c");
    assert_contains(report("--predict={a,b,c,d}").out, "add --split");
    assert_string_equal(report("--predict={a,b,c,d} --split -f '%%{tasks}'").out, "1-2,4\n3\n");
    assert_contains(report("--split").err, "no measured task of a job array");
}

TEST(the_manual_has_every_field_and_the_recipe_works)
{
    const struct field_table *tables[] = {predict_fields(&(struct report_settings){0}),
                                          &TIER_FIELDS};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (size_t k = i ? 0 : GROUP_FIELDS.count; k < tables[i]->count; k++) {
            const char *name = tables[i]->fields[k].name;
            assert_int_equal(
                sh("grep -q '^\\.B.*\\b%s\\b' $SOURCE/man/peakmem-report.1", name).status, 0);
        }
    }
    write_file("model", "#!/bin/sh\nexec workload take $1\n");
    assert_contains(sh("chmod +x model; sed -n '/recipe: predict$/,/^.EE/{/^\\./d; s/\\\\-/-/gp}' "
                       "$SOURCE/man/peakmem-report.1 | bash")
                        .out,
                    "size 2000, 10 times the largest test expect about");
}

RUN_TESTS(T(real_tests_on_files_predict_a_new_file_whatever_else_they_read),
          T(every_kind_of_size_gets_a_line_in_the_order_given),
          T(the_request_covers_the_range_and_the_margin_and_nothing_is_called_measured),
          T(too_few_sizes_get_the_size_to_test_next_and_no_request),
          T(a_script_is_told_of_a_missing_request_and_of_several_groups),
          T(a_size_that_cannot_explain_the_memory_is_declined),
          T(compressed_input_is_only_set_against_compressed_input),
          T(thousands_and_millions_are_counts_together),
          T(awkward_tests_are_declined_with_the_test_to_run_next),
          T(a_flat_program_that_read_megabytes_gets_its_request_however_far_away),
          T(brief_tests_allow_for_the_time_that_they_could_not_show),
          T(a_script_needs_the_most_that_its_parts_need_together),
          T(steps_that_were_recorded_apart_get_one_line_for_their_job),
          T(tools_that_were_tested_one_after_the_other_in_one_job_are_no_steps),
          T(counts_are_written_out_and_the_next_test_fits_the_node),
          T(a_mistyped_size_is_told_its_cause_and_a_tilde_is_the_home_folder),
          T(close_sizes_and_runs_without_one_are_explained),
          T(one_test_of_a_genome_and_reads_does_not_cover_reads_as_large_as_the_genome),
          T(one_file_of_a_pair_stands_for_both),
          T(a_reference_that_changes_between_tests_is_declined),
          T(a_workflows_formula_has_the_law_that_was_found),
          T(other_units_and_cpus_are_left_out_and_named),
          T(a_killed_run_is_a_lower_bound_and_a_mistake_is_no_point),
          T(a_run_that_kill_above_stopped_ran_out_like_any_other),
          T(a_step_in_memory_is_not_called_constant_nor_a_brief_time_levelling),
          T(flat_memory_a_small_node_and_a_heap_are_said),
          T(an_update_for_several_sizes_asks_for_the_heap_of_the_largest),
          T(a_size_that_makes_no_sense_is_refused_by_name),
          T(the_page_plots_memory_and_time_and_keeps_names_as_text),
          T(an_array_whose_tasks_differ_is_split_and_told_so_unasked),
          T(an_array_is_not_advised_down_while_most_of_its_tasks_are_missing),
          T(files_to_predict_are_split_in_the_order_given),
          T(the_manual_has_every_field_and_the_recipe_works))
