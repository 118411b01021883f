#include "peakmem/watch/run.h"
#include "peakmem/env/slurm_log.h"
#include "peakmem/watch/helper.h"
#include "peakmem/watch/job_share.h"
#include "peakmem/watch/target.h"

/* Later than this, a sample is taken to be missing rather than slow. */
static const double OVERDUE_S = 0.5;
static const double OVERDUE_WHILE_STOPPED_S = 0.02;
static const double GPU_OVERDUE_S = 1;

/* The report waits only briefly for a helper to die; our exit can afford longer. */
static const double STRAGGLER_WAIT_S = 1;

static const enum helper MEASURING[] = {HELPER_WITNESS, HELPER_GPU, HELPER_OBSERVER};

double run_elapsed_s(const struct run *run)
{
    return monotonic_s() - run->started_s;
}

void run_note_continued(struct run *run)
{
    run->shared->front.continued_ms = (int64_t)(run_elapsed_s(run) * 1000);
}

double run_continued_s(const struct run *run)
{
    return (double)run->shared->front.continued_ms / 1000;
}

static enum coverage coverage_of(const struct run *run, const struct summary *summary,
                                 double elapsed_s)
{
    const struct helper_state *observer = &run->helper_states[HELPER_OBSERVER];
    double late_s = elapsed_s - max_f64(summary->next_at_s, run_continued_s(run));
    bool overdue = late_s > (observer->is_stopped ? OVERDUE_WHILE_STOPPED_S : OVERDUE_S);
    if (observer->could_not_start || run->shared->observer.is_blind)
        return COVERAGE_NONE;
    if (observer->has_died || summary->had_gap || (overdue && !run->shared->observer.is_killing))
        return COVERAGE_GAPS;
    return run->missed_start ? COVERAGE_ATTACHED : COVERAGE_WHOLE;
}

void run_begin_observation(const struct run *run, struct observation *observation)
{
    struct estimator estimator;
    struct launch_facts launch = {sysconf(_SC_PAGESIZE), run->plan->watched_pid != 0,
                                  run->launch_stats, run->launch_job_bytes};
    *observation = (struct observation){.summary.estimate = estimator_init(&estimator, &launch)};
    observation->estimator = estimator.state;
}

/* Before 23.02 no variable holds Slurm's time limit, and only its notice in the job's log tells
 * that from a cancellation. */
static bool log_says_timed_out(const struct run *run)
{
    struct slurm_log log;
    if (!run->shared->front.was_told_to_stop || !run->context.job_id)
        return false;
    slurm_log_find(getpid(), &log);
    log.first_byte = run->error_bytes_before;
    return slurm_log_read_end(&log, run->variables).stop == SLURM_TIMED_OUT;
}

static struct phrase unstarted_command(const struct run *run)
{
    struct stat file;
    struct slurm_log log;
    if (!run->measures || record_is_rank(&run->context) || fstat(STDERR_FILENO, &file) != 0 ||
        file.st_size <= run->error_bytes_before)
        return (struct phrase){""};
    slurm_log_find(getpid(), &log);
    log.first_byte = run->error_bytes_before;
    return shell_error_in_log(&log, run->context.command);
}

static void fetch(struct run *run, struct findings *findings)
{
    struct summary *summary = &findings->observation.summary;
    if (!run->is_observed || !FETCH(run->shared->observer.observations, &findings->observation))
        run_begin_observation(run, &findings->observation);
    if (!run->is_observed || !FETCH(run->shared->gpu.peaks, &findings->gpus)) {
        findings->gpus.fault = GPU_FAULT_NONE;
        findings->gpus.highs.count = 0;
    }
    input_watcher_fetch(run, &findings->input);
    findings->outcome.coverage = coverage_of(run, summary, findings->outcome.elapsed_s);
    findings->outcome.was_killed_above = run->shared->observer.is_killing;
    findings->outcome.was_told_to_stop = run->shared->front.was_told_to_stop;
    findings->outcome.was_timed_out |= log_says_timed_out(run);
    target_refresh_command(run);
}

static void read_counters(struct run *run, struct outcome *outcome)
{
    outcome->epoch_s = clock_seconds(CLOCK_REALTIME);
    outcome->oom_kills = outcome->cgroup_peak_bytes = UNKNOWN;
    outcome->left_running = outcome->left_growing = UNKNOWN;
    if (!run->has_baseline)
        return;
    int64_t oom_kills = cgroup_read_oom_kills(&run->cgroup);
    if (known(oom_kills) && known(run->oom_kills_before))
        outcome->oom_kills = excess(oom_kills, run->oom_kills_before);
    outcome->cgroup_peak_bytes = cgroup_read_peak(&run->cgroup);
}

void run_gather(struct run *run, struct findings *findings)
{
    findings->outcome = (struct outcome){.state = STATE_RUNNING, .elapsed_s = run_elapsed_s(run)};
    read_counters(run, &findings->outcome);
    fetch(run, findings);
    part_watch_fetch(run, &findings->parts, false);
    job_share_read(run, findings);
}

static enum gpu_fault gpu_fault_of(const struct run *run, double elapsed_s)
{
    int64_t asked_at_ms = run->shared->gpu.asked_at_ms;
    bool is_overdue = elapsed_s - (double)asked_at_ms / 1000 > GPU_OVERDUE_S;
    if (run->helper_states[HELPER_GPU].has_died)
        return asked_at_ms ? GPU_FAULT_CRASHED : GPU_FAULT_UNAVAILABLE;
    bool stalled = asked_at_ms && (run->shared->gpu.is_starting || is_overdue);
    return stalled ? GPU_FAULT_STALLED : GPU_FAULT_NONE;
}

static void await_measuring(struct run *run, double patience_s)
{
    double deadline_s = monotonic_s() + patience_s;
    for (size_t i = 0; i < COUNT_OF(MEASURING); i++)
        helper_await(run, MEASURING[i], deadline_s);
}

void run_conclude(struct run *run, struct findings *findings)
{
    struct outcome *outcome = &findings->outcome;
    enum gpu_fault gpu_fault = gpu_fault_of(run, outcome->elapsed_s);
    part_watch_fetch(run, &findings->parts, true);
    for (size_t i = 0; i < COUNT_OF(MEASURING); i++)
        helper_kill(run, MEASURING[i]);
    read_counters(run, outcome);
    await_measuring(run, HELPER_DEATH_WAIT_S);
    input_watcher_finish(run);

    fetch(run, findings);
    findings->parts.parts.unstarted = unstarted_command(run);
    if (gpu_fault != GPU_FAULT_NONE)
        findings->gpus.fault = gpu_fault;
    struct tick last = last_tick_read(run, &findings->observation, outcome);
    findings_close(findings, &last);
    /* Twice, so that of commands that end together the last to write has seen all the others. */
    job_share_publish(run, &findings->observation);
    job_share_publish(run, &findings->observation);
    if (outcome->was_told_to_stop)
        job_share_await_covered(run);
    job_share_read(run, findings);
}

void run_reap_stragglers(struct run *run)
{
    await_measuring(run, STRAGGLER_WAIT_S);
}
