#include "peakmem/record/command.h"

#include "check.h"

static const char *tool_of(const char *command, const char *more)
{
    struct phrase scratch;
    const struct record *record =
        record_from(format("{\"schema\":1,\"peak_bytes\":1,\"command\":[%s]%s}", command, more));
    return format("%s", record_tool(record, &scratch));
}

/* "a b" becomes "\"a\",\"b\"". */
static const char *words_of(const char *line)
{
    const char *words = "";
    for (const char *at = line; *at; at += strspn(at, " ")) {
        words = format("%s%s\"%.*s\"", words, *words ? "," : "", (int)strcspn(at, " "), at);
        at += strcspn(at, " ");
    }
    return words;
}

TEST(a_command_is_named_as_a_person_would_as_words_or_as_a_line)
{
    static const char *const CASES[][2] = {
        {"./bin/model small", "model"},
        {"env -u X A=1 timeout -s KILL 9m nice -n 5 python3.11 -u -W ignore fit.py 3", "fit.py"},
        {"taskset 0x3 7z a out", "7z"},
        {"python -m pkg.train --fast", "pkg.train"},
        {"python3 -c pass", "python3"},
        {"python3 -uc login(secret)", "python3"},
        {"python3 -cpass secret", "python3"},
        {"python3 - secret", "python3"},
        {"perl -we login(secret)", "perl"},
        {"node --eval=1 secret", "node"},
        {"bash -es secret", "bash"},
        {"bash - steps.sh", "steps.sh"},
        {"ruby -r json fit.rb", "fit.rb"},
        {"Rscript --vanilla R/plot.R", "plot.R"},
        {"R CMD BATCH --no-save fit.R", "fit.R"},
        {"java -Xmx4g -cp lib Hold 5", "Hold"},
        {"java -jar /opt/picard.jar SortSam I=a", "picard.jar SortSam"},
        {"samtools sort -@ 4 a.bam", "samtools sort"},
        {"samtools --version", "samtools"},
        {"conda run -n bio bwa mem ref.fa", "bwa mem"},
        {"conda install x", "conda install"},
        {"apptainer exec --nv -B /data tools.sif julia -t auto sim.jl", "sim.jl"},
        {"mpirun.openmpi --mca btl tcp -np 4 ./wrf.exe", "wrf.exe"},
        {"bash -euo pipefail steps.sh", "steps.sh"},
        {"runs/n=5/model 1", "model"},
        {"env -i", "env"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        assert_string_equal(tool_of(words_of(CASES[i][0]), ""), CASES[i][1]);
        assert_string_equal(tool_of(format("\"%s\"", CASES[i][0]), ""), CASES[i][1]);
    }
}

TEST(a_running_process_is_named_or_looked_through)
{
    static const char *const CASES[][8] = {
        {"plot.R", "/usr/lib/R/bin/exec/R", "--no-echo", "--file=R/plot.R", "--args", "secret"},
        {"train.py", "python3", "/env/bin/torchrun", "--nproc-per-node=4", "train.py"},
        {"model", "mpirun", "-n", "4", "./model"},
        {"my model", "./my model"},
        {"server", "server: worker /data/secret"},
        {"conda install", "python3", "/opt/bin/conda", "install", "x"},
        {NULL, "python3", "/opt/bin/conda", "run", "-n", "bio", "bwa"},
        {NULL, "perl", "/usr/bin/parallel", "-j4", "gzip"},
        {NULL, "/bin/sh", "./steps.sh"},
        {NULL, "-bash"},
        {NULL, "/usr/bin/time", "-v", "./model"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        assert_int_equal(tool_only_runs_others(CASES[i] + 1), !CASES[i][0]);
        if (CASES[i][0])
            assert_string_equal(tool_of_words(CASES[i] + 1).text, CASES[i][0]);
    }
}

TEST(a_shell_line_is_named_for_the_command_that_held_the_most)
{
    static const char *const CASES[][3] = {
        {"bwa mem r.fa 2>&1 | samtools sort -o 'a|b'", "samtools", "samtools sort"},
        {"cd x && <in python3 'my fit.py' | sort", "python3", "my fit.py"},
        {"set -e; for i in 1 2; do ./step $i; done # | sort", "step", "step"},
        {"./run.sh >log", "java", "run.sh"},
        {"./fetch.sh; ./run.sh", "java", "java"},
        {"a | b", "bash", "a"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const char *top = format(",\"top\":[{\"name\":\"%s\"}]", CASES[i][1]);
        assert_string_equal(tool_of(format("\"%s\"", CASES[i][0]), top), CASES[i][2]);
        assert_string_equal(tool_of(format("\"bash\",\"-ec\",\"%s\"", CASES[i][0]), top),
                            CASES[i][2]);
    }
}

TEST(a_label_comes_first_and_a_job_script_has_its_jobs_name)
{
    assert_string_equal(tool_of("\"sort\"", ",\"label\":\"mine\""), "mine");
    assert_string_equal(tool_of(words_of("bash /spool/job7/slurm_script"), ",\"job_name\":\"fit\""),
                        "fit");
    assert_string_equal(tool_of("", ""), "unknown");
}

TEST(any_line_is_taken_apart_within_bounds)
{
    uint64_t seed = 1;
    for (int round = 0; round < 300; round++) {
        static const char *const ALPHABETS[] = {"a2 '\"\\<>&|#(\n", "aaaaaaaaaaaaaaaaaaaa ", "a "};
        const char *alphabet = ALPHABETS[round % 3];
        char line[2000] = "";
        for (int64_t i = next_random(&seed, sizeof line - 1); i >= 0; i--)
            line[i] = alphabet[next_random(&seed, (int64_t)strlen(alphabet))];
        const char *at = line;
        for (struct simple_command command; command_take(&at, &command);)
            assert_true(command_past_prefixes(command.words, true) >= command.words);
        assert_ptr_equal(at, line + strlen(line));
    }
}

RUN_TESTS(T(a_running_process_is_named_or_looked_through),
          T(a_command_is_named_as_a_person_would_as_words_or_as_a_line),
          T(a_shell_line_is_named_for_the_command_that_held_the_most),
          T(a_label_comes_first_and_a_job_script_has_its_jobs_name),
          T(any_line_is_taken_apart_within_bounds))
