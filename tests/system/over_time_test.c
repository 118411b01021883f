/* --record, --log, --live, --pid and --kill-above. */
#include "shell.h"

#include <signal.h>
#include <stdlib.h>

#include "peakmem/base/words.h"
#include "peakmem/text/log.h"

/* The highest number in a column, counted from 0. Every row must be whole. */
static int64_t column_high(const char *log, int column)
{
    int64_t high = UNKNOWN;
    assert_true(starts_with(log, LOG_HEADER) && ends_with(log, "\n"));
    for (const char *row = next_line(log); row; row = next_line(row)) {
        assert_int_equal(count_of(format("%.*s", (int)strcspn(row, "\n"), row), ","), 12);
        const char *cell = row;
        for (int i = 0; i < column; i++)
            cell = strchr(cell, ',') + 1;
        high = *cell == ',' ? high : max_i64(high, strtoll(cell, NULL, 10));
    }
    return high;
}

TEST(the_record_is_the_json_record_with_a_timeline)
{
    const struct record *printed = measure("--record=deep/er workload take 100 free hold 400");
    assert_int_equal(count_of(sh("ls -A deep/er").out, "\n"), 1);
    const struct record *kept = record_from(sh("cat deep/er/*.json").out);
    assert_true(kept->peak_bytes == printed->peak_bytes && kept->elapsed_s == printed->elapsed_s);
    assert_int_equal(printed->timeline.count, 0);
    assert_int_equal(series_high(&kept->timeline, 0, 1), kept->peak_bytes);
    assert_between(kept->timeline_bucket_s * (double)kept->timeline.count, kept->elapsed_s,
                   kept->elapsed_s + kept->timeline_bucket_s);
    assert_mib(kept->timeline.bytes[kept->timeline.count - 1], 0.1, 5);
}

TEST(a_record_survives_sigkill_at_any_instant)
{
    uint64_t seed = 11;
    for (int round = 0; round < 8; round++) {
        struct job *job = start("rm -rf mem; exec peakmem --record=mem workload take 50 await "
                                "repeat 15 [ take 20 hold 10 ] await");
        await_true("grep -qs '\"anon_bytes\":5[0-9]\\{7\\}' mem/*");
        send_text(job, "\n");
        sh("workload hold %d", (int)next_random(&seed, 300));
        kill(-job->pid, SIGKILL);
        finish(job);
        const struct record *record = record_from(sh("cat mem/*").out);
        assert_true(record->state == STATE_RUNNING && record->request_basis == BASIS_LOWER_BOUND);
        assert_mib(record->peak_bytes, 48, 360);
    }
}

TEST(each_run_gets_its_own_record_and_a_default_folder_only_warns)
{
    sh("export PEAKMEM_RECORD=mem; for i in {1..20}; do peakmem true & done; wait");
    assert_int_equal(count_of(sh("ls -A mem").out, ".json\n"), 20);
    struct ran ran = sh("PEAKMEM_RECORD=/proc/none peakmem workload hold 200 exit 3");
    assert_int_equal(ran.status, 3);
    assert_int_equal(count_of(ran.err, "cannot keep a record"), 1);
}

TEST(the_logs_maximum_is_the_peak_however_long_the_interval)
{
    static const char *const INTERVALS[] = {"10", "0.1", "20ms"};
    static const char *const STEPS[] = {"hold 200 take 300 free hold 200", "take 300",
                                        "take 100 fork 2 [ write 100 meet ] meet hold 200 wait"};
    for (size_t i = 0; i < COUNT_OF(INTERVALS) * COUNT_OF(STEPS); i++) {
        const struct record *record =
            measure("--log=log --interval=%s workload %s", INTERVALS[i / COUNT_OF(STEPS)],
                    STEPS[i % COUNT_OF(STEPS)]);
        assert_mib(record->peak_bytes, 298, 310);
        assert_int_equal(column_high(read_file("log"), 1), record->peak_bytes);
        assert_int_equal(column_high(read_file("log"), 10), UNKNOWN);
    }
}

TEST(rows_come_as_the_run_goes_in_a_file_named_for_it)
{
    struct job *job = start("SLURM_JOB_ID=7 PMI_RANK=3 exec peakmem --json --interval=0.05 "
                            "--log=%%h.%%j.%%r.%%p.%%%% workload await");
    await_true("[ $(cat *.7.3.* | wc -l) -ge 4 ]");
    const struct record *record = record_from(finish(job).err);
    assert_int_equal(
        column_high(read_file(format("%s.7.3.%d.%%", record->host, (int)record->pid)), 8), 1);
}

TEST(a_log_in_trouble_gives_one_warning_and_the_job_goes_on)
{
    static const char *const LINES[] = {
        "peakmem --log=/dev/full",
        "ulimit -f 1; peakmem --log=log",
        "exec 5> >(read -r header); peakmem --log=/dev/fd/5",
        "mkfifo pipe; exec 5<>pipe; head -c 65536 /dev/zero >&5; peakmem --log=pipe",
    };
    for (size_t i = 0; i < COUNT_OF(LINES); i++) {
        struct job *job =
            start("%s --interval=0.01 workload await take 20 hold 100 say over exit 3", LINES[i]);
        await_err(job, "cannot write the log");
        struct ran ran = finish(job);
        assert_true(ran.status == 3 && strcmp(ran.out, "over\n") == 0);
        assert_int_equal(count_of(ran.err, "cannot write the log"), 1);
        assert_between(number_after(ran.err, "peak "), 20, 30);
    }
    assert_true(column_high(read_file("log"), 1) > 0);
}

