#include "peakmem/advice/request.h"

static const struct policy NO_MARGIN = {0};
static const double ROUNDING_POINTS = 5;

/* The part of the margin that the present limit must still have, to be advised again. */
static const double MARGIN_KEPT = 0.85;

/* A scheduler's figure that is this near the limit is page cache, which fills any limit. */
static const double CACHE_FILLS_WITHIN = 0.03;

/* A shell and each of peakmem's processes map about 4 MiB. */
static const int64_t WRAPPER_VIRTUAL_BYTES = 32 * MIB;

enum { SHORTEST_TIME_MINUTES = 5 };

/* A thread or two that help the workers along are not worth a CPU. */
static const double SPARE_CPU_SHARE = 0.15;

/* No program keeps all of its CPUs busy, so a smaller saving is none. */
static const double WORTH_KEEPING_CPUS = 0.75;

/* Where the measured commands took less of the job's time than this, others did real work. */
static const double MEASURED_SHARE = 0.75;

enum {
    UNFINISHED =
        USAGE_FAILED | USAGE_CANCELLED | USAGE_CUT_SHORT | USAGE_OUT_OF_MEMORY | USAGE_OUT_OF_TIME
};

static double with_percent(int64_t bytes, double percent)
{
    return (double)bytes * (100 + percent) / 100;
}

double margin_factor(const struct policy *policy)
{
    return with_percent(1, policy->margin_percent);
}

static int64_t whole_mebibytes(int64_t bytes)
{
    return divide_up(bytes, MIB) * MIB;
}

int64_t request_size(int64_t need_bytes, const struct policy *policy)
{
    static const int64_t STEPS[] = {100 * GIB, 10 * GIB, GIB, 100 * MIB, 10 * MIB, MIB};
    int64_t lowest_bytes = round_up(with_percent(need_bytes, policy->margin_percent));
    double highest_bytes = with_percent(need_bytes, policy->margin_percent + ROUNDING_POINTS);
    int64_t request_bytes = 0;
    for (size_t i = 0; i < COUNT_OF(STEPS); i++) {
        request_bytes = divide_up(lowest_bytes, STEPS[i]) * STEPS[i];
        if ((double)request_bytes <= highest_bytes)
            break;
    }
    return max_i64(request_bytes, SMALLEST_REQUEST_BYTES);
}

int64_t request_time_s(double elapsed_s, const struct policy *policy)
{
    int64_t minutes = round_up(elapsed_s * (100 + policy->margin_percent) / 6000);
    /* Nobody writes 1:59:00. */
    minutes += minutes > 60 && minutes % 60 > 55 ? 60 - minutes % 60 : 0;
    return 60 * max_i64(minutes, SHORTEST_TIME_MINUTES);
}

int64_t request_cpus(double busy_cpus)
{
    return round_up(clamp_f64(busy_cpus - SPARE_CPU_SHARE, 1, INT32_MAX));
}

static bool is_cache_at_limit(const struct usage *usage)
{
    double share = ratio(usage->need_bytes, usage->limit_bytes);
    return usage->flags & USAGE_MAY_BE_CACHE && share > 1 - CACHE_FILLS_WITHIN &&
           share < 1 + CACHE_FILLS_WITHIN;
}

/* A limit is not raised over the little by which one run differs from the next. */
static bool is_enough(int64_t limit_bytes, int64_t need_bytes, const struct policy *policy)
{
    return (double)limit_bytes >= with_percent(need_bytes, policy->margin_percent * MARGIN_KEPT);
}

/* Mapped files fill whatever room there is, so counting them beyond the present limit would make
 * each request larger than the last. */
static int64_t measured_bytes(const struct usage *usage, const struct policy *policy)
{
    int64_t bytes = request_size(usage->need_bytes, policy);
    int64_t limit_bytes = usage->limit_bytes / MIB * MIB;
    if (!usage->limit_bytes || bytes <= limit_bytes)
        return bytes;
    bool suffices =
        is_cache_at_limit(usage) || is_enough(limit_bytes, usage->nonfile_bytes, policy);
    return suffices ? max_i64(limit_bytes, SMALLEST_REQUEST_BYTES)
                    : request_size(usage->nonfile_bytes, policy);
}

static enum basis basis_of(const struct usage *usage, int64_t bytes)
{
    if (usage->flags & USAGE_OUT_OF_MEMORY)
        return BASIS_GUESS;
    bool may_not_shrink = usage->flags & (USAGE_GROWING | USAGE_END_UNKNOWN);
    if (usage->flags & (UNFINISHED | USAGE_PARTIAL) || usage_misses_work(usage) ||
        (may_not_shrink && bytes < usage->limit_bytes))
        return BASIS_LOWER_BOUND;
    if (usage->flags & USAGE_PREDICTED)
        return BASIS_PREDICTED;
    return usage->flags & USAGE_HAS_RANGE ? BASIS_CEILING : BASIS_MEASURED;
}

