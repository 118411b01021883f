#include "peakmem/wrapper/front.h"
#include "peakmem/watch/ancestors.h"
#include "peakmem/watch/descriptors.h"
#include "peakmem/watch/helper.h"
#include "peakmem/watch/job_share.h"
#include "peakmem/watch/kill_above.h"
#include "peakmem/wrapper/report.h"
#include <sys/prctl.h>
#include <sys/wait.h>

/* A command that ends sooner is measured by its rusage alone, at no cost. */
static const double OBSERVE_AFTER_S = 0.01;
static const double CGROUP_AFTER_S = 0.002;

/* For a command that ends before even that, we look for another peakmem only around its script. */
enum { NEAR_GENERATIONS = 2 };

static const double REHEARSE_AFTER_S = 0.5;

/* Open MPI allows one second between SIGTERM and SIGKILL. */
static const double LAST_WORDS_AFTER_S = 0.4;

/* A program that tidies up before it stops does so within this long. */
static const double STOP_FOLLOWS_WITHIN_S = 2;

/* The wait between looks at how memory grows is this share of the time so far. */
static const double GROWTH_LOOK_SHARE = 0.1;

static const double NEVER_S = 1e12;

struct front {
    struct run run;
    struct findings findings;
    struct relay relay;
    pid_t parent;
    double cgroup_at_s;
    double observe_at_s;
    double rehearse_at_s;
    double last_words_at_s;
    double growth_at_s;
    bool has_spoken;
    bool has_warned;
    bool command_is_stopped;
    int stop_signal;
    double stop_signal_at_s;
};

static void note_command(struct front *front, int status, const struct rusage *usage)
{
    front->command_is_stopped = WIFSTOPPED(status);
    if (!WIFEXITED(status) && !WIFSIGNALED(status))
        return;
    front->findings.outcome = (struct outcome){
        .state = WIFSIGNALED(status) ? STATE_SIGNALLED : STATE_EXITED,
        .was_reaped = true,
        .never_ran = front->run.shared->launch.exec_errno != 0,
        .wait_status = status,
        .usage = *usage,
        .elapsed_s = run_elapsed_s(&front->run),
    };
}

static void note_other_child(struct run *run, pid_t pid, int status, const struct rusage *usage)
{
    bool has_ended = WIFEXITED(status) || WIFSIGNALED(status);
    int64_t faults = has_ended ? usage->ru_minflt + usage->ru_majflt : 0;
    if (helper_changed(run, pid, status)) {
        run->shared->front.helper_faults += faults;
    } else if (!known(run->lineage.launch_ticks)) {
        run->orphan_largest_bytes = max_i64(run->orphan_largest_bytes, usage->ru_maxrss * KIB);
        run->orphan_faults += faults;
    }
}

/* SIGCHLDs merge, so this takes every status that there is. */
static void reap(struct front *front)
{
    struct run *run = &front->run;
    struct rusage usage;
    int status = 0;
    for (pid_t pid; (pid = wait4(-1, &status, WNOHANG | WUNTRACED | WCONTINUED, &usage)) > 0;) {
        if (pid == run->lineage.root && !front->findings.outcome.was_reaped)
            note_command(front, status, &usage);
        else
            note_other_child(run, pid, status, &usage);
    }
}

/* Our own children's and our parent's news comes as SIGCHLD, and our own failed writes as SIGPIPE
 * or SIGXFSZ. None of that is for the command. */
static bool is_for_command(const struct front *front, const siginfo_t *info)
{
    const struct run *run = &front->run;
    if (info->si_signo != SIGCHLD)
        return info->si_code > 0 || info->si_pid != run->front;
    return info->si_code <= 0 && info->si_pid != run->shared->helpers[HELPER_OBSERVER] &&
           info->si_pid != run->shared->helpers[HELPER_WITNESS] && getppid() == front->parent;
}

static bool is_in_batch_job(const struct run *run)
{
    return run->measures && (run->context.scheduler || known(run->context.rank));
}

static void take_signal(struct front *front, const siginfo_t *info)
{
    double at_s = run_elapsed_s(&front->run);
    int number = info->si_signo;
    if (!is_for_command(front, info))
        return;
    relay_hold(&front->relay, info);
    if (is_stop_signal(number)) {
        front->stop_signal = number;
        front->stop_signal_at_s = at_s;
    } else if (number == SIGCONT) {
        front->stop_signal = 0;
        run_note_continued(&front->run);
    } else if (number == SIGTERM && is_in_batch_job(&front->run)) {
        front->run.shared->front.was_told_to_stop = true;
        /* A step's output goes through srun, which is killed along with the job script. */
        bool is_from_slurm =
            info->si_pid == front->parent && info->si_uid == 0 && getenv("SLURM_STEP_ID");
        front->last_words_at_s =
            min_f64(front->last_words_at_s, at_s + (is_from_slurm ? 0 : LAST_WORDS_AFTER_S));
    }
}

/* The shell watches us, so Ctrl-Z must stop us once it has stopped the command. We never stop
 * unasked: whoever stopped the command alone would not think to continue us. */
static void stop_with_command(struct front *front)
{
    int number = front->stop_signal;
    if (!number || !front->command_is_stopped || front->relay.count > 0)
        return;
    front->stop_signal = 0;
    sigset_t pending;
    sigpending(&pending);
    if (sigismember(&pending, SIGCONT) ||
        run_elapsed_s(&front->run) - front->stop_signal_at_s > STOP_FOLLOWS_WITHIN_S)
        return;
    /* Raising it discards a SIGCONT that came just now, so look at the command once more. */
    kill(front->run.front, number);
    reap(front);
    if (!front->command_is_stopped) {
        signals_wait_for(number, 0);
        return;
    }
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    signals_allow(number);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
}

