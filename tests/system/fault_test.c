/* Whatever goes wrong with us, the job's output and status stay, and the report says what it lacks.
 */
#include "shell.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define JOB "workload await fork 2 [ take 60 meet ] meet hold 700 wait say over exit 3"
#define HAZARD "LD_PRELOAD=$BUILD/tests/hazards.so HAZARDS="

/* A sanitizer needs /proc, descriptors and terabytes of address space of its own. */
#ifdef __SANITIZE_ADDRESS__
#pragma GCC diagnostic ignored "-Wunused-function"
#define WITHOUT_SANITIZER(...)
#else
#define WITHOUT_SANITIZER(...) __VA_ARGS__
#endif

static const char *unharmed(struct ran ran)
{
    if (ran.status != 3)
        fail_msg("status %d: %s", ran.status, ran.err);
    assert_string_equal(ran.out, "over\n");
    return ran.err;
}

static double peak_mib_in(const char *report)
{
    const char *line = strstr(report, "  peak ");
    assert_non_null(line);
    char *unit = NULL;
    double mib = strtod(line + strcspn(line, "0123456789"), &unit);
    assert_memory_equal(unit, " MiB", 4);
    return mib;
}

/* JOB's two forks hold 120 MiB, and the larger process alone 60. */
static void assert_whole(const char *report)
{
    assert_between(peak_mib_in(report), 120, 128);
    assert_lacks(report, "Sampling");
}

static void assert_admits(const char *report, const char *what)
{
    assert_contains(report, what);
    assert_between(peak_mib_in(report), 60, 68);
}

TEST(a_killed_or_stopped_helper_costs_only_its_own_part)
{
    static const int FATES[] = {SIGKILL, SIGSTOP};
    static const char *const HELPERS[] = {"pm-observer", "pm-witness", "pm-scribe"};
    for (size_t i = 0; i < COUNT_OF(FATES) * COUNT_OF(HELPERS); i++) {
        struct job *job = start("rm -rf mem; " HAZARD "no-cgroup exec peakmem --record=mem " JOB);
        pid_t helper = await_child(job->pid, HELPERS[i / 2]);
        kill(helper, FATES[i % 2]);
        const char *report = unharmed(finish(job));
        if (i / 2 == 0)
            assert_admits(report, "Sampling stalled or was killed");
        else
            assert_whole(report);
        assert_int_equal(record_from(sh("cat mem/*").out)->exit_code, 3);
        await_state(helper, "XZ");
    }
}

TEST(an_observer_that_was_away_for_a_while_says_so)
{
    struct job *job = start("exec peakmem --record=mem workload await exec [ take 60 hold 700 ] "
                            "wait say back await hold 300");
    await_true("grep -qs '\"anon_bytes\":[0-9]' mem/*");
    pid_t observer = await_child(job->pid, "pm-observer");
    kill(observer, SIGSTOP);
    send_text(job, "\n");
    await_out(job, "back");
    kill(observer, SIGCONT);
    assert_contains(finish(job).err, "Sampling stalled");
}

TEST(an_observer_stuck_in_proc_is_admitted)
{
    const char *report =
        unharmed(sh(HAZARD "stuck-walk,no-cgroup peakmem workload take 60 fork 2 [ write 30 "
                           "meet ] meet hold 2000 wait say over exit 3"));
    assert_contains(report, "Sampling stalled");
}

TEST(the_front_killed_leaves_the_job_and_no_helper)
{
    struct job *job = start("exec peakmem --record=mem " JOB);
    pid_t helpers[] = {await_child(job->pid, "pm-observer"), await_child(job->pid, "pm-witness"),
                       await_child(job->pid, "pm-scribe")};
    kill(job->pid, SIGKILL);
    for (size_t i = 0; i < COUNT_OF(helpers); i++)
        await_state(helpers[i], "XZ");
    assert_string_equal(finish(job).out, "over\n");
}

