/* Each signal arrives exactly once, and job control works. */
#include "shell.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "peakmem/base/clock.h"

static struct job *start_counting(const char *steps, int signal_number)
{
    struct job *job = start("exec peakmem workload %s count %d", steps, signal_number);
    await_out(job, "ready");
    return job;
}

static void assert_caught(struct job *job, int times)
{
    kill(job->pid, SIGRTMAX);
    struct ran ran = finish(job);
    assert_contains(ran.out, format("caught %d\n", times));
    assert_int_equal(ran.status, 0);
}

TEST(every_catchable_signal_arrives_once_whether_sent_to_us_or_the_group)
{
    for (int number = 1; number < SIGRTMIN + 2; number++) {
        if (number == SIGKILL || number == SIGSTOP || (number > SIGSYS && number < SIGRTMIN))
            continue;
        for (int to_group = 0; to_group < 2; to_group++) {
            struct job *job = start_counting("", number);
            kill(to_group ? -job->pid : job->pid, number);
            await_out(job, "got 1");
            assert_caught(job, 1);
        }
    }
}

TEST(a_flood_of_queued_signals_is_neither_thinned_nor_doubled)
{
    struct job *job = start_counting("", SIGRTMIN);
    for (int i = 0; i < 3000; i++)
        kill(i % 10 ? -job->pid : job->pid, SIGRTMIN);
    assert_caught(job, 3000);
}

TEST(a_command_that_left_our_group_still_gets_the_groups_signals)
{
    struct job *job = start_counting("lead", SIGRTMIN);
    kill(-job->pid, SIGRTMIN);
    assert_caught(job, 1);

    job = start("exec peakmem workload lead fork 1 [ say ready hold 999999 ] wait");
    await_out(job, "ready");
    kill(-job->pid, SIGINT);
    assert_int_equal(finish(job).status, -SIGINT);
}

TEST(a_signal_to_the_group_while_we_are_stopped_is_not_repeated_later)
{
    struct job *job = start_counting("", SIGRTMIN);
    kill(job->pid, SIGSTOP);
    await_state(job->pid, "T");
    kill(-job->pid, SIGRTMIN);
    sh("workload hold 700");
    kill(job->pid, SIGCONT);
    assert_caught(job, 1);
}

TEST(without_a_witness_signals_are_still_forwarded)
{
    static const int FATES[] = {SIGKILL, SIGSTOP};
    for (size_t i = 0; i < COUNT_OF(FATES); i++) {
        struct job *job = start_counting("", SIGUSR1);
        kill(await_child(job->pid, "pm-witness"), FATES[i]);
        kill(job->pid, SIGUSR1);
        assert_caught(job, 1);
    }
}

