#include "shell.h"

#include "peakmem/report/script/edit.h"

static const struct policy POLICY = {DEFAULT_MARGIN_PERCENT};

/* 10G, or 6G for a process and 12G of virtual size, for two hours. */
#define TEN_GIB advice_for(&USAGE, &POLICY)
static const struct usage USAGE = {
    USAGE_SUCCEEDED,       8700 * MIB, 8700 * MIB, 8700 * MIB, 5200 * MIB, 10500 * MIB,
    .elapsed_ms = 6210000, .cpus = 4,  .nodes = 1};

static struct text diff;

/* The new text, or the line and the reason of a refusal. The diff and the notes are left in `diff`.
 */
static const char *updated(const char *before, struct advice wanted)
{
    struct text text = {0};
    struct script script;
    struct edited edited = {0};
    text_add(&text, before);
    script_read(&script, &text, NULL);
    script_edit(&edited, &script, &wanted);
    text_truncate(&diff, 0);
    if (!edited.refusal)
        script_add_diff(&diff, "job.sh", &script, &edited.text, false);
    text_add(&diff, text_string(&edited.notes));
    const char *result = edited.refusal ? format("%d: %s", (int)edited.refused_line, edited.refusal)
                                        : format("%s", text_string(&edited.text));
    text_free(&edited.text);
    text_free(&edited.notes);
    text_free(&text);
    return result;
}

/* In a pattern, "{old|new}" is a value before and after. */
static const char *side_of(const char *pattern, int side)
{
    const char *text = "";
    for (const char *open; (open = strchr(pattern, '{')); pattern = strchr(open, '}') + 1) {
        const char *value = side ? strchr(open, '|') + 1 : open + 1;
        text = format("%s%.*s%.*s", text, (int)(open - pattern), pattern, (int)strcspn(value, "|}"),
                      value);
    }
    return format("%s%s", text, pattern);
}

static void assert_updates(const char *pattern, struct advice wanted)
{
    const char *after = side_of(pattern, 1);
    assert_string_equal(updated(after, wanted), after);
    assert_lacks(text_string(&diff), "@@");
    assert_string_equal(updated(side_of(pattern, 0), wanted), after);
}

static const char *const FORMS[] = {
    "#SBATCH -J fit --mem {64G|10G}  # --mem=1G\n##SBATCH --mem=2G\n#SBATCH -t {1440|120}\n",
    "#SBATCH --mem=\"{4000|10G}\" -t{1-0|02:00:00} --comment '--mem=1G'\n #SBATCH --mem=1G\n",
    "#SBATCH --mem=10240M --time=2:00:00\n",
    "#SBATCH --mem={10GiB|10G} --time={UNLIMITED|02:00:00} --time-min={3:00:00|02:00:00}\n",
    "#SBATCH -c4 --mem-per-c={16G|2560M} -t 120 --time-min=10 --signal=B:USR1@120\n",
    "#SBATCH --mem-per-cpu={1G|10G} -t {1-12:30|03:00:00} --signal=USR1@3600\n",
    "#SBATCH -n 4 -c 2 --mem-per-cpu={1G|1280M} -t 120\n",
    "#SBATCH -N 2 --ntasks-per-node=2 --mem-per-cpu={1G|5G} -t 120\n",
    "#SBATCH --gres=tmp:9,gpu:a100:2 --mem-per-gpu={40G|5G} -t 120\n",
    "#SBATCH -G 8 -N 2 --mem-per-gpu={40G|2560M} -t 120\n",
    "#SBATCH --gpus-per-node=2 --cpus-per-gpu=5 --mem-per-cpu={4G|1G} -t 120\n",
    "{|#}#SBATCH --mem=4G\n#SBATCH -c 2 {--mem 1G|} --mem-per-cpu={1G|5G} -t 120\n",
    "#SBATCH --mem=0 --exclusive -t {60|120}\n",
    "#SBATCH --mem={64G|20G} -t 120\nsrun --mem=20G ./fit\n",
    "#!/bin/sh\n{|#SBATCH --mem=10G\n#SBATCH --time=02:00:00\n}set -e\n#SBATCH --mem=1G\n",
    "#!/bin/sh\r\n#SBATCH -J a\r\n{|#SBATCH --mem=10G\r\n#SBATCH --time=02:00:00\r\n}# c\r\nls\r\n",
    "#SBATCH -t 120{|\n#SBATCH --mem=10G}",
    "\xef\xbb\xbf#SBATCH --mem={1G|10G} -t 120\n#$HOME/bin/old -l h_rt=1\n",
    "#PBS -l select=2:ncpus=8:mem={100gb|10gb}\n  #PBS -lwalltime={86400|7200}\n",
    "#PBS -l select=4:ncpus=1:mem={8gb|2560mb},walltime={24:00:00|02:00:00}\n",
    "#PBS -l \"select=1:ncpus=4{|:mem=10gb}+2:ncpus=4:mem={1gb|10gb}\" -l walltime=120:00\n",
    "#PBS -l select=1:ncpus=4{|:mem=10gb}\n{|#}#PBS -l mem=4gb\n#PBS -l walltime=2:00:00\n",
    "#PBS -l nodes=2:ppn=4,mem={1gb|20gb},\\\npmem={1gb|6gb},vmem={1tb|24gb},walltime=7200\n",
    "#PBS -N fit\n{|#PBS -l mem=10gb\n#PBS -l walltime=02:00:00\n}\nls\n#PBS -l mem=1gb\n",
    ("#BSUB -R \"select[mem>{8000|10GB} && maxmem>9] rusage[mem={8000|10GB}:tmp=5]\"\n"
     "#BSUB -M{8000|10GB} -W {24:00|2:00}/host -We {600|120}\n"),
    "#BSUB -n 4 -R 'rusage[mem={4G|2560MB}/task]'\nls\n#BSUB -W {10|120}\n",
    "#BSUB -J fit\n{|#BSUB -M 10GB -R \"rusage[mem=10GB]\"\n#BSUB -W 2:00\n}",
    "#$ -pe smp 4 -l h_vmem={8g|3G},mem_free={8G|2560M}\nls\n#$ -l h_rt={24::|02:00:00}#day\n",
    "#$ -l h_rt={24:00:00|02:00:00},s_rt={23:55:00|01:55:00}\n{|#$ -l h_vmem=12G\n}",
};

