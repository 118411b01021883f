#include "peakmem/job/usage.h"
#include "peakmem/job/need.h"

/* With the margin this makes the smallest safe request, which each step needs for itself. */
static const int64_t SMALLEST_STEP_BYTES = 85 * MIB;

static int64_t ending_of(const struct record *record)
{
    if (ran_out_of_memory(record) || record->killed_for == KILLED_FOR_KILL_ABOVE)
        return USAGE_OUT_OF_MEMORY;
    if (record->killed_for == KILLED_FOR_TIME_LIMIT)
        return USAGE_OUT_OF_TIME;
    if (failed_far_from_limit(record))
        return USAGE_FAILED;
    if (record_failed(record) || record->state != STATE_EXITED)
        return USAGE_CUT_SHORT;
    /* Other tools leave out the status of runs that finished. */
    bool is_unknown = !known(record->exit_code) && record_is_own(record);
    /* A script that lost a step and held next to nothing has done none of its work. */
    bool is_idle = record->failed_part && record->peak_bytes < SMALLEST_STEP_BYTES;
    return (record->outside_via || is_idle ? 0 : USAGE_SUCCEEDED) |
           (record->failed_part ? USAGE_FAILED : 0) | (is_unknown ? USAGE_END_UNKNOWN : 0);
}

static int64_t flag_if(bool holds, int64_t flag)
{
    return holds ? flag : 0;
}

static int64_t doubts_of(const struct record *record)
{
    const char *via = record->outside_via;
    bool is_sent = via && is_listed(via, "sbatch qsub bsub condor_submit ssh docker kubectl");
    /* A step does not know how many tasks its job has. */
    bool is_one_task = record->job_tasks == 1 || (!known(record->job_tasks) && !record->step_id);
    return flag_if(record->coverage > COVERAGE_WHOLE || record->unread_processes > 0,
                   USAGE_PARTIAL) |
           flag_if(record->growth_bytes_per_s > 0 && limit_was_asked_for(record), USAGE_GROWING) |
           flag_if(record->elapsed_s < 0 || record->coverage == COVERAGE_ATTACHED ||
                       was_swapping(record),
                   USAGE_UNTIMED) |
           flag_if(has_wide_ceiling(record), USAGE_HAS_RANGE) |
           flag_if(!is_one_task || record->nodes > 1 || record->ranks > 1 || record->partly_via,
                   USAGE_SEVERAL_TASKS) |
           flag_if(record->left_growing == 1, USAGE_LEFT_GROWING) |
           flag_if(via, is_sent ? USAGE_SENT_AWAY : USAGE_LAUNCHED);
}

static int64_t thousandths(double amount)
{
    return amount < 0 ? 0 : max_i64(scale(1000, min_f64(amount, 1e12)), 1);
}

struct usage usage_of(const struct record *record)
{
    bool has_figure = known(record->peak_bytes);
    struct usage usage = {
        .flags = ending_of(record) | doubts_of(record),
        .peak_bytes = or_zero(record->peak_bytes),
        .need_bytes = has_figure ? max_i64(need_of(record), 1) : 0,
        .nonfile_bytes = has_figure ? or_zero(nonfile_need_of(record)) : 0,
        .process_bytes = or_zero(record->largest_process_bytes),
        .virtual_bytes = or_zero(record->virtual_bytes),
        .per_cpu_bytes = or_zero(record->step_per_cpu_bytes),
        .elapsed_ms = thousandths(record->elapsed_s),
        .measured_ms = thousandths(record->elapsed_s),
        .busiest_millicpus = thousandths(record->busiest_cpus),
        .limit_bytes = or_zero(record->limit_bytes),
        .node_bytes = or_zero(record->node_bytes),
        .time_limit_s = or_zero(record->time_limit_s),
        .cpus = or_zero(record->cpus),
        .nodes = 1,
    };
    if (usage.flags & USAGE_OUT_OF_MEMORY)
        usage.killed_at_bytes = record->killed_for == KILLED_FOR_KILL_ABOVE
                                    ? or_zero(record->kill_above_bytes)
                                    : usage.limit_bytes;
    return usage;
}

void usage_share_step(struct usage *usage, const struct record *record)
{
    if (!has_own_limit(record))
        return;
    int64_t bytes = max_i64(usage->nonfile_bytes, SMALLEST_STEP_BYTES);
    usage->per_cpu_bytes =
        record->cpus > 0 && record->cpus < record->job_cpus ? bytes / record->cpus : 0;
    usage->per_gpu_bytes = record->limit_gpus > 0 ? bytes / record->limit_gpus : 0;
    usage->limit_per_gpu_bytes =
        record->limit_gpus > 0 ? record->limit_bytes / record->limit_gpus : 0;
}

struct usage usage_in_job(const struct record *record)
{
    struct usage usage = usage_of(record);
    usage_share_step(&usage, record);
    if (has_own_limit(record)) {
        usage.need_bytes += or_zero(record->other_bytes);
        usage.nonfile_bytes += or_zero(record->other_bytes);
        usage.limit_bytes = record->job_limit_bytes;
        if (usage.killed_at_bytes == record->limit_bytes)
            usage.killed_at_bytes = record->job_limit_bytes;
    }
    usage.cpus = max_i64(usage.cpus, record->job_cpus);
    usage.nodes = max_i64(record->nodes, 1);
    if (record->job_start >= 0 && record->start > record->job_start && record->elapsed_s >= 0)
        usage.elapsed_ms = thousandths(record->start - record->job_start + record->elapsed_s);