TEST(live_is_plain_lines_in_a_log)
{
    struct job *job = start("exec peakmem --live --interval=0.05 --allocated=400M workload "
                            "take 100 take 100 free await");
    await_err(job, "MiB, limit 400 MiB [####====--------]\n");
    assert_lacks(finish(job).err, "\033");
}

TEST(live_keeps_to_the_last_row_of_a_terminal_and_gives_it_back)
{
    struct job *job =
        start_on_terminal("TERM=xterm exec peakmem --live --interval=0.05 workload await");
    await_out(job, "\0337\033[1;23r\033[24;1H");
    await_out(job, "peak ");
    send_text(job, "\n");
    await_out(job, "\033[r\033[24;1H\033[2K\0338");
    await_out(job, "peakmem: workload await");
    assert_int_equal(await_exit(job), 0);

    job = start_on_terminal("TERM=xterm peakmem --live workload await; read x");
    await_out(job, "\033[1;23r");
    kill(await_child(job->pid, "peakmem"), SIGKILL);
    await_out(job, "\033[r");
}

#define POOL "workload take 200 fork 3 [ write 50 take 30 meet ] meet say ready "

TEST(watching_a_pool_agrees_with_wrapping_it)
{
    double wrapped = (double)measure(POOL "hold 500 wait")->peak_bytes;
    struct job *pool = start("SLURM_JOB_ID=77 SLURM_MEM_PER_NODE=900 exec " POOL "await wait");
    await_out(pool, "ready");
    struct job *watcher = start("exec peakmem --json --record=mem --pid=%d", pool->pid);
    await_true("grep -qs '\"pss_bytes\":[0-9]' mem/*");
    kill(watcher->pid, SIGINT);
    struct ran ran = finish(watcher);
    const struct record *record = record_from(ran.err);
    assert_between(record->peak_bytes, 0.95 * wrapped, 1.05 * wrapped);
    assert_true(ran.status == 0 && record->state == STATE_DETACHED && record->pid == pool->pid);
    assert_string_equal(record->job_id, "77");
    assert_true(record->limit_bytes == 900 * MIB && record->request_basis == BASIS_LOWER_BOUND);
    assert_int_equal(finish(pool).status, 0);
}

TEST(watching_counts_the_past_high_mark_and_ends_with_the_process)
{
    struct job *target = start("exec workload take 300 free say ready await exit 3");
    await_out(target, "ready");
    struct job *watcher = start("exec peakmem --live --interval=0.05 --pid=%d", target->pid);
    await_err(watcher, "peak 30");
    send_text(target, "\n");
    const char *report = finish(watcher).err;
    assert_contains(report, "exit status unknown");
    assert_between(number_after(report, "--mem=350M # peak + "), 15, 20);
}

TEST(a_pid_that_cannot_be_watched_is_refused)
{
    struct ran ran = sh("peakmem --pid=2147483647");
    assert_true(ran.status == 125 && count_of(ran.err, "no such process\n") == 1);
    require("unshare --user true");
    ran = sh("unshare --user peakmem --pid=$$; exit $?");
    assert_int_equal(ran.status, 125);
    assert_contains(ran.err, "not yours to read");
}

TEST(a_runaway_is_ended_within_100_mib_and_a_modest_run_is_not)
{
    const struct record *record = measure("--kill-above=300M workload hold 200 take 2000");
    assert_true(record->signal == SIGTERM && record->killed_for == KILLED_FOR_KILL_ABOVE);
    assert_mib(record->peak_bytes, 300, 400);
    assert_true(has_note(record, "kill_above"));

    start("exec workload await");
    record = measure("--kill-above=300M workload reserve 2000 share 200 fork 4 [ write 200 meet ] "
                     "meet hold 300");
    assert_int_equal(record->exit_code, 0);
}

TEST(daemons_and_the_deaf_go_too_but_no_outsider)
{
    /* The output ends only once every process that holds it is gone. */
    struct ran ran =
        sh("exec peakmem --kill-above=100M workload daemon [ ignore 15 take 60 meet ] "
           "fork 1 [ ignore 15 hold 999999 ] daemon [ ignore 15 hold 999999 ] take 60 hold 999999");
    assert_int_equal(ran.status, -SIGTERM);
    assert_lacks(ran.err, "left running");

    struct job *job =
        start("workload hold 200 daemon [ await say survived ] <&0 & "
              "exec peakmem --kill-above=100M workload hold 600 take 200 hold 999999");
    assert_int_equal(await_exit(job), -SIGTERM);
    assert_string_equal(finish(job).out, "survived\n");
}

RUN_TESTS(T(the_record_is_the_json_record_with_a_timeline),
          T(a_record_survives_sigkill_at_any_instant),
          T(each_run_gets_its_own_record_and_a_default_folder_only_warns),
          T(the_logs_maximum_is_the_peak_however_long_the_interval),
          T(rows_come_as_the_run_goes_in_a_file_named_for_it),
          T(a_log_in_trouble_gives_one_warning_and_the_job_goes_on),
          T(live_is_plain_lines_in_a_log),
          T(live_keeps_to_the_last_row_of_a_terminal_and_gives_it_back),
          T(watching_a_pool_agrees_with_wrapping_it),
          T(watching_counts_the_past_high_mark_and_ends_with_the_process),
          T(a_pid_that_cannot_be_watched_is_refused),
          T(a_runaway_is_ended_within_100_mib_and_a_modest_run_is_not),
          T(daemons_and_the_deaf_go_too_but_no_outsider))