TEST(running_out_of_descriptors_leaves_the_largest_process)
{
    assert_admits(unharmed(sh(HAZARD "no-descriptors peakmem " JOB)), "Sampling needs");
    for (int most = 4; most < 9; most++)
        assert_between(peak_mib_in(unharmed(sh("ulimit -n %d; peakmem --record=mem workload "
                                               "take 60 hold 200 say over exit 3",
                                               most))),
                       60, 68);
}

TEST(running_out_of_processes_still_runs_the_job)
{
    /* Root is exempt from the limit, so this runs as a user who has no other process. */
    require("setpriv --reuid=54321 true");
    sh("chmod 777 .; cp $BUILD/peakmem $BUILD/tests/workload .");
    for (int most = 1; most <= 4; most++) {
        const char *report =
            unharmed(sh("rm -rf mem; setpriv --reuid=54321 prlimit --nproc=%d ./peakmem "
                        "--record=mem ./workload take 60 hold 200 say over exit 3",
                        most));
        if (most == 1) {
            assert_contains(report, "runs unmeasured");
            continue;
        }
        assert_between(peak_mib_in(report), 60, 68);
        if (most == 2 || most == 3)
            assert_contains(report, "Sampling needs");
        assert_int_equal(record_from(sh("cat mem/*").out)->exit_code, 3);
    }
}

TEST(running_out_of_address_space_still_runs_the_job)
{
    int runs = 0;
    for (int kib = 2500; kib < 5000; kib += 50) {
        const char *limit = format("prlimit --as=%d", kib * 1024);
        if (sh("%s workload hold 1", limit).status != 0 || sh("%s peakmem -V", limit).status != 0)
            continue;
        assert_contains(unharmed(sh("%s peakmem workload hold 30 say over exit 3", limit)), "peak");
        runs++;
    }
    assert_true(runs > 0);
}

TEST(a_report_that_cannot_be_written_leaves_the_status)
{
    assert_contains(unharmed(sh("peakmem -o /dev/full workload say over exit 3")), "No space left");
    assert_contains(
        unharmed(sh("ulimit -f 0; peakmem -o file --record=mem workload say over exit 3")),
        "cannot write the report to file: File too large");
    unharmed(sh("peakmem --live --interval=0.01 workload hold 100 say over exit 3 2>&-"));
    unharmed(sh("exec 2> >(true); wait $!; peakmem --live --interval=0.01 workload hold 100 say "
                "over exit 3"));
}

TEST(a_reader_that_waits_for_our_exit_still_gets_the_report)
{
    struct job *job =
        start("exec peakmem sh -c 'head -c 65536 /dev/zero | tr \\\\0 x >&2; echo over; exit 3'");
    assert_int_equal(await_exit(job), 3);
    assert_contains(unharmed(finish(job)), "run 0:00");
}

TEST(a_record_folder_that_vanishes_fills_or_hangs_costs_only_the_record)
{
    struct job *job = start("exec peakmem --record=mem " JOB);
    await_true("ls mem/*.json && rm -r mem");
    assert_whole(unharmed(finish(job)));
    assert_int_equal(record_from(sh("cat mem/*").out)->exit_code, 3);

    const char *report = unharmed(sh(HAZARD "stuck-folder peakmem --record=mem " JOB));
    assert_whole(report);
    assert_contains(report, "too slow to write");

    require("unshare -rm true");
    report = unharmed(sh("unshare -rm sh -c 'mount -t tmpfs -o size=4k full mem && echo >mem/x && "
                         "peakmem --record=mem " JOB "'"));
    assert_whole(report);
    assert_int_equal(count_of(report, "No space left"), 1);
}

TEST(a_missing_or_foreign_proc_is_admitted)
{
    require("unshare -rmpf true");
    assert_admits(unharmed(sh("unshare -rm sh -c 'mount -t tmpfs none /proc && peakmem " JOB "'")),
                  "Sampling needs");
    assert_admits(unharmed(sh("unshare -rpf peakmem " JOB)), "Sampling needs");
}