/* Schedulers keep a little of each node for the system. */
static int64_t most_of_node(const struct usage *usage)
{
    int64_t step_bytes = usage->node_bytes >= 32 * GIB ? GIB : 100 * MIB;
    return scale(usage->node_bytes, 0.95) / step_bytes * step_bytes;
}

/* A guess stops at what the node can give, unless that is what was too little. */
static int64_t bytes_on(enum basis basis, const struct usage *usage, int64_t measured)
{
    if (basis == BASIS_LOWER_BOUND)
        return max_i64(measured, whole_mebibytes(usage->limit_bytes));
    if (basis != BASIS_GUESS)
        return measured;
    int64_t doubled_bytes =
        max_i64(measured, usage->killed_at_bytes ? 2 * whole_mebibytes(usage->killed_at_bytes)
                                                 : request_size(2 * usage->need_bytes, &NO_MARGIN));
    bool has_room = most_of_node(usage) > max_i64(usage->killed_at_bytes, usage->nonfile_bytes);
    return has_room ? min_i64(doubled_bytes, most_of_node(usage)) : doubled_bytes;
}

/* A job that was killed before its first sample has no figure, but it had a limit. */
static bool deserves_line(const struct usage *usage, int64_t bytes)
{
    bool has_success = usage->flags & USAGE_SUCCEEDED;
    bool only_failed = (usage->flags & UNFINISHED) == USAGE_FAILED && !has_success;
    return (usage->need_bytes || usage->killed_at_bytes) && !only_failed &&
           (has_success || !usage_misses_work(usage)) && usage->unmeasured_bytes <= bytes &&
           !(usage->flags & (USAGE_LEFT_GROWING | USAGE_RUNNING_LIMIT_UNKNOWN));
}

/* A figure that is only incomplete still comes from a run that took its full time. */
static int64_t time_for(const struct usage *usage, const struct policy *policy)
{
    double elapsed_s = (double)usage->elapsed_ms / 1000;
    if (usage->flags & USAGE_OUT_OF_TIME) {
        /* A scheduler takes up to a minute to notice, which is no reason for an odd figure. */
        double had_s = usage->time_limit_s ? (double)usage->time_limit_s : elapsed_s;
        return had_s > 0 ? request_time_s(2 * had_s, &NO_MARGIN) : UNKNOWN;
    }
    int64_t time_s = request_time_s(elapsed_s, policy);
    /* Its other commands took their full time, and the one that failed may take the rest. */
    if ((usage->flags & (UNFINISHED | USAGE_UNTIMED | USAGE_SUCCEEDED)) ==
        (USAGE_FAILED | USAGE_SUCCEEDED))
        return max_i64(time_s, divide_up(usage->time_limit_s, 60) * 60);
    /* A job has a time limit even where we do not know it. */
    bool may_be_less =
        usage->time_limit_s ? time_s < usage->time_limit_s : usage->flags & USAGE_WHOLE_JOB;
    bool may_have_crashed = usage->flags & USAGE_END_UNKNOWN && may_be_less;
    return usage->flags & (UNFINISHED | USAGE_UNTIMED) || may_have_crashed ? UNKNOWN : time_s;
}

/* CPUs are asked for per task, and only what was measured from start to end shows how many. */
static float busy_cpus_of(const struct usage *usage)
{
    int64_t doubts =
        UNFINISHED | USAGE_END_UNKNOWN | USAGE_PARTIAL | USAGE_UNTIMED | USAGE_SEVERAL_TASKS;
    bool misses_steps =
        usage->flags & (USAGE_LAUNCHED | USAGE_SENT_AWAY) && !(usage->flags & USAGE_STEPS_MEASURED);
    if (usage->flags & doubts || misses_steps || !usage->busiest_millicpus ||
        (double)usage->elapsed_ms < 1000 * SHORTEST_TELLING_RUN_S ||
        ratio(usage->measured_ms, usage->elapsed_ms) < MEASURED_SHARE)
        return UNKNOWN;
    return (float)usage->busiest_millicpus / 1000;
}

/* A guess or the present limit is above what was measured, and each process gets its part. */
static int64_t process_bytes_of(const struct advice *advice)
{
    const struct usage *usage = &advice->usage;
    if (!usage->process_bytes)
        return advice->request.bytes;
    double share = min_f64(ratio(usage->process_bytes, usage->need_bytes), 1);
    return max_i64(request_size(usage->process_bytes, advice->policy),
                   advice_is_measured(advice) ? 0 : scale(advice->request.bytes, share));
}