TEST(no_helper_answers_to_our_name)
{
    struct job *job = start("exec peakmem --record=mem workload await");
    static const char *const NAMES[] = {"pm-witness", "pm-observer", "pm-scribe"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        await_true(format("[ $(tr -d '\\0' </proc/%d/cmdline) = %s ]",
                          await_child(job->pid, NAMES[i]), NAMES[i]));
    assert_int_equal(finish(job).status, 0);
}

TEST(a_command_can_tell_its_caller_that_it_is_ready)
{
    struct job *job = start(
        "trap 'echo told' USR1; peakmem sh -c 'kill -USR1 $PPID; read x' <&0 & wait; wait $!");
    await_out(job, "told");
    send_text(job, "\n");
    assert_int_equal(finish(job).status, 0);
}

TEST(the_report_follows_a_fatal_signal)
{
    struct job *job = start("exec peakmem workload take 200 say ready await");
    await_out(job, "ready");
    kill(job->pid, SIGTERM);
    assert_int_equal(await_exit(job), -SIGTERM);
    const char *report = finish(job).err;
    assert_contains(report, "killed by SIGTERM");
    assert_between(number_after(report, "peak "), 200, 210);
}

TEST(ctrl_c_ctrl_z_and_fg_work_in_a_shell)
{
    struct job *shell = start_on_terminal("PS1='$((6*7))> ' TERM=dumb exec bash --norc -i");
    send_text(shell, "for i in 1 2; do peakmem workload say go$i await; done; echo $((1+1))nd\n");
    await_out(shell, "go1");
    send_text(shell, "\003");
    await_out(shell, "killed by SIGINT");
    await_out(shell, "42> ");
    send_text(shell, "peakmem sh -c 'echo go$((1+2)); read x </dev/tty; echo got-$x'\n");
    await_out(shell, "go3");
    send_text(shell, "\032");
    await_out(shell, "Stopped");
    await_out(shell, "42> ");
    send_text(shell, "fg\nit\n");
    await_out(shell, "got-it");
    await_out(shell, "42> ");
    assert_lacks(shell->seen[0].data, "go2");
}

TEST(a_command_stopped_and_continued_on_its_own_does_not_stop_us)
{
    struct job *job = start("exec peakmem workload await");
    pid_t command = await_child(job->pid, "workload");
    kill(command, SIGSTOP);
    await_state(command, "T");
    kill(command, SIGCONT);
    assert_int_equal(finish(job).status, 0);
}

TEST(a_job_that_is_stopped_and_continued_has_no_gap)
{
    struct job *job = start("exec peakmem workload fork 1 [ await take 50 hold 200 ] wait");
    await_child(job->pid, "pm-observer");
    kill(-job->pid, SIGSTOP);
    sh("workload hold 800");
    kill(-job->pid, SIGCONT);
    const char *report = finish(job).err;
    assert_contains(report, "2 processes");
    assert_lacks(report, "note");
}

TEST(when_the_job_script_dies_we_speak_at_once_and_leave_the_command_alone)
{
    static const char *const SCRIPTS[] = {"%s; true", "(%s; true); true"};
    for (size_t i = 0; i < COUNT_OF(SCRIPTS); i++) {
        const char *at = strstr(SCRIPTS[i], "%s");
        struct job *job = start(
            "export SLURM_JOB_ID=1; %.*speakmem --record=m%zu workload take 50 await say over%s",
            (int)(at - SCRIPTS[i]), SCRIPTS[i], i, at + 2);
        await_true(format("grep -q '\"anon_bytes\":5[0-9]\\{7\\}' m%zu/*", i));
        kill(job->pid, SIGKILL);
        await_err(job, "(incomplete)");
        struct ran ran = finish(job);
        assert_between(number_after(strstr(ran.err, "(incomplete)"), "peak "), 50, 60);
        assert_string_equal(ran.out, "over\n");
        assert_contains(ran.err, "exit 0");
    }
}

TEST(an_ignored_sigterm_still_gets_the_figure_out_but_never_into_a_scripts_value)
{
    struct job *job = start("SLURM_JOB_ID=1 exec peakmem workload ignore 15 say ready await");
    await_out(job, "ready");
    kill(job->pid, SIGTERM);
    await_err(job, "(incomplete)");
    assert_int_equal(finish(job).status, 0);

    job = start("SLURM_JOB_ID=1 exec peakmem -f %%{state} workload ignore 15 say ready hold 900");
    await_out(job, "ready");
    kill(job->pid, SIGTERM);
    assert_string_equal(finish(job).err, "exited\n");
}

/* The signal is blocked from the start and queues, so the command counts every copy, even one
 * that came before it ran. Returns what it printed. */
static const char *signal_at(double delay_s, bool to_group)
{
    int out[2];
    sigset_t queued;
    sigemptyset(&queued);
    sigaddset(&queued, SIGRTMIN);
    sigaddset(&queued, SIGRTMAX);
    assert_int_equal(pipe2(out, O_CLOEXEC), 0);
    const char *number = format("%d", SIGRTMIN);
    sigprocmask(SIG_BLOCK, &queued, NULL);
    pid_t pid = fork();
    if (pid == 0) {
        setpgid(0, 0);
        dup2(out[1], STDOUT_FILENO);
        execlp("peakmem", "peakmem", "-o", "/dev/null", "workload", "count", number, (char *)NULL);
        _exit(127);
    }
    sigprocmask(SIG_UNBLOCK, &queued, NULL);
    setpgid(pid, pid);
    close(out[1]);
    struct timespec delay = timespec_of(delay_s);
    nanosleep(&delay, NULL);
    kill(to_group ? -pid : pid, SIGRTMIN);
    sigqueue(pid, SIGRTMAX, (union sigval){0});

    int status = -1;
    alarm(60);
    waitpid(pid, &status, 0);
    alarm(0);
    assert_int_equal(status, 0);
    const char *printed = read_file(format("/proc/self/fd/%d", out[0]));
    close(out[0]);
    return printed;
}

TEST(a_signal_at_a_random_moment_is_never_lost_or_doubled_and_leaves_no_stray)
{
    uint64_t seed = 7;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    for (int round = 0; round < 2000; round++) {
        int64_t delay_us = next_random(&seed, round % 4 ? 2500 : 14000);
        assert_contains(signal_at((double)delay_us / 1e6, round % 5 > 0), "caught 1\n");
        assert_true(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
    }
    prctl(PR_SET_CHILD_SUBREAPER, 0);
}

RUN_TESTS(T(every_catchable_signal_arrives_once_whether_sent_to_us_or_the_group),
          T(a_flood_of_queued_signals_is_neither_thinned_nor_doubled),
          T(a_command_that_left_our_group_still_gets_the_groups_signals),
          T(a_signal_to_the_group_while_we_are_stopped_is_not_repeated_later),
          T(without_a_witness_signals_are_still_forwarded), T(no_helper_answers_to_our_name),
          T(a_command_can_tell_its_caller_that_it_is_ready), T(the_report_follows_a_fatal_signal),
          T(ctrl_c_ctrl_z_and_fg_work_in_a_shell),
          T(a_command_stopped_and_continued_on_its_own_does_not_stop_us),
          T(a_job_that_is_stopped_and_continued_has_no_gap),
          T(when_the_job_script_dies_we_speak_at_once_and_leave_the_command_alone),
          T(an_ignored_sigterm_still_gets_the_figure_out_but_never_into_a_scripts_value),
          T(a_signal_at_a_random_moment_is_never_lost_or_doubled_and_leaves_no_stray))
