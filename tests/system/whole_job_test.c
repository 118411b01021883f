/* Several commands in one job, the one-line script, and real runtimes. Variables imitate the job.
 */
#include "shell.h"

#include <signal.h>
#include <stdlib.h>
#include <time.h>

#define IN_JOB "export SLURM_JOB_ID=7 SLURM_MEM_PER_NODE=4096 SLURM_CPUS_ON_NODE=1; "
#define FOLDER "peakmem-$(id -u)"

static void write_script(const char *first_line, const char *rest)
{
    write_file("job", format("#!%s\n#SBATCH --mem=4G\n%s\n", first_line, rest));
    assert_int_equal(sh("chmod +x job").status, 0);
}

static const char *by_path(const char *words)
{
    return format("%s/peakmem %s", getenv("BUILD"), words);
}

TEST(the_last_request_covers_commands_in_turn_and_no_other_jobs)
{
    sh(IN_JOB "peakmem --label=big workload take 200");
    const struct record *last = measure_after(IN_JOB, "workload take 20");
    assert_mib(last->job_need_bytes, 200, 230);
    assert_string_equal(last->job_decided_by, "big");
    assert_string_equal(last->request, "100M");
    assert_string_equal(measure_after("SLURM_JOB_ID=8", "true")->job_request, "100M");
    assert_string_equal(measure_after(IN_JOB "SLURM_RESTART_COUNT=1", "true")->job_request, "100M");
    assert_null(measure("true")->job_request);
}

TEST(commands_at_once_add_up_and_one_that_was_killed_is_not_added_for_ever)
{
    struct job *first = start(IN_JOB "exec peakmem --live --interval=0.02 workload take 511 await");
    await_err(first, "now 51");
    assert_mib(measure_after(IN_JOB, "workload take 60 hold 100")->job_need_bytes, 570, 600);
    kill(-first->pid, SIGKILL);
    finish(first);
    assert_mib(measure_after(IN_JOB, "workload take 120 hold 100")->job_need_bytes, 570, 600);
}

TEST(no_line_leaves_out_a_command_that_ran_without_peakmem)
{
    static const char *const SCRIPTS[] = {
        "workload take 400; peakmem --record=mem workload take 60; true",
        "workload take 400; exec peakmem --record=mem workload take 60",
        "(workload take 400; true) | cat; (peakmem --record=mem workload take 60; true); true",
    };
    for (size_t i = 0; i < COUNT_OF(SCRIPTS); i++) {
        write_file("job", SCRIPTS[i]);
        const char *output = sh(IN_JOB "rm -rf mem; SLURM_JOB_ID=%zu bash job; true", i + 1).err;
        assert_lacks(output, "#SBATCH");
        assert_contains(output, "-S peakmem bash");
        assert_contains(sh("peakmem-report mem").out, "-S peakmem bash");
    }
    /* Where page faults are slow, even a small command may have held hundreds of MiB. */
    write_file("job", "workload take 8; for i in 1 2; do peakmem workload take 1500 2>/dev/null; "
                      "done; peakmem true; true");
    assert_contains(sh(IN_JOB "bash job; true").err, "#SBATCH --mem=1");

    /* A sanitizer is slow to exit, after peakmem has last counted its own cost. */
#ifndef __SANITIZE_ADDRESS__
    write_file("job", "for i in {1..200}; do peakmem true 2>/dev/null; done; peakmem true; true");
    assert_contains(sh(IN_JOB "SLURM_JOB_ID=8 bash job; true").err, "#SBATCH --mem=100M");
#endif
}

TEST(a_job_id_that_is_used_again_starts_afresh)
{
    write_file("job", "peakmem --json workload take $1; true");
    sh(IN_JOB "bash job 200; true");
    assert_string_equal(record_from(sh(IN_JOB "bash job 1; true").err)->job_request, "100M");
    sh(IN_JOB "SLURM_JOB_START_TIME=1700000000 peakmem workload take 200");
    assert_string_equal(
        measure_after(IN_JOB "SLURM_JOB_START_TIME=1700000001", "true")->job_request, "100M");
}