TEST(each_form_is_kept_and_a_second_run_changes_nothing)
{
    for (size_t i = 0; i < COUNT_OF(FORMS); i++)
        assert_updates(FORMS[i], TEN_GIB);
}

TEST(patch_takes_the_diff)
{
    require("command -v patch");
    for (size_t i = 0; i < COUNT_OF(FORMS); i++) {
        write_file("job.sh", side_of(FORMS[i], 0));
        updated(side_of(FORMS[i], 0), TEN_GIB);
        write_file("diff", strstr(text_string(&diff), "@@") ? text_string(&diff) : "");
        assert_int_equal(sh("patch --binary job.sh diff").status, 0);
        assert_string_equal(read_file("job.sh"), side_of(FORMS[i], 1));
    }
}

TEST(only_the_cpus_of_a_single_task_are_lowered)
{
    struct advice wanted = TEN_GIB;
    wanted.cpus = 2;
    wanted.request.time_s = UNKNOWN;
    assert_updates("#SBATCH -n 1 -c {8|2} --mem-per-cpu={4G|5G} -t 999\n", wanted);
    assert_updates("#PBS -l select=1:ncpus={8|2}:mem={4gb|10gb}\n", wanted);
    assert_updates("#$ -pe smp {8|2} -l h_vmem={1G|6G}\n", wanted);
    assert_updates("#PBS -l select=2:ncpus=8:mem={4gb|10gb}\n", wanted);
    assert_updates("#PBS -l select=1:ncpus=8:mpiprocs=8:mem={4gb|10gb}\n", wanted);
    assert_updates("#SBATCH -c 8 --mem-per-cpu={4G|1280M}\nsrun -c 8 fit\n", wanted);
    assert_updates("#SBATCH -n 8 --mem-per-cpu={4G|1280M}\n", wanted);
    assert_contains(text_string(&diff), "2 CPUs would do");
    assert_updates("#SBATCH -c 8 --exclusive --mem=0\n", wanted);
    assert_contains(text_string(&diff), "10G would do it stays exclusive");
}

TEST(a_lower_bound_only_raises)
{
    struct advice wanted = TEN_GIB;
    wanted.request.basis = BASIS_GUESS;
    assert_updates("#SBATCH --mem={5G|10G} -t {60|120}\n", wanted);
    assert_contains(updated("#SBATCH --mem=20G -t 120\n", wanted), "the job did not");
    assert_contains(updated("#SBATCH --mem=10G -t 0\n", wanted), "nothing is lowered");
    assert_string_equal(updated("#SBATCH --mem=20G -t 60", wanted), "#SBATCH --mem=20G -t 120");
    wanted = TEN_GIB;
    wanted.usage.virtual_bytes = 0;
    assert_updates("#PBS -l mem={50gb|10gb},vmem=60gb,walltime=7200\n", wanted);
}

