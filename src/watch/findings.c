#include "peakmem/watch/findings.h"
#include "peakmem/advice/growth.h"
#include "peakmem/job/need.h"
#include "peakmem/record/command.h"
#include <sys/wait.h>

void findings_close(struct findings *findings, const struct tick *last)
{
    struct observation *seen = &findings->observation;
    struct row *row = &seen->row;
    if (findings->outcome.never_ran)
        return;
    /* CPU time was last sampled a tick ago: the rest of the row is taken to be like it. */
    double sampled_s = seen->summary.estimate.at_s - row->from_s;
    row->cpu_s = sampled_s > 0 ? row->cpu_s * (last->at_s - row->from_s) / sampled_s : UNKNOWN;
    row->high = *snapshot_higher(&row->high, &seen->summary.estimate.corroborated);
    struct estimate estimate = estimator_finish(&seen->estimator, last);
    summary_update(&seen->summary, &estimate);
    row_observe(row, &estimate);
    *row = row_close(row, &estimate);
}

static void report_usage(const struct outcome *outcome, struct record *record)
{
    const struct rusage *usage = &outcome->usage;
    record->user_s = seconds_of(usage->ru_utime);
    record->system_s = seconds_of(usage->ru_stime);
    record->max_rss_bytes = usage->ru_maxrss * KIB;
    record->major_faults = usage->ru_majflt;
    record->minor_faults = usage->ru_minflt;
    record->voluntary_switches = usage->ru_nvcsw;
    record->involuntary_switches = usage->ru_nivcsw;
    record->swaps = usage->ru_nswap;
    record->blocks_in = usage->ru_inblock;
    record->blocks_out = usage->ru_oublock;
    record->messages_sent = usage->ru_msgsnd;
    record->messages_received = usage->ru_msgrcv;
    record->signals_delivered = usage->ru_nsignals;
}

/* The cgroup may hold strangers. A lone process that was not killed cannot be the victim, unless
 * it had children too brief to see, which a cgroup of our own would make the only explanation. */
static enum killed_for verdict(const struct findings *findings, const struct record *record)
{
    const struct estimate *estimate = &findings->observation.summary.estimate;
    if (findings->outcome.was_killed_above)
        return KILLED_FOR_KILL_ABOVE;
    bool may_be_ours = estimate->is_own_cgroup || estimate->most_processes > 1 ||
                       record_failed(record) ||
                       (!findings->outcome.was_reaped && record->state == STATE_EXITED);
    if (record->oom_kills > 0 && may_be_ours)
        return KILLED_FOR_OOM;
    return findings->outcome.was_timed_out ||
                   met_time_limit(record, findings->outcome.was_told_to_stop)
               ? KILLED_FOR_TIME_LIMIT
               : KILLED_FOR_NOTHING;
}

static void report_trends(const struct observation *seen, struct record *record)
{
    record->growth_bytes_per_s = growth_rate(&seen->summary);
    record->busiest_cpus = busiest_cpus(&seen->busiest);
    /* Processes that nobody saw or reaped in time show only in the total. */
    if (record->busiest_cpus >= 0 && record->user_s >= 0)
        record->busiest_cpus =
            max_f64(record->busiest_cpus, (record->user_s + record->system_s) / record->elapsed_s);
    runtime_watch_report(&seen->runtime, record);
}

struct offer findings_record(const struct findings *findings, const struct record *context,
                             const struct policy *policy, struct record *record)
{
    const struct outcome *outcome = &findings->outcome;
    struct phrase tool;
    record_copy(record, context);
    record->state = outcome->state;
    record->updated = outcome->epoch_s;
    record->elapsed_s = outcome->elapsed_s;
    record->coverage = outcome->coverage;
    record->oom_kills = outcome->oom_kills;
    record->cgroup_peak_bytes = outcome->cgroup_peak_bytes;
    record->left_running = outcome->left_running;
    record->left_growing = outcome->left_growing;
    bool has_status = outcome->was_reaped || outcome->has_status;
    if (has_status && WIFSIGNALED(outcome->wait_status))
        record->signal = WTERMSIG(outcome->wait_status);
    else if (has_status)
        record->exit_code = WEXITSTATUS(outcome->wait_status);
    if (outcome->was_reaped)
        report_usage(outcome, record);
    record->killed_for = verdict(findings, record);
    summary_report(&findings->observation.summary, record);
    parts_report(&findings->parts.parts, &findings->observation.summary.estimate, record);
    gpu_peaks_report(&findings->gpus, record);
    report_trends(&findings->observation, record);
    record->tool = record_keep(record, "%s", record_tool(record, &tool));
    struct offer offer = advise(record, &findings->job, policy);
    /* Last, since it may add a note, and advise starts the notes afresh. */
    input_sum_report(&findings->input, record);
    return offer;
}