TEST(a_command_counts_on_when_its_peakmem_is_killed)
{
    struct job *first = start(IN_JOB "exec peakmem --live --interval=0.02 workload take 511 await");
    await_err(first, "now 51");
    kill(first->pid, SIGKILL);
    assert_mib(measure_after(IN_JOB, "workload take 60 hold 100")->job_need_bytes, 570, 600);
    finish(first);
}

TEST(emptying_the_jobs_file_harms_no_command_and_lowers_no_request)
{
    sh(IN_JOB "peakmem workload take 200");
    struct ran ran =
        sh(IN_JOB
           "peakmem sh -c 'workload hold 50; truncate -s 0 $PEAKMEM_TMPDIR/*/*; workload hold 50'");
    assert_int_equal(ran.status, 0);
    assert_contains(ran.err, "--mem=4G # as now");
}

TEST(a_command_that_outlives_the_peakmem_around_it_still_counts)
{
    write_file("job", "peakmem workload say ready await take 200 <&0 & until [ -e go ]; do sleep "
                      "0.01; done");
    struct job *job = start(IN_JOB "exec peakmem bash job");
    await_out(job, "ready");
    await_true("touch go");
    await_err(job, "left running");
    finish(job);
    assert_mib(measure_after(IN_JOB, "true")->job_need_bytes, 200, 230);
}

TEST(the_time_runs_from_the_start_of_the_script)
{
    write_file("job", "workload hold 300; (peakmem --json true; true); true");
    const struct record *record = record_from(sh(IN_JOB "bash job; true").err);
    assert_between(record->start - record->job_start, 0.28, 30);
}

TEST(a_wrapped_script_ends_with_one_request_in_a_job_or_not)
{
    const char *const first_lines[] = {"/usr/bin/env -S peakmem --record=mem bash",
                                       by_path("--record=mem bash -e")};
    for (size_t i = 0; i < 4; i++) {
        write_script(first_lines[i % 2], "peakmem --record=in workload take 150 hold 100\n"
                                         "peakmem true\ntrue");
        const char *output = sh("rm -rf mem in; %s ./job", i < 2 ? IN_JOB : "").err;
        assert_int_equal(count_of(output, "  peak "), 3);
        assert_int_equal(count_of(output, "#SBATCH --mem="), 1);
        assert_between(number_after(strstr(output, "./job"), "#SBATCH --mem="), 173, 220);
        assert_int_equal(record_from(sh("cat in/*").out)->nested_in,
                         record_from(sh("cat mem/*").out)->pid);
    }
}

TEST(a_wrapped_script_tells_of_a_command_that_failed_inside)
{
    write_script(by_path("bash"), "peakmem false; true");
    assert_contains(sh(IN_JOB "./job").err, "A command of the job failed");
}

TEST(a_wrapped_script_guesses_when_a_command_inside_was_killed_at_the_limit)
{
    write_file("killed", "workload take 100 hold 100; kill -KILL $$");
    write_script(by_path("bash"), "peakmem bash killed; true");
    const char *output = sh(IN_JOB "SLURM_MEM_PER_NODE=110 ./job").err;
    assert_contains(output, "or step of the job was killed for memory");
    assert_contains(output, "--mem=220M # a guess");
    assert_lacks(output, "--time");
}

TEST(a_requeued_job_starts_afresh)
{
    static const char *const JOBS[] = {"PBS_JOBID=7.a PBS_JOBCOOKIE", "LSB_JOBID=7 LSB_JOBPID",
                                       "JOB_ID=7 SGE_JOB_SPOOL_DIR=. RESTARTED"};
    for (size_t i = 0; i < COUNT_OF(JOBS); i++) {
        sh("%s=0 peakmem workload take 50", JOBS[i]);
        assert_mib(measure_after(format("%s=0", JOBS[i]), "true")->job_need_bytes, 50, 70);
        assert_mib(measure_after(format("%s=1", JOBS[i]), "true")->job_need_bytes, 0, 40);
    }
}