/* Slurm tells only the job script of a time limit or scancel, and kills the rest a moment later. */
static void speak_if_due(struct front *front)
{
    struct run *run = &front->run;
    bool is_orphaned = getppid() != front->parent || run->shared->observer.script_has_ended;
    if (!front->has_spoken && ((is_orphaned && run->measures && run->context.scheduler) ||
                               run_elapsed_s(run) >= front->last_words_at_s)) {
        front->has_spoken = true;
        run->shared->front.was_told_to_stop = true;
        deliver_last_words(run);
    }
    if (!front->has_warned && run->shared->observer.is_near_limit) {
        front->has_warned = true;
        deliver_near_limit_warning(run);
    }
    if (run_elapsed_s(run) >= front->growth_at_s)
        front->growth_at_s = front->has_spoken || deliver_growth_warning(run)
                                 ? NEVER_S
                                 : run_elapsed_s(run) * (1 + GROWTH_LOOK_SHARE);
}

static void wait_for_event(struct front *front)
{
    double next_s = min_f64(min_f64(front->cgroup_at_s, front->observe_at_s),
                            front->has_spoken ? NEVER_S : front->last_words_at_s);
    next_s = min_f64(next_s, min_f64(front->rehearse_at_s, front->growth_at_s));
    double timeout_s = next_s == NEVER_S ? -1 : max_f64(next_s - run_elapsed_s(&front->run), 0);
    double relay_s = relay_timeout_s(&front->relay, front->run.shared);
    if (relay_s >= 0 && (timeout_s < 0 || relay_s < timeout_s))
        timeout_s = relay_s;
    siginfo_t info;
    if (front->relay.count == RELAY_QUEUE)
        signals_wait_for(SIGCHLD, timeout_s);
    else if (signals_wait(&info, timeout_s))
        take_signal(front, &info);
}

static void start_what_is_due(struct front *front)
{
    double at_s = run_elapsed_s(&front->run);
    if (at_s >= front->cgroup_at_s) {
        front->cgroup_at_s = NEVER_S;
        setup_cgroup(&front->run);
        job_share_find_outer_by_name(&front->run, GENERATIONS_MAX);
    }
    if (at_s >= front->observe_at_s) {
        front->observe_at_s = NEVER_S;
        descriptors_release_pipes();
        shared_state_wake(front->run.shared, HELPER_WITNESS);
        helpers_start_measuring(&front->run);
    }
    if (at_s >= front->rehearse_at_s) {
        front->rehearse_at_s = NEVER_S;
        deliver_rehearse(&front->run);
    }
}

static void supervise(struct front *front)
{
    for (;;) {
        wait_for_event(front);
        reap(front);
        /* Nothing is forwarded after this: the pid may be someone else's. */
        if (front->findings.outcome.was_reaped)
            return;
        start_what_is_due(front);
        speak_if_due(front);
        relay_decide(&front->relay, &front->run);
        stop_with_command(front);
        if (front->findings.outcome.was_reaped)
            return;
    }
}

static bool launch(struct front *front, const struct plan *plan)
{
    struct run *run = &front->run;
    bool log_needs_pid = plan->log_path && strstr(plan->log_path, "%p");
    front->parent = getppid();
    setup_run(run, plan, environ);
    if (!setup_outputs(run) || (!log_needs_pid && !setup_log(run)))
        return false;

    struct signal_state inherited = signals_take_over();
    if (plan->output == OUTPUT_MEMUSAGE)
        memusage_announce(&run->context);
    launch_prepare(run, &inherited);
    if (log_needs_pid && !setup_log(run)) {
        launch_cancel(run);
        return false;
    }
    job_slot_join(run);
    input_watcher_start(run);
    if (!setup_cgroup_can_wait(run))
        setup_cgroup(run);
    front->rehearse_at_s = is_in_batch_job(run) ? REHEARSE_AFTER_S : NEVER_S;
    front->growth_at_s = is_in_batch_job(run) ? SHORTEST_TELLING_RUN_S : NEVER_S;
    setup_clock(run);
    launch_open_gate(run);
    if (run->context.scheduler && !inherited.on_parent_death)
        prctl(PR_SET_PDEATHSIG, SIGCHLD);
    front->cgroup_at_s = CGROUP_AFTER_S;
    if (run->context.scheduler)
        setup_limit(run);
    job_share_look_around(run);
    return true;
}

int front_run(const struct plan *plan)
{
    static struct front front;
    front.observe_at_s = OBSERVE_AFTER_S;
    front.last_words_at_s = NEVER_S;
    if (!launch(&front, plan))
        return EXIT_OWN_FAILURE;
    supervise(&front);
    if (front.run.shared->observer.is_killing) {
        helper_await(&front.run, HELPER_OBSERVER, monotonic_s() + KILL_ABOVE_DONE_WITHIN_S);
        reap(&front);
    }

    /* The witness takes a moment to die, so a look made meanwhile costs no time. */
    helper_kill(&front.run, HELPER_WITNESS);
    if (front.cgroup_at_s != NEVER_S)
        job_share_find_outer_by_name(&front.run, NEAR_GENERATIONS);
    deliver_final(&front.run, &front.findings);

    int status = front.findings.outcome.wait_status;
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    if (plan->persona == PERSONA_TIME)
        return 128 + WTERMSIG(status);
    signals_die_of(WTERMSIG(status));
}