    if (usage.flags & USAGE_FAILED && died_of(record, SIGTERM))
        usage.flags ^= USAGE_FAILED | USAGE_CANCELLED;
    bool is_in_cgroup = compare_strings(record->outside_via, "srun") == 0 && record->nodes <= 1 &&
                        known(record->other_bytes);
    bool is_step = (record->step_id || known(record->rank)) && !record->outside_via;
    usage.flags |= USAGE_WHOLE_JOB | flag_if(is_in_cgroup, USAGE_STEPS_IN_CGROUP) |
                   flag_if(is_step, USAGE_STEPS_MEASURED);
    return usage;
}

/* The script around a command that failed may well go on, and succeed. The command may also have
 * outlived it. */
struct usage usage_of_nested(const struct record *record)
{
    struct usage own = usage_in_job(record);
    return (struct usage){
        .flags = own.flags & (USAGE_FAILED | USAGE_OUT_OF_MEMORY),
        .need_bytes = own.peak_bytes,
        .nonfile_bytes = min_i64(own.nonfile_bytes, own.peak_bytes),
        .killed_at_bytes = own.killed_at_bytes,
    };
}

/* A part may come from a damaged file, so no figure of it is trusted to be in range. */
void usage_add(struct usage *total, const struct usage *part)
{
    enum { COUNT = sizeof *total / sizeof(int64_t) };
    int64_t highs[COUNT];
    int64_t figures[COUNT];
    memcpy(highs, total, sizeof highs);
    memcpy(figures, part, sizeof figures);
    highs[0] |= part->flags;
    for (size_t i = 1; i < COUNT; i++)
        highs[i] = max_i64(highs[i], min_i64(figures[i], QUANTITY_MAX));
    memcpy(total, highs, sizeof highs);
}

void usage_report_job(const struct usage *job, struct record *record)
{
    record->job_need_bytes = positive_or_unknown(job->need_bytes);
    record->job_nonfile_bytes = positive_or_unknown(job->nonfile_bytes);
    record->job_virtual_bytes = positive_or_unknown(job->virtual_bytes);
    record->job_unmeasured_bytes = positive_or_unknown(job->unmeasured_bytes);
    record->job_measured_s = (double)job->measured_ms / 1000;
    record->job_busiest_cpus =
        job->busiest_millicpus ? (double)job->busiest_millicpus / 1000 : UNKNOWN;
}

struct usage usage_reported_for_job(const struct record *record)
{
    int64_t files_bytes = excess(need_of(record), nonfile_need_of(record));
    int64_t nonfile_bytes = known(record->job_nonfile_bytes)
                                ? record->job_nonfile_bytes
                                : excess(record->job_need_bytes, files_bytes);
    return (struct usage){
        .need_bytes = or_zero(record->job_need_bytes),
        .nonfile_bytes = nonfile_bytes,
        .virtual_bytes = or_zero(record->job_virtual_bytes),
        .per_cpu_bytes =
            record->nodes > 1 && record->job_cpus > 0 ? nonfile_bytes / record->job_cpus : 0,
        .unmeasured_bytes = or_zero(record->job_unmeasured_bytes),
        .measured_ms = thousandths(record->job_measured_s),
        .busiest_millicpus = thousandths(record->job_busiest_cpus),
    };
}

bool usage_misses_work(const struct usage *usage)
{
    bool is_caught = usage->flags & (USAGE_STEPS_MEASURED | USAGE_STEPS_IN_CGROUP);
    return usage->flags & USAGE_SENT_AWAY || (usage->flags & USAGE_LAUNCHED && !is_caught);
}

bool usage_failed_unrelated(const struct usage *usage)
{
    return usage->flags & (USAGE_FAILED | USAGE_CANCELLED) &&
           !(usage->flags & (USAGE_CUT_SHORT | USAGE_OUT_OF_MEMORY | USAGE_OUT_OF_TIME));
}

struct usage usage_scaled(const struct usage *usage, int64_t need_bytes)
{
    double factor = ratio(need_bytes, usage->need_bytes);
    return (struct usage){
        .flags = USAGE_SUCCEEDED,
        .peak_bytes = need_bytes,
        .need_bytes = max_i64(need_bytes, 1),
        .nonfile_bytes = need_bytes,
        .process_bytes = scale(min_i64(usage->process_bytes, usage->need_bytes), factor),
        /* Address space that is only reserved does not change with the need. */
        .virtual_bytes =
            usage->virtual_bytes ? need_bytes + excess(usage->virtual_bytes, usage->need_bytes) : 0,
        .per_cpu_bytes = scale(usage->per_cpu_bytes, factor),
        .per_gpu_bytes = scale(usage->per_gpu_bytes, factor),
        .cpus = usage->cpus,
        .nodes = usage->nodes,
    };
}

struct usage usage_as_finished(struct usage usage)
{
    usage.flags &= ~(USAGE_ENDINGS | USAGE_PARTIAL | USAGE_GROWING);
    usage.flags |= usage_misses_work(&usage) ? 0 : USAGE_SUCCEEDED;
    usage.killed_at_bytes = 0;
    return usage;
}