TEST(a_peakmem_that_was_killed_is_told_of_whichever_slot_it_had)
{
    struct job *first = start(IN_JOB "exec peakmem workload say ready await");
    await_out(first, "ready");
    struct job *second = start(IN_JOB "exec peakmem workload say ready await");
    await_out(second, "ready");
    assert_lacks(finish(first).err, "A command of the job failed");
    kill(-second->pid, SIGKILL);
    finish(second);
    assert_contains(sh(IN_JOB "peakmem true").err, "A command of the job failed");
}

TEST(a_first_line_without_a_shell_is_refused)
{
    write_script(by_path("--label=x"), "true");
    struct ran ran = sh("./job");
    assert_int_equal(ran.status, 125);
    assert_contains(ran.err, "must name the script's shell");
}

TEST(a_step_leaves_the_request_to_the_wrapped_script)
{
    write_script(by_path("bash"), "echo ready; read; true");
    struct job *script = start(IN_JOB "exec ./job");
    await_out(script, "ready");
    await_child(script->pid, "pm-observer");
    assert_lacks(sh(IN_JOB "SLURM_STEP_ID=0 peakmem workload take 200 hold 100").err, "#SBATCH");
    assert_between(number_after(finish(script).err, "#SBATCH --mem="), 230, 280);
}

