/* The record, the log and the report, where writing them is contested or fails at the end. */
#include "shell.h"

#include <unistd.h>

#include "peakmem/base/words.h"
#include "peakmem/record/store.h"
#include "peakmem/text/log.h"

#define HAZARD "LD_PRELOAD=$BUILD/tests/hazards.so HAZARDS="

TEST(a_draft_does_not_follow_a_symbolic_link)
{
    struct store store;
    const struct record *record = measure("true");
    store_init(&store, ".", record);
    write_file("precious", "untouched");
    assert_int_equal(symlink("precious", text_string(&store.draft_path)), 0);
    assert_int_equal(store_save(&store, record), 0);
    assert_string_equal(read_file("precious"), "untouched");
    assert_int_equal(record_from(read_file(text_string(&store.path)))->pid, record->pid);
    text_free(&store.path);
    text_free(&store.draft_path);
}

TEST(a_last_record_that_fails_or_is_killed_is_said)
{
    static const char *const CASES[][2] = {{"full-folder", "full"}, {"killed-writer", "kill"}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct job *job = start("rm -rf mem; " HAZARD "%s exec peakmem --record=mem sh -c "
                                "'read line; : >%s; exit 3'",
                                CASES[i][0], CASES[i][1]);
        await_true("ls mem/*.json");
        struct ran ran = finish(job);
        assert_int_equal(ran.status, 3);
        assert_int_equal(count_of(ran.err, "the end of the run"), 1);
    }
}

TEST(the_report_waits_for_a_slow_reader_where_no_process_is_to_be_had)
{
    struct job *job = start(HAZARD "late-fork exec peakmem sh -c 'head -c 65536 /dev/zero | tr "
                                   "\\\\0 x >&2; read line; : >forkless'");
    await_child(job->pid, "pm-observer");
    send_text(job, "\n");
    /* It lets SIGTERM through only once it has given up on the fork. */
    await_true(format("grep -q '^SigBlk:.*b...$' /proc/%d/status", job->pid));
    assert_contains(finish(job).err, "#SBATCH --mem=");
}

TEST(ranks_that_share_a_log_write_one_header)
{
    for (int round = 0; round < 6; round++) {
        const char *log = sh("rm -f log; for rank in {0..15}; do PMI_RANK=$rank PMI_SIZE=16 "
                             "peakmem --log=%s true & done; wait",
                             round ? "log" : "/dev/stdout")
                              .out;
        log = round ? read_file("log") : log;
        assert_true(round == 0 || starts_with(log, LOG_HEADER));
        assert_int_equal(count_of(log, LOG_HEADER), 1);
        assert_int_equal(count_of(log, "\n"), 17);
    }
}

/* Before Linux 4.11, orphans of a child that was forked earlier would be lost. */
TEST(we_adopt_orphans_from_before_the_fork)
{
    require("strace -o /dev/null true");
    const char *calls = sh("strace -e trace=prctl,clone,clone3 peakmem true").err;
    assert_contains(calls, "PR_SET_CHILD_SUBREAPER");
    assert_true(strstr(calls, "PR_SET_CHILD_SUBREAPER") < strstr(calls, "clone"));
}

TEST(dash_h_is_help)
{
    assert_string_equal(sh("peakmem -h").out, sh("peakmem --help").out);
    assert_contains(sh("peakmem -h").out, "#!/usr/bin/env -S peakmem bash");
}

RUN_TESTS(T(a_draft_does_not_follow_a_symbolic_link),
          T(a_last_record_that_fails_or_is_killed_is_said),
          T(the_report_waits_for_a_slow_reader_where_no_process_is_to_be_had),
          T(ranks_that_share_a_log_write_one_header), T(we_adopt_orphans_from_before_the_fork),
          T(dash_h_is_help))