TEST(a_set_uid_child_is_counted_or_said_to_be_hidden)
{
    require("setpriv --reuid=54321 true && unshare -mpf true");
    sh("chmod 777 .; cp $BUILD/peakmem $BUILD/tests/workload .; "
       "install -o 54322 -m 4755 workload set-uid");
    for (int hidepid = 0; hidepid <= 2; hidepid += 2) {
        const char *report = unharmed(sh(
            "unshare -mpf sh -c 'mount -t proc -o hidepid=%d proc /proc && setpriv --reuid=54321 "
            "--regid=54321 --clear-groups ./peakmem -c \"./set-uid take 60 hold 600 & ./workload "
            "take 60 hold 600 say over; wait; exit 3\"'",
            hidepid));
        if (hidepid)
            assert_admits(report, "1 process could not be read");
        else
            assert_whole(report);
    }
}

TEST(as_pid_1_we_reap_orphans_and_exit_with_128_plus_the_signal)
{
    require("unshare -rpf --mount-proc true");
    assert_whole(unharmed(sh("unshare -rpf --mount-proc peakmem " JOB)));
    assert_int_equal(sh("unshare -rpf --mount-proc peakmem sh -c 'kill $$'").status, 128 + SIGTERM);
}

TEST(a_pid_that_is_used_again_is_a_new_process)
{
    require("unshare -rpf --mount-proc sh -c 'echo 99 >/proc/sys/kernel/ns_last_pid'");
    write_file("job", "for i in 1 2 3 4; do echo 499 >/proc/sys/kernel/ns_last_pid\n"
                      "workload take $((30 * i)) hold 200; done; echo over; exit 3\n");
    assert_whole(unharmed(sh("unshare -rpf --mount-proc peakmem sh job")));
}

TEST(nested_peakmems_both_report_and_relay_each_signal_once)
{
    const char *reports = unharmed(sh("peakmem peakmem " JOB));
    assert_between(peak_mib_in(reports), 120, 128);
    assert_between(peak_mib_in(strstr(reports, "  peak ") + 1), 120, 132);
    struct job *job = start("exec peakmem peakmem workload count %d", SIGRTMIN);
    await_out(job, "ready");
    kill(-job->pid, SIGRTMIN);
    kill(job->pid, SIGRTMIN);
    kill(job->pid, SIGRTMAX);
    assert_contains(finish(job).out, "caught 2\n");
}

TEST(a_stepped_clock_changes_no_duration)
{
    const struct record *record =
        measure_after(HAZARD "stepped-clock", "-c 'workload hold 100; touch stepped; " JOB "'");
    assert_true(record->exit_code == 3 && record->updated < record->start);
    assert_between(record->elapsed_s, 0.8, 600);
    assert_mib(record->peak_bytes, 120, 130);
}

RUN_TESTS(T(a_killed_or_stopped_helper_costs_only_its_own_part),
          T(an_observer_that_was_away_for_a_while_says_so),
          T(an_observer_stuck_in_proc_is_admitted),
          T(the_front_killed_leaves_the_job_and_no_helper),
          T(a_report_that_cannot_be_written_leaves_the_status),
          T(a_reader_that_waits_for_our_exit_still_gets_the_report),
          T(a_record_folder_that_vanishes_fills_or_hangs_costs_only_the_record),
          T(as_pid_1_we_reap_orphans_and_exit_with_128_plus_the_signal),
          T(a_pid_that_is_used_again_is_a_new_process), T(a_stepped_clock_changes_no_duration),
          WITHOUT_SANITIZER(T(running_out_of_descriptors_leaves_the_largest_process),
                            T(running_out_of_processes_still_runs_the_job),
                            T(running_out_of_address_space_still_runs_the_job),
                            T(a_missing_or_foreign_proc_is_admitted),
                            T(a_set_uid_child_is_counted_or_said_to_be_hidden),
                            T(nested_peakmems_both_report_and_relay_each_signal_once)))