TEST(a_wrapped_script_that_is_stopped_gives_one_request)
{
    static const struct {
        int left_s;
        const char *trap, *expected;
    } CASES[] = {
        {0, "", "--time=00:20:00 # a guess"},
        {500, "", "--mem=4G # as now"},
        {500, "trap : TERM", "(incomplete)"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        long long end = time(NULL) + CASES[i].left_s;
        write_script(by_path("bash"),
                     format("%s\npeakmem workload say ready await; true", CASES[i].trap));
        struct job *job = start(IN_JOB "SLURM_JOB_ID=1%zu SLURM_JOB_START_TIME=%lld "
                                       "SLURM_JOB_END_TIME=%lld exec ./job",
                                i, end - 600, end);
        await_out(job, "ready");
        kill(job->pid, SIGTERM);
        await_err(job, "#SBATCH --mem=");
        const char *output = finish(job).err;
        assert_contains(output, CASES[i].expected);
        assert_int_equal(count_of(output, "#SBATCH --mem="), 1);
    }
}

TEST(slurms_notice_tells_the_time_limit_from_a_cancellation)
{
#define NOTICE "echo 'slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2026-01-01T00:00:00"
    const char *const notices[] = {NOTICE " DUE TO TIME LIMIT ***' >&2", NOTICE " ***' >&2"};
    for (size_t i = 0; i < COUNT_OF(notices); i++) {
        write_script(by_path("bash"), format("%s; kill $PPID; read", notices[i]));
        assert_int_equal(await_exit(start(IN_JOB "exec ./job 2>log")), -SIGTERM);
        assert_int_equal(count_of(read_file("log"), "stopped at the time limit"), i == 0);
    }
}

TEST(a_folder_that_is_not_private_is_left_alone)
{
    static const char *const SETUPS[] = {"mkdir -m 777 " FOLDER, "ln -s other " FOLDER,
                                         "mkdir -m 700 " FOLDER "; ln -s ../other/file " FOLDER
                                         "/slurm-7-0-0-0.job2"};
    for (size_t i = 0; i < COUNT_OF(SETUPS); i++) {
        struct ran ran =
            sh("rm -rf " FOLDER "; mkdir -p -m 700 other; %s; " IN_JOB "peakmem true", SETUPS[i]);
        assert_int_equal(ran.status, 0);
        assert_contains(ran.err, "for this command alone");
        assert_string_equal(sh("find . -type f").out, "");
    }
}

TEST(a_damaged_job_file_harms_nothing)
{
    for (int round = 0; round < 4; round++) {
        struct ran ran = sh(IN_JOB "peakmem true; tr '\\0' '\\%o' </dev/zero | head -c 30000 | "
                                   "tee " FOLDER "/*.job2 >/dev/null; peakmem workload hold 30",
                            0x7f + round * 0x2a);
        assert_int_equal(ran.status, 0);
    }
}

TEST(old_jobs_leave_no_pile_and_a_running_one_keeps_its_file)
{
    write_file("job", "peakmem workload take 200; echo ready; read; peakmem --json -o last true");
    struct job *job = start(IN_JOB "bash job; true");
    await_out(job, "ready");
    sh("for id in {100..180}; do SLURM_JOB_ID=$id peakmem true; done");
    assert_between(count_of(sh("ls " FOLDER).out, "\n"), 16, 26);
    finish(job);
    assert_mib(record_from(read_file("last"))->job_need_bytes, 200, 230);
}

TEST(a_leak_on_one_cpu_is_warned_of_once_and_named_at_the_end)
{
    struct job *job =
        start("SLURM_JOB_ID=7 SLURM_MEM_PER_NODE=300 SLURM_CPUS_ON_NODE=8 exec peakmem "
              "--live awk 'BEGIN { s = sprintf(\"%%1000s\", \"\"); while (i < 115000) { "
              "a[i] = s i; if (++i %% 1000 == 0) system(\"sleep 0.1\") } }'");
    const char *output = finish(job).err;
    assert_int_equal(count_of(output, "If that goes on, the job reaches its limit"), 1);
    assert_contains(output, "MiB/s, full in 0:");
    assert_contains(output, "still growing at the end");
    assert_contains(output, "--mem=300M # as now");
    assert_contains(output, "--cpus-per-task=1");
}

TEST(watching_from_the_first_second_is_whole_and_follows_an_exec)
{
    struct job *target = start("echo ready; read; exec workload take 100 await");
    await_out(target, "ready");
    struct job *watcher = start("exec peakmem --json --record=mem --pid=%d", target->pid);
    await_child(watcher->pid, "pm-observer");
    send_text(target, "\n");
    await_true("grep -qs '\"tool\":\"workload.*\"anon_bytes\":10[0-9]\\{7\\}' mem/*");
    finish(target);
    const struct record *record = record_from(finish(watcher).err);
    assert_string_equal(record->command.words[0], "workload");
    assert_true(record->coverage == COVERAGE_WHOLE && record->request_basis == BASIS_MEASURED);

    target = start("exec workload hold 1100 say ready await");
    await_out(target, "ready");
    watcher = start("exec peakmem --json --pid=%d", target->pid);
    await_child(watcher->pid, "pm-observer");
    finish(target);
    assert_true(has_note(record_from(finish(watcher).err), "attached"));
}

/* -XX:MaxRAM makes Java size itself as under that limit. */
TEST(java_survives_its_request_only_with_the_advised_heap)
{
    require("javac -version");
    write_file("Hold.java", "class Hold { public static void main(String[] a) throws Exception {\n"
                            "  byte[][] rows = new byte[2000][100000]; Thread.sleep(200);\n"
                            "  System.exit(rows[0][0]); } }");
    assert_int_equal(sh("javac Hold.java").status, 0);
    const struct record *first = measure("-c 'java Hold | cat'");
    assert_true(first->runtime == RUNTIME_JVM && has_note(first, "runtime_heap"));
    assert_contains(sh("java -XX:MaxRAM=%s Hold", first->request).err, "OutOfMemoryError");
    const struct record *again = measure("java -XX:MaxRAM=%s -Xmx%lldm Hold", first->request,
                                         (long long)(first->request_heap_bytes / MIB));
    assert_true(again->exit_code == 0 && again->peak_bytes <= first->request_bytes);
    assert_int_equal(again->heap_limit_bytes, first->request_heap_bytes);
    /* A tighter heap may be collected sooner, and then a smaller one is advised. */
    assert_true(again->request_heap_bytes <= first->request_heap_bytes);
}

TEST(java_starts_and_finishes_with_the_advised_settings_after_those_that_it_had)
{
    static const struct {
        const char *variable, *options;
    } CASES[] = {
        {"X=", "-Xms2g -Xmx2g"},
        {"X=", "-XX:+UseSerialGC"},
        {"X=", "-XX:+UseParallelGC -Xmx2g -Xmn1g -XX:SoftMaxHeapSize=1g"},
        {"X=", "@options"},
        {"JAVA_TOOL_OPTIONS=-Xms2g", ""},
        {"JDK_JAVA_OPTIONS=-XX:MinHeapSize=1g", "-Xmx2g"},
        {"_JAVA_OPTIONS=-Xms2g", ""},
    };
    require("javac -version");
    write_file("options", "-Xms2g -Xmx2g");
    write_file("One.java", "class One { public static void main(String[] a) throws Exception {\n"
                           "  byte[] all = new byte[300 << 20]; Thread.sleep(200);\n"
                           "  System.exit(all[0]); } }");
    assert_int_equal(sh("javac One.java").status, 0);
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct ran ran = sh(
            "export %s; options='%s'; peakmem --json -o first java $options One\n"
            "note=$(jq -r '.notes[].text' first); advised=$(grep -Eo -- '-X[^ ]*[0-9]m' <<<$note)\n"
            "[[ $advised ]] || exit 9\n"
            "[[ $note == *_JAVA_OPTIONS* ]] && _JAVA_OPTIONS+=\" $advised\" || options+=\" "
            "$advised\"\n"
            "peakmem --json -o again java -XX:MaxRAM=$(jq -r .request first) $options One &&\n"
            "jq -se '.[1].peak_bytes <= .[0].request_bytes' first again",
            CASES[i].variable, CASES[i].options);
        assert_string_equal(format("%zu: %d", i, ran.status), format("%zu: 0", i));
    }
}