/* The job's shell and peakmem count against a limit on virtual size too. */
static int64_t virtual_bytes_of(const struct advice *advice)
{
    int64_t bytes = advice->usage.virtual_bytes;
    if (bytes <= advice->usage.need_bytes)
        return advice->request.bytes;
    bytes *= advice->request.basis == BASIS_GUESS ? 2 : 1;
    return max_i64(max_i64(request_size(bytes, advice->policy), advice->request.bytes),
                   request_size(bytes + WRAPPER_VIRTUAL_BYTES, &NO_MARGIN));
}

/* A share of the memory gets the margin that the whole has. One that is no more than an even share
 * is left to the rounding of the whole. */
static int64_t share_with_margin(const struct advice *advice, int64_t share_bytes,
                                 int64_t share_limit_bytes, int64_t parts)
{
    double margin = advice->policy->margin_percent;
    double factor =
        clamp_f64(ratio(advice->request.bytes, advice->usage.need_bytes),
                  with_percent(1, margin * MARGIN_KEPT), with_percent(1, margin + ROUNDING_POINTS));
    int64_t even_bytes = parts ? advice->request.bytes / parts : 0;
    bool is_uneven = !parts || share_bytes > advice->usage.nonfile_bytes / parts;
    int64_t bytes = is_uneven ? whole_mebibytes(scale(share_bytes, factor)) : 0;
    if (is_enough(share_limit_bytes, share_bytes, advice->policy))
        bytes = min_i64(bytes, whole_mebibytes(share_limit_bytes));
    return max_i64(even_bytes, bytes);
}

static void settle_cpus(struct advice *advice)
{
    int64_t cpus =
        advice->request.busy_cpus < 0 ? UNKNOWN : request_cpus(advice->request.busy_cpus);
    advice->cpus = cpus <= scale(advice->usage.cpus, WORTH_KEEPING_CPUS) ? cpus : UNKNOWN;
}

struct advice advice_for(const struct usage *usage, const struct policy *policy)
{
    int64_t measured = measured_bytes(usage, policy);
    enum basis basis = basis_of(usage, measured);
    int64_t bytes = bytes_on(basis, usage, measured);
    struct advice advice = {*usage,
                            {UNKNOWN, .time_s = time_for(usage, policy), .busy_cpus = UNKNOWN,
                             .basis = usage->need_bytes ? basis : BASIS_NONE},
                            UNKNOWN,
                            policy};
    struct request *request = &advice.request;
    if (!deserves_line(usage, bytes))
        return advice;
    request->bytes = bytes;
    request->basis = basis;
    request->job_bytes = min_i64(bytes, QUANTITY_MAX / max_i64(usage->nodes, 1)) * usage->nodes;
    request->process_bytes = process_bytes_of(&advice);
    request->virtual_bytes = virtual_bytes_of(&advice);
    request->per_cpu_bytes = share_with_margin(
        &advice, usage->per_cpu_bytes, usage->limit_bytes / max_i64(usage->cpus, 1), usage->cpus);
    request->per_gpu_bytes =
        share_with_margin(&advice, usage->per_gpu_bytes, usage->limit_per_gpu_bytes, 0);
    request->busy_cpus = busy_cpus_of(usage);
    settle_cpus(&advice);
    return advice;
}

void advice_cover(struct advice *advice, const struct request *other)
{
    struct request *request = &advice->request;
    request->bytes = max_i64(request->bytes, other->bytes);
    request->job_bytes = max_i64(request->job_bytes, other->job_bytes);
    request->process_bytes = max_i64(request->process_bytes, other->process_bytes);
    request->virtual_bytes = max_i64(request->virtual_bytes, other->virtual_bytes);
    request->per_cpu_bytes = max_i64(request->per_cpu_bytes, other->per_cpu_bytes);
    request->per_gpu_bytes = max_i64(request->per_gpu_bytes, other->per_gpu_bytes);
    bool is_timed = known(request->time_s) && known(other->time_s);
    request->time_s = is_timed ? max_i64(request->time_s, other->time_s) : UNKNOWN;
    if (request->busy_cpus >= 0 && (other->busy_cpus < 0 || other->busy_cpus > request->busy_cpus))
        request->busy_cpus = other->busy_cpus;
    if (advice_is_measured(advice) && other->basis >= BASIS_LOWER_BOUND)
        request->basis = BASIS_LOWER_BOUND;
    settle_cpus(advice);
}

bool advice_is_measured(const struct advice *advice)
{
    return advice->request.basis == BASIS_MEASURED || advice->request.basis == BASIS_CEILING;
}