TEST(what_cannot_be_changed_safely_is_refused)
{
    static const char *const CASES[][2] = {
        {"a,b\n1,2\n", "no job script"},
        {"#SBATCH --mem=$MEM\n", "1: the value cannot be read"},
        {"#SBATCH -J a\n#SBATCH --time\n", "2: the value cannot be read"},
        {"#SBATCH --mem=4\"G\"\n", "cannot be read"},
        {"#SBATCH --mem=1G\n#SBATCH hetjob\n", "heterogeneous"},
        {"#$ -cwd\ncat <<-'END'\n#$ -l h_vmem=1G\n\tEND\n", "3: the scheduler also reads"},
        {"#PBS -l select=1,mem=1gb\n", "1: PBS refuses"},
        {"#PBS -l select=1\n#PBS -l \\\nmem=1gb\n", "2: PBS refuses"},
        {"#SBATCH -J 'a\n", "not closed"},
        {"#PBS -N a \\\n", "ends in a backslash"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_contains(updated(CASES[i][0], TEN_GIB), CASES[i][1]);
}

#define PICK(seed, ...)                                                                            \
    ((const char *[]){__VA_ARGS__})[next_random(seed, COUNT_OF(((const char *[]){__VA_ARGS__})))]

static const char *random_option(uint64_t *seed, int dialect, bool is_time)
{
    switch (dialect * 2 + is_time) {
    case DIALECT_SLURM * 2:
        return PICK(seed, "--mem={64G|10G}", "--mem {500|10G}", "--mem='{1t|10G}'");
    case DIALECT_SLURM * 2 + 1:
        return PICK(seed, "-t {90|120}", "-t{5:00|02:00:00}", "--time \"{2-0|02:00:00}\"");
    case DIALECT_PBS * 2:
        return PICK(seed, "-l mem={4GB|10gb}", "-lfile=9gb,mem={1|10gb},arch=x");
    case DIALECT_PBS * 2 + 1:
        return PICK(seed, "-l walltime={60|7200}", "-l 'cput=1:00,walltime={1:00|02:00:00}'");
    case DIALECT_LSF * 2:
        return PICK(seed, "-M {4000|10GB}", "-R \"span[hosts=1] rusage[mem={4G|10GB}]\"");
    case DIALECT_LSF * 2 + 1:
        return PICK(seed, "-W {90|120}", "-W {10:00|2:00}");
    case DIALECT_SGE * 2:
        return PICK(seed, "-l h_vmem={4G|12G}", "-l gpu=1,mem_free={400m|10G}");
    default:
        return PICK(seed, "-l h_rt={60|7200}", "-l h_rt={1:0:0|02:00:00},tmp=9G");
    }
}

TEST(generated_scripts_change_only_in_the_values_that_are_named)
{
    uint64_t seed = 22;
    for (int round = 0; round < 2000; round++) {
        int dialect = (int)next_random(&seed, DIALECT_COUNT);
        const char *prefix = DIALECTS[dialect].prefix;
        const char *end = PICK(&seed, "\n", "\n", "\r\n");
        const char *text = format("%s%s", PICK(&seed, "#!/bin/bash", "# --mem=1G", ""), end);
        for (int64_t i = 0, count = 2 + next_random(&seed, 3); i < count; i++) {
            const char *option = random_option(&seed, dialect, i % 2);
            if (next_random(&seed, 2))
                text = format("%s%s%s %s%s", text, PICK(&seed, "#", "# ", "#\xff"), prefix,
                              side_of(option, 0), end);
            text = format("%s%s%s", text, prefix, PICK(&seed, " ", "\t", " -o 'a -t 5 b' ", "  "));
            text = format("%s%s%s%s", text, option,
                          PICK(&seed, "", " ", " -e mem=1G", " # -l mem=1 -t 5 -W 5 --mem=1"), end);
        }
        text =
            format("%s%s", text, PICK(&seed, "", "\n", "./fit --mem=64G -t 5", "echo $((1<<4))\n"));
        if (!DIALECTS[dialect].reads_past_commands)
            text = format("%s\ncat <<END\n%s %s\nEND", text, prefix,
                          side_of(random_option(&seed, dialect, false), 0));
        assert_updates(text, TEN_GIB);
        end_test(NULL);
    }
}

static struct script_work work_of(const char *text)
{
    return script_work_of((struct span){text, text + strlen(text)});
}

TEST(setting_up_and_printing_are_not_work)
{
    struct script_work work = work_of("module load gcc; cd $(dirname $0) && export A=1\n"
                                      "in=$(sed -n $((1 + 2))p list)\ncat <<E\nsort big\nE\n"
                                      "if [ -e x ]; then\n./fit \\\n  --fast\nfi\necho done\n");
    assert_int_equal(work.commands, 1);
    assert_int_equal(work_of("for i in 1 2; do fit $i; done\nconda run plot\n").commands, 3);
    assert_false(work_of("prepare\nsrun peakmem fit\necho ok\n").ends_unwrapped);
    assert_true(work_of(". env.sh\npeakmem fit\nsource step2.sh\n").ends_unwrapped);
    assert_int_equal(work_of(". env.sh\nfit\nsource deactivate\n").commands, 1);
    assert_true(work_of("peakmem fit\nplot\n").ends_unwrapped);
}

RUN_TESTS(T(each_form_is_kept_and_a_second_run_changes_nothing), T(patch_takes_the_diff),
          T(only_the_cpus_of_a_single_task_are_lowered), T(a_lower_bound_only_raises),
          T(what_cannot_be_changed_safely_is_refused),
          T(generated_scripts_change_only_in_the_values_that_are_named),
          T(setting_up_and_printing_are_not_work))
