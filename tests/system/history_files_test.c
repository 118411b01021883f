/* peakmem-report on other tools' files as people keep them, and --csv. */
#include "shell.h"

#define SUMMARY "peakmem-report -f '%%{name} %%{run_count} %%{peak_mib} %%{request}' "

static const struct {
    const char *name;
    const char *summary;
    char separator;
} FILES[] = {
    {"sacct", "mix 1 4096 4800M\nfold 1 1946 4096M\n", '|'},
    {"sacct-fixed", "two ways 1 3072 8192M\n"},
    {"seff", "job 304 1 750 900M\n"},
    {"qstat", "mesh 1 2048 2400M\n"},
    {"trace", "WF:COUNT 1 500 600M\nWF:MAP 2 3584 4200M\n", '\t'},
    {"benchmark", "unnamed 1 813 950M\n", '\t'},
    {"benchmark-json", "trim 1 200 250M\n"},
    {"table", "fit 2 1100 1300M\n", ','},
    {"qhist", "grid 1 4096 4800M\n"},
    {"qacct", "scan 1 1024 1200M\n"},
    {"output-time", "sort 1 500 600M\n"},
    {"output-memusage", "wave 1 500 600M\n"},
    {"output-slurm", "job 309 1 1026 2048M\n"},
    {"output-lsf", "call 1 1000 1200M\n"},
    {"output-peakmem", "train.py 1 1946 2300M\n"},
    {"sacct-nodes", "farm 1 2048 2400M\n", '|'},
};

static void assert_same_after(const char *folder, size_t file, const char *filter)
{
    struct ran ran = sh("<%s/%s %s | " SUMMARY "-", folder, FILES[file].name, filter);
    if (ran.status != 0 || *ran.err || strcmp(ran.out, FILES[file].summary) != 0)
        fail_msg("%s after %s:\n%s%s", FILES[file].name, filter, ran.out, ran.err);
}

TEST(files_as_people_keep_them_read_as_clean_ones)
{
    static const char *const FILTERS[] = {
        "cat",
        "sed '1s/^/\\xef\\xbb\\xbf/; s/$/\\r/'",
        "tr '\\n' '\\r'",
        "sed 's/ *$//; G'",
        "sed 's/^/> > /'",
        "sed 's/^/    /'",
        "sed 's/^/\\t/'",
        "head -c -1",
        "sed -e '1i Here it is, from 3 May:' -e '1i [ada@login ~]$ cat out' -e '$a Thanks!'",
        "sed '/^{/!s/ /\\xc2\\xa0/g'",
        "sed '1s/.*/\\x1b[1m&\\x1b[0m/'",
        "sed '/^{/!{1s/.*/\\U&/}'",
    };
    const char *folder = unpack_fixture("history");
    for (size_t file = 0; file < COUNT_OF(FILES); file++)
        for (size_t i = 0; i < COUNT_OF(FILTERS); i++)
            assert_same_after(folder, file, FILTERS[i]);
}

TEST(tables_saved_by_a_spreadsheet_read_as_clean_ones)
{
    static const char *const SCRIPTS[] = {"s/@/,/g", "s/@/\\t/g", "s/@/;/g; s/.*/&;;/",
                                          "s/@/\",\"/g; s/.*/\"&\"/"};
    const char *folder = unpack_fixture("history");
    for (size_t file = 0; file < COUNT_OF(FILES); file++)
        for (size_t i = 0; i < COUNT_OF(SCRIPTS) && FILES[file].separator; i++)
            assert_same_after(folder, file,
                              format("sed 's/%c/@/g; %s'", FILES[file].separator, SCRIPTS[i]));
}

TEST(a_bad_cell_is_named_and_the_rest_is_reported)
{
    struct ran ran = sh("printf 'label,peak_mib\\na,100\\nb,2\\0000\\n' >t.csv; " SUMMARY "t.csv");
    assert_string_equal(ran.err, "peakmem-report: t.csv:3: column 2 (peak_mib): \"2?0\" is not a "
                                 "size; the run is skipped\n");
    assert_string_equal(ran.out, "a 1 100 120M\n");
    assert_int_equal(ran.status, 1);
}

TEST(a_folder_is_read_for_records_only)
{
    struct ran ran = sh("peakmem-report %s", unpack_fixture("history"));
    assert_int_equal(ran.status, 2);
    assert_string_equal(ran.out, "");
}

