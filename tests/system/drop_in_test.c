/* Under the names time and peak_memusage. GNU time itself is the reference. */
#include "shell.h"

#include <stdlib.h>

static const char NEEDS_GNU_TIME[] = "/usr/bin/time -V 2>&1 | grep -q 'GNU Time'";

/* Figures vary from run to run; their shape, the statuses and the page size do not. */
static const char *masked_outcome(const char *program, const char *line)
{
    return sh("echo old >file; timed() { (exec -a time %s \"$@\"); }; { %s; echo \"status $?\"; "
              "cat "
              "file; } 2>&1 | sed -E '/status|signal |Page size|x=/!{s/\\?%%/0%%/; "
              "s/[0-9]/0/g; s/(^|[^.:0])0+/\\10/g}'",
              program, line)
        .out;
}

TEST(output_and_status_are_gnu_times)
{
    static const char *const LINES[] = {
        "true",
        "-v true 'a b' -v",
        "-p sh -c 'exit 3'",
        "--p --a --o file sh -c 'kill $$'",
        "--verb -f ignored -- sh -c 'kill $$'",
        "-f '%D %E %F %I %K %M %O %P %R %S %U %W %X %c %e %k %p %r %s %t %w' true",
        "-f '%C|x=%x|%Z|%%|\\t|\\n|\\\\|\\q|%y' sh -c 'exit 3'",
        "-f 'ends in %' true",
        "--format=x=%x --quiet sh -c 'kill $$'",
        "-f '' true",
        "-f first -p true",
        "-p -f last false",
        "-f x=%x no-such-command",
        "-f x=%x /etc/passwd",
        "-f new --output=file false",
        "-af added -o file true",
        "-o /no/such true",
    };
    require(NEEDS_GNU_TIME);
    for (size_t i = 0; i < COUNT_OF(LINES); i++) {
        const char *line = format("timed %s", LINES[i]);
        const char *theirs = masked_outcome("/usr/bin/time", line);
        assert_contains(theirs, "status ");
        assert_string_equal(masked_outcome("peakmem", line), theirs);
    }
}

TEST(scripts_written_for_gnu_time_get_the_same_answers_through_a_link)
{
    static const char *const SCRIPTS[] = {
        "$T -v $W 2>&1 | grep 'Maximum resident' | awk '{print $NF}'",
        "$T -f %M -o file $W; cat file",
        "TIME=%M $T $W 2>&1",
    };
    require(NEEDS_GNU_TIME);
    sh("ln -s $BUILD/peakmem time");
    for (size_t i = 0; i < COUNT_OF(SCRIPTS); i++) {
        const char *line =
            format("W='workload fork 3 [ take 100 meet ] meet wait'; %s", SCRIPTS[i]);
        double theirs = strtod(sh("T=/usr/bin/time; %s", line).out, NULL);
        assert_between(theirs, 100 * 1024, 110 * 1024);
        assert_between(strtod(sh("T=./time; %s", line).out, NULL), 0.98 * theirs, 1.02 * theirs);
    }
}

TEST(under_our_own_name_v_adds_the_breakdown_and_time_is_not_read)
{
    const char *report = sh("TIME=mine peakmem -v workload reserve 900 take 50 hold 200").err;
    assert_int_equal(count_of(report, "\t"), 23);
    assert_contains(report, "Exit status: 0\npeakmem: workload");
    assert_between(number_after(report, "virtual "), 950, 970);
    assert_contains(report, "0 B swapped out");
    assert_lacks(sh("TIME=mine peakmem true").err, "mine");
}

TEST(fields_mix_with_letters_and_null_is_nothing)
{
    struct ran ran = sh("peakmem -f '%%x %%{exit_code} [%%{job_id}|%%{limit_mib}] %%{request} "
                        "%%{peak_mib} %%Tt/%%Tx/%%Tn/%%To %%%%{x}' workload take 200 exit 3");
    assert_between(number_after(ran.err, "3 3 [|] "), 200, 210);
    assert_contains(ran.err, " normal/3// %{x}\n");
    assert_int_equal(count_of(ran.err, "\n"), 1);
    assert_string_equal(sh("exec peakmem -qf '%%Tt %%Tn %%Ts' sh -c 'kill $$'").err,
                        "signalled 15 TERM\n");
}

static struct ran peak_memusage(const char *variables, const char *arguments)
{
    return sh("%s exec -a peak_memusage peakmem %s", variables, arguments);
}

TEST(peak_memusage_has_its_two_lines_the_trees_figure_and_the_true_status)
{
    struct ran ran = peak_memusage("", "workload fork 2 [ take 100 meet ] meet hold 300 exit 3");
    assert_contains(ran.err, "Running: workload fork 2 [ take 100 meet ] meet hold 300 exit 3 - "
                             "Please wait...\n");
    assert_between(number_after(ran.err, " used memory in task 0: "), 200, 210);
    assert_contains(ran.err, "MiB overhead). ExitStatus: 3. Signal: 0\n");
    assert_int_equal(ran.status, 3);

    ran = peak_memusage("SLURM_PROCID=0 PMI_RANK=2", "'kill $$'");
    assert_lacks(ran.err, "Running");
    assert_contains(ran.err, "in task 2:");
    assert_contains(ran.err, "ExitStatus: 0. Signal: 15");
    assert_int_equal(peak_memusage("", "").status, 1);

    ran = peak_memusage("", "--details true");
    assert_contains(ran.err, "Memory usage:\n Time(s) Resident (KB) Code Allocated Stack Task #");
    assert_contains(ran.err, "true (RUSAGE_CHILDREN)\n");
}

TEST(peak_memusage_takes_shell_lines_and_keeps_quoting)
{
    assert_string_equal(peak_memusage("", "'echo a | tr a b'").out, "b\n");
    assert_string_equal(peak_memusage("", "A=1 B='x y' printenv A B").out, "1\nx y\n");
    assert_string_equal(peak_memusage("", "printf '[%s]' 'a b' '$x'").out, "[a b][$x]");
}

RUN_TESTS(T(output_and_status_are_gnu_times),
          T(scripts_written_for_gnu_time_get_the_same_answers_through_a_link),
          T(under_our_own_name_v_adds_the_breakdown_and_time_is_not_read),
          T(fields_mix_with_letters_and_null_is_nothing),
          T(peak_memusage_has_its_two_lines_the_trees_figure_and_the_true_status),
          T(peak_memusage_takes_shell_lines_and_keeps_quoting))