/* Rounds up, unless only rounding down keeps the request within the margin's range. */
static int64_t in_units(int64_t bytes, int64_t unit_bytes, int64_t need_bytes, double margin)
{
    int64_t units = divide_up(bytes, unit_bytes);
    double highest_bytes = with_percent(need_bytes, margin + ROUNDING_POINTS);
    bool overshoots =
        (double)bytes <= highest_bytes && (double)(units * unit_bytes) > highest_bytes;
    bool less_suffices = (double)((units - 1) * unit_bytes) >= with_percent(need_bytes, margin);
    return max_i64(units - (overshoots && less_suffices), 1);
}

int64_t request_units(const struct advice *advice, enum scope scope, int64_t parts,
                      int64_t unit_bytes)
{
    const struct request *request = &advice->request;
    int64_t bytes = request->bytes;
    int64_t need_bytes = advice->usage.need_bytes;
    if (scope == WHOLE_JOB || scope == PER_PROCESS)
        return divide_up(scope == WHOLE_JOB ? request->job_bytes : request->process_bytes,
                         unit_bytes);
    if (scope == VIRTUAL_PER_CPU) {
        bytes = request->virtual_bytes;
        need_bytes = max_i64(need_bytes, advice->usage.virtual_bytes);
    }
    /* Rounding down must not take back what was added for some other reason than the margin. */
    bool is_plain = advice_is_measured(advice) && bytes <= request_size(need_bytes, advice->policy);
    int64_t least_bytes = scope == PER_NODE  ? 0
                          : scope == PER_GPU ? request->per_gpu_bytes
                                             : request->per_cpu_bytes;
    return max_i64(least_bytes / unit_bytes,
                   in_units(bytes, unit_bytes * parts, is_plain ? need_bytes : 0,
                            advice->policy->margin_percent));
}

static struct phrase margin_over(const char *what, int64_t request_bytes, int64_t base_bytes)
{
    return phrase_of("%s + %.0f%%", what, 100 * ratio(request_bytes - base_bytes, base_bytes));
}

static struct phrase margin_reason(const struct usage *usage, int64_t bytes)
{
    int64_t above_bytes = usage->need_bytes - usage->peak_bytes;
    if (usage->flags & USAGE_HAS_RANGE && !(usage->flags & USAGE_WHOLE_JOB))
        return margin_over("top of the range", bytes, usage->need_bytes);
    if (usage->flags & USAGE_WHOLE_JOB || above_bytes >= max_i64(usage->peak_bytes / 20, 16 * MIB))
        return margin_over("whole job", bytes, usage->need_bytes);
    return margin_over("peak", bytes, usage->peak_bytes);
}

struct phrase advice_reason(const struct advice *advice, bool of_virtual_size)
{
    const struct usage *usage = &advice->usage;
    double margin = advice->policy->margin_percent;
    int64_t need_bytes = of_virtual_size ? usage->virtual_bytes : usage->need_bytes;
    int64_t bytes = of_virtual_size ? advice->request.virtual_bytes : advice->request.bytes;
    if (advice->request.basis == BASIS_GUESS && bytes == most_of_node(usage))
        return phrase_of("a guess: all that the node can give");
    if (advice->request.basis == BASIS_GUESS)
        return phrase_of("a guess: twice the %s",
                         usage->killed_at_bytes && !of_virtual_size ? "limit" : "peak");
    if (advice->request.basis == BASIS_LOWER_BOUND)
        return phrase_of("%s", bytes > measured_bytes(usage, advice->policy) && !of_virtual_size
                                   ? "as now, since it may need more"
                                   : "at least; it may need more");
    if (bytes == SMALLEST_REQUEST_BYTES &&
        (double)bytes > with_percent(need_bytes, margin + ROUNDING_POINTS))
        return phrase_of("the smallest safe request");
    if (of_virtual_size)
        return margin_over("virtual size", bytes, need_bytes);
    if (advice->request.basis == BASIS_PREDICTED)
        return phrase_of("predicted: covers the range");
    if (is_cache_at_limit(usage) && bytes <= usage->limit_bytes)
        return phrase_of("as now, which was enough");
    if ((double)bytes < with_percent(need_bytes, margin * MARGIN_KEPT - 2))
        return bytes > usage->limit_bytes
                   ? margin_over("without mapped files,", bytes, usage->nonfile_bytes)
                   : phrase_of("as now: mapped files can make do with it");
    bool is_thin = bytes < request_size(need_bytes, advice->policy);
    return phrase_of("%s%s", margin_reason(usage, bytes).text,
                     is_thin ? ": as now, which is enough" : "");
}
