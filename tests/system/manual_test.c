/* --help, the manual, completion and the field table stay in step, and the manual's recipes work.
 */
#include "shell.h"

#include <stdlib.h>

#include "peakmem/advice/syntax.h"
#include "peakmem/report/merge/collection.h"
#include "peakmem/text/log.h"

#define UNESCAPE "sed 's/\\\\-/-/g; s/\\\\(aq/\\x27/g; s/\\\\&//g'"
#define COMPLETION ". $SOURCE/src/wrapper/completion.bash; "

/* Prints the distinct words that match, one a line. */
#define WORDS(pattern) " | grep -oE -- '" pattern "' | sort -u"

static const char *output_of(const char *line)
{
    const char *out = sh("%s", line).out;
    assert_true(*out);
    return out;
}

TEST(options_are_the_same_in_help_manual_and_completion)
{
    static const char *const PROGRAMS[] = {"peakmem", "peakmem-report"};
    for (size_t i = 0; i < COUNT_OF(PROGRAMS); i++) {
        const char *name = PROGRAMS[i];
        const char *help = output_of(format("%s --help | grep '^  .*  '" WORDS("--[a-z-]+"), name));
        assert_string_equal(
            output_of(format(
                "sed -n '/^.SH OPTIONS/,/^.SH/p' $SOURCE/man/%s.1 | grep -A1 '^.TP' | " UNESCAPE
                    WORDS("--[a-z-]+"),
                name)),
            help);
        assert_string_equal(
            output_of(format(COMPLETION "_peakmem_options %s" WORDS("--[a-z-]+"), name)), help);
        assert_string_equal(sh("%s --help | awk 'length > 80'", name).out, "");
    }
}

static void assert_documented(const char *page, const struct field_table *table)
{
    const char *bold =
        output_of(format("echo; grep '^\\.B' $SOURCE/man/%s" WORDS("[a-z0-9_]+"), page));
    const char *all = read_file(format("%s/man/%s", getenv("SOURCE"), page));
    for (const struct field *field = table->fields; field < table->fields + table->count; field++) {
        assert_contains(bold, format(" %s ", field->name));
        for (size_t i = 0; field->list && i < field->list->table.count; i++)
            assert_contains(bold, format(" %s ", field->list->table.fields[i].name));
        for (size_t i = 1; field->choices && field->choices[i]; i++)
            assert_contains(all, strcmp(field->choices[i], "kill-above") ? field->choices[i]
                                                                         : "kill\\-above");
    }
}

TEST(every_field_column_and_note_is_in_the_manual)
{
    assert_documented("peakmem.5", &SAVED_FIELDS);
    assert_documented("peakmem-report.1", &GROUP_FIELDS);
    write_file("header", LOG_HEADER);
    assert_string_equal(sh("for word in $(tr , ' ' <header) $(cat $SOURCE/src/*/*.c "
                           "$SOURCE/src/*/*/*.c | tr -d ' \\n' | "
                           "grep -oP 'NOTE.record,\"\\K[a-z_]+'); do "
                           "grep -qw $word $SOURCE/man/peakmem.5 || echo $word; done")
                            .out,
                        "");
    assert_string_equal(
        sh("for word in $(peakmem-report --json $SOURCE/tests/fixtures/schema-1.jsonl" WORDS(
               "\"[a-z0-9_]+\":") " | tr -d '\":'); do cat $SOURCE/man/peakmem{.5,-report.1} | "
                                  "grep -qw $word || echo $word; done")
            .out,
        "");
}

TEST(completion_knows_every_syntax)
{
    assert_string_equal(output_of("sed -n '/^.SH THE REQUEST/,/^.SH/p' $SOURCE/man/peakmem.1 | "
                                  "grep -A1 '^.TP' | sed -n 's/^.B //p' | xargs echo -n"),
                        syntax_names().text);
}

TEST(completion_works_in_a_shell_and_goes_on_to_the_command)
{
    static const char *const CASES[][2] = {
        {"peakmem --kill\t", "--kill-above="},
        {"peakmem -v --syntax=sna\t", "snakemake"},
        {"peakmem -f '%{peak_m\t", "peak_mib}"},
        {"peakmem-report --format=%{p95_b\t", "p95_bytes}"},
        {"peakmem-report --predict=2x -f %{times_l\t", "times_largest}"},
        {"peakmem --label x --margin=20 worklo\t", "workload"},
        {"peakmem --json -o file fruit ap\t", "apricot"},
    };
    require("test -r /usr/share/bash-completion/bash_completion");
    struct job *shell = start_on_terminal("TERM=dumb exec bash --norc -i");
    send_text(shell, ". /usr/share/bash-completion/bash_completion; " COMPLETION
                     "complete -W apricot fruit; echo $((6*7))\n");
    await_out(shell, "42");
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        send_text(shell, CASES[i][0]);
        await_out(shell, CASES[i][1]);
        send_text(shell, "\025");
    }
}

static struct ran recipe(const char *name)
{
    write_file("model", "#!/bin/sh\nexec workload take ${1:-200} say result hold 500\n");
    return sh("chmod +x model; cat $SOURCE/man/*.1 | sed -n '/recipe: %s$/,/^.EE/p' | grep -v "
              "'^\\.' | " UNESCAPE " >recipe; bash recipe",
              name);
}

TEST(the_manuals_recipes_do_what_it_says)
{
    assert_between(number_after(recipe("variable").out, "result\nthe peak was "), 200, 210);
    assert_int_equal(recipe("loop").status, 0);
    assert_int_equal(
        sh("tr '\\n' ' ' <sizes.csv | grep -Eq '^100,10.,1..M 200,20.,240M 400,40.,4..M $'").status,
        0);
    assert_int_equal(recipe("log").status, 0);
    assert_contains(sh("cat mem-*.csv").out, LOG_HEADER);
    assert_contains(recipe("guard").err, "killed by --kill-above");
    assert_between(number_after(recipe("watch").err, "peak "), 200, 210);
    assert_int_equal(recipe("script").status, 0);
    const char *output = sh("chmod +x recipe; SLURM_JOB_ID=1 ./recipe").err;
    assert_int_equal(count_of(output, "#SBATCH --mem="), 1);
    assert_between(number_after(output, "#SBATCH --mem="), 460, 510);
    assert_contains(recipe("report").out, "model 240M\n");
    require("jq --version");
    assert_string_equal(recipe("jq").out, "result\n#SBATCH --mem=240M\n");
}

RUN_TESTS(T(options_are_the_same_in_help_manual_and_completion),
          T(every_field_column_and_note_is_in_the_manual), T(completion_knows_every_syntax),
          T(completion_works_in_a_shell_and_goes_on_to_the_command),
          T(the_manuals_recipes_do_what_it_says))