TEST(a_folders_file_that_is_huge_or_no_file_is_named_and_the_rest_is_reported)
{
    struct ran ran = sh("peakmem --record=mem true 2>/dev/null; mkfifo mem/pipe.json; "
                        "truncate -s 8G mem/huge.json; " SUMMARY "mem");
    assert_contains(ran.err, "mem/huge.json: larger than the limit of 64 MiB");
    assert_contains(ran.err, "mem/pipe.json: not a regular file");
    assert_contains(ran.out, "true 1");
    assert_int_equal(ran.status, 1);
}

TEST(messages_about_damage_are_capped)
{
    struct ran ran =
        sh("mkdir mem; for i in {1..30}; do echo '{}' >mem/$i.json; done; peakmem-report mem");
    assert_int_equal(count_of(ran.err, "skipped"), 20);
    assert_contains(ran.err, "10 more could not be read");
}

TEST(an_output_without_a_figure_says_how_to_get_one)
{
    assert_contains(
        sh("echo hello >slurm-7_2.out; peakmem-report slurm-7_2.out").err,
        "Put peakmem before the job's command, or ask the scheduler: peakmem-report --job=7_2");
}

TEST(a_long_output_is_read_in_constant_memory)
{
    static const char LINE[] =
        "{ yes 'epoch 3: loss 0.25, rate 1e-3' | head -c %s; cat %s/output-time; } | "
        "peakmem -f %%M peakmem-report -f %%{request} -";
    struct ran small = sh(LINE, "2M", unpack_fixture("history"));
    struct ran large = sh(LINE, "40M", unpack_fixture("history"));
    assert_string_equal(large.out, "600M\n");
    assert_between(number_after(large.err, ""), 0, number_after(small.err, "") + 8192);
}

TEST(a_real_report_and_gnu_times_lines_are_read_back)
{
    sh("SLURM_JOB_ID=7 SLURM_MEM_PER_NODE=4096 peakmem -v workload take 150 2>slurm-7.out");
    assert_string_equal(sh("peakmem-report -f '%%{source} %%{directive}' slurm-7.out").out,
                        sh("echo report $(grep -o '#SBATCH --mem=[0-9]*M' slurm-7.out)").out);
    assert_contains(sh("grep -P '^\\t' slurm-7.out | " SUMMARY "-").out, " 1 15");
}

TEST(csv_is_read_back_whole)
{
    const char *inputs =
        format("%s/* $SOURCE/tests/fixtures/schema-1.jsonl", unpack_fixture("history"));
    assert_int_equal(sh("peakmem-report --csv %s >runs.csv", inputs).status, 0);
    assert_string_equal(sh("peakmem-report --csv runs.csv").out, read_file("runs.csv"));
    assert_string_equal(sh(SUMMARY "runs.csv").out, sh(SUMMARY "%s", inputs).out);
}

TEST(text_in_csv_cannot_become_a_formula_and_comes_back_as_it_was)
{
    static const char *const LABELS[][2] = {
        {"=1+1", "'=1+1,"},
        {"@a", "'@a,"},
        {" -2", "' -2,"},
        {"'a", "''a,"},
        {"a;=1", "\"a;=1\","},
        {"a\"\n+b", "\"a\"\"\n+b\","},
        {"{\"s\":1}", "\"{\"\"s\""},
        {"\033[1m", "\"\033[1m"},
    };
    for (size_t i = 0; i < COUNT_OF(LABELS); i++) {
        write_file("label", LABELS[i][0]);
        sh("peakmem --json -o run.json --label=\"$(<label)\" true");
        const char *row = sh("peakmem-report --csv run.json | tee run.csv | tail -n +2").out;
        assert_memory_equal(row, LABELS[i][1], strlen(LABELS[i][1]));
        assert_string_equal(sh("peakmem-report --csv run.csv").out, read_file("run.csv"));
    }
    assert_lacks(finish(start_on_terminal("peakmem-report --csv run.json")).out, "\033");
}

RUN_TESTS(T(files_as_people_keep_them_read_as_clean_ones),
          T(tables_saved_by_a_spreadsheet_read_as_clean_ones),
          T(a_bad_cell_is_named_and_the_rest_is_reported), T(a_folder_is_read_for_records_only),

          T(a_folders_file_that_is_huge_or_no_file_is_named_and_the_rest_is_reported),
          T(messages_about_damage_are_capped), T(an_output_without_a_figure_says_how_to_get_one),
          T(a_long_output_is_read_in_constant_memory),
          T(a_real_report_and_gnu_times_lines_are_read_back), T(csv_is_read_back_whole),
          T(text_in_csv_cannot_become_a_formula_and_comes_back_as_it_was))
