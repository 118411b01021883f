/* peakmem-report --predict and --split, as people run them. */
#include "shell.h"

#include <stdlib.h>

#include "peakmem/base/words.h"
#include "peakmem/report/predict/formula.h"
#include "peakmem/report/predict/prediction.h"
#include "peakmem/report/render/split_text.h"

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
    assert_contains(out, "One more test, on about 130 MiB");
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
    assert_contains(ran.err, "no request for a larger input. Test on about 4 MiB too");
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
    assert_int_equal(report("--predict=1G --json").status, 0);
}

TEST(tests_on_parts_of_one_file_and_an_unlabelled_pipeline_are_warned_of)
{
    sh("seq 1000 >all; touch -d yesterday all; for n in 10 20 40; do peakmem --record=parts head "
       "-n $n all; peakmem --record=whole wc all; done; peakmem --record=pipe -c 'cat all | wc'");
    assert_contains(sh("peakmem-report parts --predict=all -f x").err, "if each read only a part");
    assert_string_equal(sh("peakmem-report whole --predict=all -f x").err, "");
    assert_contains(sh("peakmem-report pipe --predict=9x -f x").err, "the same --label");
}

TEST(an_empty_file_or_rows_written_as_bytes_are_warned_of)
{
    add_linear_runs("");
    assert_contains(report("--predict=1M -f x").err, "that you mean bytes");
    sh("touch empty");
    assert_contains(report("--predict=empty -f x").err, "far smaller than every test");
    assert_string_equal(report("--predict=10M -f x").err, "");
}

TEST(brief_tests_give_only_a_guess_at_the_time_of_a_far_larger_run)
{
    for (int size = 1; size <= 4; size *= 2)
        add_record(size, 100 * size, 1, "");
    assert_lacks(report("--predict=10x").out, "about 1 s of time");
    const char *out = report("--predict=1000x").out;
    assert_contains(out, "the time may be far too low");
    assert_lacks(out, "s of time");
}

TEST(counts_are_written_out_and_the_next_test_fits_the_node)
{
    for (int size = 1000; size <= 4000; size *= 2)
        add_record(size, 100 + size, 60, ",\"input_unit\":\"count\",\"node_bytes\":68719476736");
    const char *out = report("--predict=4e7").out;
    assert_contains(out, "100 MiB + 1.00 MiB x size");
    assert_contains(out, "size 40000000,");
    assert_contains(out, "One more test, on about 25000,");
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
    assert_contains(report("--predict=1000").out, "too close together");
    assert_true(figure("request_mib", "1000") < 0 && figure("request_mib", "105") > 200);

    write_file("model.sh", "true\n");
    sh("touch -d yesterday *; peakmem --record=mem sh model.sh 1000; peakmem --record=mem true");
    const char *out = sh("peakmem-report mem --predict=2").out;
    assert_int_equal(count_of(out, "give each its size"), 2);
    assert_lacks(out, "--mem=");
}

TEST(one_test_of_a_genome_and_reads_does_not_cover_reads_as_large_as_the_genome)
{
    add_record(3010, 500, 1,
               ",\"inputs\":[{\"name\":\"genome\",\"bytes\":3000},{\"name\":\"r\",\"bytes\":10}]");
    assert_true(figure("request_mib", "2000") < 0);
}

TEST(one_file_of_a_pair_or_a_compressed_one_is_noticed)
{
    for (int size = 1000; size <= 4000; size *= 2)
        add_record(2 * size, size, 1,
                   format(",\"input_unit\":\"bytes\",\"inputs\":[{\"name\":\"r1\",\"bytes\":%d},"
                          "{\"name\":\"r2\",\"bytes\":%d}]",
                          size, size));
    sh("truncate -s 8000 a b a.gz");
    assert_between(figure("expected_mib", "a"), 8000, 8001);
    assert_between(figure("expected_mib", "a,b"), 8000, 8001);
    assert_contains(report("--predict=a.gz -f x").err, "may be far too low");
    assert_contains(report("--predict=5000 -f x").err, "taken as bytes");
}

TEST(a_reference_that_changes_between_tests_is_warned_of)
{
    for (int size = 10; size <= 40; size *= 2)
        add_record(
            1000 * size + size, 500, 1,
            format(",\"input_origin\":\"found\",\"inputs\":[{\"name\":\"genome\",\"bytes\":%d},"
                   "{\"name\":\"reads\",\"bytes\":%d}]",
                   1000 * size, size));
    sh("truncate -s 8000 reads");
    assert_contains(report("--predict=reads -f x").err, "name them all");
}

