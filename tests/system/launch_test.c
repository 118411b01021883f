/* A wrapped command behaves as it does bare. */
#include "shell.h"

#include <signal.h>
#include <unistd.h>

TEST(everything_reaches_the_command_unchanged)
{
    static const char *const CASES[][2] = {
        {"", "printf '[%s]' -v '' -- 'a b' $'x\\ny' --json"},
        {"", "sh -c 'exit 43'"},
        {"", "sh -c 'kill -KILL $$'"},
        {"ulimit -c 0;", "sh -c 'kill -SEGV $$'"},
        {"exec <<<input;", "cat"},
        {"", "sh -c 'env | grep -v ^_='"},
        {"ulimit -n 99; umask 027;", "sh -c 'cat /proc/self/limits; umask'"},
        {"exec 7</dev/null;", "ls /proc/self/fd"},
        {"exec <&-;", "ls /proc/self/fd"},
        {"exec 2>&-;", "ls /proc/self/fd"},
        {"trap '' HUP PIPE CHLD;", "grep -E '^Sig(Blk|Ign)' /proc/self/status"},
        {"", "sh -c 'set -- $(cat /proc/self/stat); echo $(($5 == $6))'"},
        {"echo 'echo no shebang $1' >script; chmod +x script;", "./script word"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct ran bare = sh("%s exec env %s", CASES[i][0], CASES[i][1]);
        struct ran wrapped =
            sh("%s exec peakmem -o report --log=log --record=mem %s", CASES[i][0], CASES[i][1]);
        assert_string_equal(wrapped.out, bare.out);
        assert_string_equal(wrapped.err, bare.err);
        assert_int_equal(wrapped.status, bare.status);
        assert_contains(read_file("report"), "  peak ");
    }
}

TEST(a_blocked_signal_stays_blocked)
{
    require("env --block-signal=USR1 true");
    assert_contains(sh("env --block-signal=USR1 peakmem grep SigBlk /proc/self/status").out,
                    "0200");
}

TEST(a_failed_exec_is_126_or_127_and_has_no_peak)
{
    struct ran missing = sh("peakmem no-such-command");
    assert_int_equal(missing.status, 127);
    assert_string_equal(missing.err,
                        "peakmem: cannot run no-such-command: No such file or directory\n");
    assert_int_equal(sh("peakmem /etc/passwd").status, 126);
    assert_contains(sh("peakmem 'ls | wc'").err, "use -c");
    assert_int_equal(measure("no-such-command")->peak_bytes, UNKNOWN);
    assert_true(measure("sh -c 'exit 127'")->peak_bytes > 0);
}

TEST(we_leave_no_core_of_our_own)
{
    struct ran ran = sh("ulimit -c unlimited; exec peakmem sh -c 'ulimit -c 0; kill -ABRT $$'");
    assert_int_equal(ran.status, -SIGABRT);
    assert_contains(ran.err, "killed by SIGABRT");
    assert_string_equal(sh("ls").out, "");
}

TEST(we_return_when_the_command_does)
{
    struct job *job = start("exec peakmem workload fork 2 [ await ]");
    assert_int_equal(await_exit(job), 0);
    assert_contains(finish(job).err, "left running");
}

TEST(work_left_behind_is_told_from_an_idle_daemon_and_from_a_helper_that_follows)
{
    const struct {
        const char *line;
        bool is_growing;
    } cases[] = {
        {"workload take 20", false},
        {"workload hold 60000 & workload hold 500", false},
        {"exec > >(cat); workload hold 500", false},
        {"workload spin & workload hold 500", true},
        {"workload hold 60000 &", true},
        {"exec > >(workload await take 100); workload hold 500", true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct ran ran =
            sh("peakmem --json -o record bash -c '%s' >/dev/null 2>&1; cat record", cases[i].line);
        assert_int_equal(record_from(ran.out)->left_growing, cases[i].is_growing);
    }
}

TEST(a_pipe_that_the_command_closes_is_closed)
{
    struct job *job = start("peakmem sh -c 'exec >&-; read x' | (cat; echo closed)");
    await_out(job, "closed");
    send_text(job, "\n");
    assert_contains(finish(job).err, "exit 0");
}

TEST(a_mistake_is_one_line_and_125_before_anything_starts)
{
    static const char *const CASES[][2] = {
        {"--no-such", "--no-such"},
        {"-vx", "-x"},
        {"--live=1", "takes no value"},
        {"--margin=much", "such as 20"},
        {"--margin=-5", "from 0"},
        {"--syntax=cobol", "slurm pbs torque"},
        {"--allocated=4096", "with a unit"},
        {"--kill-above=-1G", "2500M"},
        {"--kill-above=99999999999G", "up to"},
        {"--cpus=0", "from 1"},
        {"--interval=0", "positive"},
        {"-f '%{peak}'", "peak_bytes"},
        {"-v -f '%{top}'", "unknown field"},
        {"-f '%{peak_mib'", "closing brace"},
        {"-o missing/report", "No such file"},
        {"-o /dev/fd/9", "Bad file descriptor"},
        {"--log=missing/log", "missing/log"},
        {"--log=missing/%p", "No such file"},
        {"--record=/proc/none", "cannot keep a record"},
        {"--record=", "empty"},
        {"--pid=$$", "cannot be given with a command"},
        {"-c true", "in quotes"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct ran ran = sh("peakmem %s touch ran", CASES[i][0]);
        assert_contains(ran.err, CASES[i][1]);
        assert_int_equal(ran.status, 125);
        assert_int_equal(count_of(ran.err, "\n"), 1);
        assert_int_not_equal(access("ran", F_OK), 0);
    }
    assert_int_equal(sh("peakmem").status, 125);
    assert_contains(sh("peakmem --margin").err, "needs a value");
}

TEST(options_are_taken_as_people_type_them)
{
    const struct record *record =
        measure("--margin=20%% --syntax=SLURM --allocated '4 GiB' --cpus 2 "
                "--label='my \"run\"' workload take 200");
    assert_string_equal(record->label, "my \"run\"");
    assert_true(record->limit_bytes == 4 * GIB && record->cpus == 2 &&
                record->margin_percent == 20);
    assert_between(ratio(record->request_bytes, record->peak_bytes), 1.2, 1.25);
}

TEST(the_syntax_is_the_jobs_else_the_sites)
{
    assert_string_equal(measure("true")->syntax, "slurm");
    assert_string_equal(measure_after("PEAKMEM_SYNTAX=lsf", "true")->syntax, "lsf");
    assert_string_equal(measure_after("PEAKMEM_SYNTAX=lsf PBS_JOBID=1", "true")->syntax, "pbs");
    assert_string_equal(measure_after("PEAKMEM_SYNTAX=nonsense", "true")->syntax, "slurm");
    assert_contains(sh("SLURM_JOB_ID=5 SLURM_MEM_PER_NODE=400 peakmem workload take 99").err,
                    "limit 400 MiB (Slurm job 5), 25% used");
}

TEST(a_shell_line_is_measured_whole_and_fails_as_its_pipeline_does)
{
    const struct record *record =
        measure("-c 'workload take 100 say x hold 600 | workload take 100 await hold 300'");
    assert_mib(record->peak_bytes, 200, 212);
    assert_int_equal(sh("peakmem -c 'exit 3 | cat'").status, 3);
    assert_string_equal(
        sh("mkdir bin; ln -s /bin/sh bin; PATH=bin $BUILD/peakmem -c 'echo $0'").out, "sh\n");
}

TEST(a_launcher_inside_the_tree_withholds_the_request)
{
    const struct record *record = measure("workload fork 1 [ name srun take 1 hold 300 ] wait");
    assert_true(!record->request && has_note(record, "outside_tree"));
}

TEST(a_jobs_log_is_not_emptied_and_the_report_is_one_write)
{
    sh("{ echo first; peakmem -o /dev/stdout -f a true; peakmem -o /dev/fd/5 -f b true 5>&1; "
       "echo last; } >log");
    assert_string_equal(read_file("log"), "first\na\nb\nlast\n");
    require("strace -o /dev/null true");
    sh("ASAN_OPTIONS=detect_leaks=0 strace -o calls -e trace=write peakmem -v true");
    assert_int_equal(count_of(read_file("calls"), "write(2"), 1);
}

TEST(blocks_need_utf8_and_control_characters_are_escaped)
{
    assert_contains(sh("LC_ALL=C.UTF-8 peakmem workload take 5 hold 300").err, "███");
    assert_lacks(sh("peakmem workload take 5 hold 300").err, "█");
    assert_contains(sh("peakmem --label=$'\\e[2J' true $'a\\nb'").err, "[\\x1b[2J] true 'a\\nb'");
}

TEST(ranks_print_one_line_each_and_share_a_file)
{
    sh("for rank in {0..15}; do PMI_RANK=$rank PMI_SIZE=16 peakmem -o shared true & done; wait");
    assert_int_equal(count_of(read_file("shared"), "\n"), 16);
    assert_int_equal(count_of(read_file("shared"), " of 16: peak "), 16);
}

RUN_TESTS(T(everything_reaches_the_command_unchanged), T(a_blocked_signal_stays_blocked),
          T(a_failed_exec_is_126_or_127_and_has_no_peak), T(we_leave_no_core_of_our_own),
          T(we_return_when_the_command_does),
          T(work_left_behind_is_told_from_an_idle_daemon_and_from_a_helper_that_follows),
          T(a_pipe_that_the_command_closes_is_closed),
          T(a_mistake_is_one_line_and_125_before_anything_starts),
          T(options_are_taken_as_people_type_them), T(the_syntax_is_the_jobs_else_the_sites),
          T(a_shell_line_is_measured_whole_and_fails_as_its_pipeline_does),
          T(a_launcher_inside_the_tree_withholds_the_request),
          T(a_jobs_log_is_not_emptied_and_the_report_is_one_write),
          T(blocks_need_utf8_and_control_characters_are_escaped),
          T(ranks_print_one_line_each_and_share_a_file))