TEST(node_survives_the_advised_heap)
{
    require("node --version");
    write_file("hold.js", "const rows = []; for (let i = 0; i < 200; i++) "
                          "rows.push(new Array(1e5).fill(0.5)); setTimeout(() => rows, 200);");
    const struct record *first = measure("node hold.js");
    assert_true(first->runtime == RUNTIME_NODE && has_note(first, "runtime_heap"));
    const struct record *again = measure("node --max-old-space-size=%lld hold.js",
                                         (long long)(first->request_heap_bytes / MIB));
    assert_true(again->exit_code == 0 && again->peak_bytes <= first->request_bytes);
    assert_int_equal(again->heap_limit_bytes, first->request_heap_bytes);
}

RUN_TESTS(T(the_last_request_covers_commands_in_turn_and_no_other_jobs),
          T(commands_at_once_add_up_and_one_that_was_killed_is_not_added_for_ever),
          T(no_line_leaves_out_a_command_that_ran_without_peakmem),
          T(a_job_id_that_is_used_again_starts_afresh),
          T(a_command_counts_on_when_its_peakmem_is_killed),
          T(emptying_the_jobs_file_harms_no_command_and_lowers_no_request),
          T(a_command_that_outlives_the_peakmem_around_it_still_counts),
          T(the_time_runs_from_the_start_of_the_script),
          T(a_wrapped_script_ends_with_one_request_in_a_job_or_not),
          T(a_wrapped_script_tells_of_a_command_that_failed_inside),
          T(a_wrapped_script_guesses_when_a_command_inside_was_killed_at_the_limit),
          T(a_requeued_job_starts_afresh),
          T(a_peakmem_that_was_killed_is_told_of_whichever_slot_it_had),
          T(a_first_line_without_a_shell_is_refused),
          T(a_step_leaves_the_request_to_the_wrapped_script),
          T(a_wrapped_script_that_is_stopped_gives_one_request),
          T(slurms_notice_tells_the_time_limit_from_a_cancellation),
          T(a_folder_that_is_not_private_is_left_alone), T(a_damaged_job_file_harms_nothing),
          T(old_jobs_leave_no_pile_and_a_running_one_keeps_its_file),
          T(a_leak_on_one_cpu_is_warned_of_once_and_named_at_the_end),
          T(watching_from_the_first_second_is_whole_and_follows_an_exec),
          T(java_survives_its_request_only_with_the_advised_heap),
          T(java_starts_and_finishes_with_the_advised_settings_after_those_that_it_had),
          T(node_survives_the_advised_heap))