TEST(a_formula_covers_every_run_and_is_only_for_memory_that_follows)
{
    add_linear_runs(",\"label\":\"grows\",\"input_unit\":\"bytes\"");
    for (int size = 1; size <= 4; size *= 2)
        add_record(size, 500, 1, ",\"label\":\"flat\",\"input_unit\":\"bytes\"");
    struct collection collection = {0};
    for (const char *line = read_file("runs.jsonl"); line && *line; line = next_line(line))
        collection_add(&collection, record_from(format("%.*s", (int)strcspn(line, "\n"), line)));
    collection_merge(&collection, &(struct policy){15});
    struct memory_formula formula;
    assert_false(memory_formula_of(&collection.groups[1], &(struct policy){15}, &formula));
    assert_true(memory_formula_of(&collection.groups[0], &(struct policy){15}, &formula));
    collection_free(&collection);
    assert_between(formula.bytes_per_input_byte, 11.49, 11.51);
    assert_mib(formula.base_bytes, 115, 145);
}

TEST(other_units_and_cpus_are_left_out_and_named)
{
    add_linear_runs(",\"cpus\":4");
    add_record(20.0 * MIB, 9000, 1, ",\"cpus\":64");
    add_record(20.0 * MIB, 9000, 1, ",\"cpus\":4,\"input_unit\":\"count\"");
    assert_between(figure("expected_mib", "80M"), 900, 901);
    const char *out = report("--predict=80M").out;
    assert_contains(out, "This is for 4 CPUs, and leaves out 1 run on");
    assert_contains(out, "1 run was measured by a count");
    assert_between(figure("expected_mib", "100"), 9000, 9000);

    sh("tail -n 1 runs.jsonl >last; mv last runs.jsonl");
    assert_contains(report("--predict=1M").out, "cannot be set against bytes");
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
    assert_contains(out, "Memory does not follow the input");
    assert_contains(out, "more than the node of the tests can give");
    assert_contains(out, "may have measured its heap setting (-Xmx2048m)");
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

TEST(files_to_predict_are_split_in_the_order_given)
{
    for (int mib = 10; mib <= 40; mib *= 2)
        add_record(mib * (double)MIB, 100 + 10 * mib, 60, "");
    sh("truncate -s 10M a b d; truncate -s 400M c");
    assert_contains(report("--predict={a,b,c,d}").out, "add --split");
    assert_string_equal(report("--predict={a,b,c,d} --split -f '%%{tasks}'").out, "1-2,4\n3\n");
    assert_contains(report("--split").err, "no measured task of a job array");
}

TEST(the_manual_and_completion_know_every_field_and_the_recipe_works)
{
    const struct field_table *tables[] = {prediction_fields(), &TIER_FIELDS};
    const char *offered = sh(". $SOURCE/src/wrapper/completion.bash; echo . $_peakmem_group_fields "
                             "$_peakmem_predict_fields .")
                              .out;
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (size_t k = i ? 0 : GROUP_FIELDS.count; k < tables[i]->count; k++) {
            const char *name = tables[i]->fields[k].name;
            assert_contains(offered, format(" %s ", name));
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
          T(tests_on_parts_of_one_file_and_an_unlabelled_pipeline_are_warned_of),
          T(an_empty_file_or_rows_written_as_bytes_are_warned_of),
          T(brief_tests_give_only_a_guess_at_the_time_of_a_far_larger_run),
          T(counts_are_written_out_and_the_next_test_fits_the_node),
          T(a_mistyped_size_is_told_its_cause_and_a_tilde_is_the_home_folder),
          T(close_sizes_and_runs_without_one_are_explained),
          T(one_test_of_a_genome_and_reads_does_not_cover_reads_as_large_as_the_genome),
          T(one_file_of_a_pair_or_a_compressed_one_is_noticed),
          T(a_reference_that_changes_between_tests_is_warned_of),
          T(a_formula_covers_every_run_and_is_only_for_memory_that_follows),
          T(other_units_and_cpus_are_left_out_and_named),
          T(a_killed_run_is_a_lower_bound_and_a_mistake_is_no_point),
          T(a_run_that_kill_above_stopped_ran_out_like_any_other),
          T(a_step_in_memory_is_not_called_constant_nor_a_brief_time_levelling),
          T(flat_memory_a_small_node_and_a_heap_are_said),
          T(a_size_that_makes_no_sense_is_refused_by_name),
          T(the_page_plots_memory_and_time_and_keeps_names_as_text),
          T(an_array_whose_tasks_differ_is_split_and_told_so_unasked),
          T(files_to_predict_are_split_in_the_order_given),
          T(the_manual_and_completion_know_every_field_and_the_recipe_works))
