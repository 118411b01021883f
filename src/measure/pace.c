#include "peakmem/measure/pace.h"
#include "peakmem/measure/tick.h"

static const double FASTEST_S = 0.002;
static const double AFTER_BIRTH_S = 0.008;
static const double QUIET_S = 0.05;
static const double LONGEST_QUIET_S = 0.25;
/* However dear the ticks, a tree with up to 100 processes to read gets ten a second, and any tree
 * one. Sleepers do not count: they cost by the second, so longer ticks would save nothing. */
static const double SLOWEST_PER_PROCESS_S = 0.001;
static const double SLOWEST_FOR_FEW_S = 0.1;
static const double SLOWEST_S = 1;

/* A process fills memory at about 1 GiB/s, and five times that with huge pages. */
static const double FILL_BYTES_PER_S = (double)GIB;
static const double HUGE_FILL_BYTES_PER_S = 5.0 * (double)GIB;

/* A slow climb is no promise: a job that waited for a core or for free pages speeds up at once. */
enum { SPURT_FACTOR = 8 };

/* Shares of one core for each core that the job keeps busy. Together they stay under 5%. */
static const double TICK_SHARE = 0.0065;
static const double WALK_SHARE = 0.002;
static const double MOST_CORES = 5;

/* Memory is finite, so a climb to new highs cannot last, and may cost more while it does. */
static const double CLIMBING_SHARE = 0.04;

/* Enough saved credit to follow one climb closely, or to walk a few GiB. */
static const double TICK_CREDIT_S = 0.08;
static const double WALK_CREDIT_S = 0.06;

/* Less than this, lazily freed, changes no advice. */
static const double LAZY_SHARE = 0.1;
static const int64_t LEAST_LAZY_BYTES = 16 * MIB;

/* A tree at rest is looked at in the time that it would need to grow by this share. */
static const double QUIET_GROWTH_SHARE = 0.1;

/* How much of the peak may go unseen or stay in doubt, and how much is a climb or a move. */
static const double TOLERATED_SHARE = 0.01;
static const double CLIMB_SHARE = 0.001;
static const double MOVE_SHARE = 0.0025;

/* How far past --kill-above a process may get before the next tick. */
static const int64_t OVERSHOOT_BYTES = 50 * MIB;

/* Most of the credit is kept for climbs to a new high, so that churn cannot use it up. Without
 * credit, ticks come a little slower than their share allows, which earns it back. */
static const double CLIMB_RESERVE_S = 0.06;
static const double REPAYING_SLOWDOWN = 1.1;

/* The weight of the latest tick in their mean cost. */
static const double COST_WEIGHT = 0.25;

/* Faults for this much more than a tick's growth are churn. */
static const int64_t CHURN_BYTES = 4 * MIB;

/* A rank's share is walked again after this long, and twice as long each time. */
static const double LEAST_SHARE_PATIENCE_S = 0.1;
static const double MOST_SHARE_PATIENCE_S = 30;

/* An audit is a walk that no doubt asks for, made where this much more could be hidden. */
static const double AUDIT_FACTOR = 1.05;

static const double STEADY_S = 0.015;
static const double UNTIL_STEADY_S = 0.018;
static const double DOUBT_PATIENCE_S = 1;
static const double AUDIT_S = 10;
static const int64_t CHEAP_WALK_BYTES = 2 * GIB;
static const double DEAR_WALK_EVERY_S = 60;

void pace_init(struct pace *pace)
{
    *pace = (struct pace){.interval_s = AFTER_BIRTH_S,
                          .tick_credit_s = TICK_CREDIT_S,
                          .walk_credit_s = WALK_CREDIT_S,
                          .doubt_since_s = UNKNOWN};
}

static int64_t ceiling_of(const struct pace_input *input)
{
    return input->now_bytes + input->doubt_bytes;
}

static double cores_of(const struct pace *pace)
{
    return clamp_f64(pace->busy_cores, 1, MOST_CORES);
}

static void keep_accounts(struct pace *pace, const struct pace_input *input, double elapsed_s)
{
    double weight = min_f64(elapsed_s, 1);
    pace->busy_cores += (input->tree_cpu_s / elapsed_s - pace->busy_cores) * weight;
    pace->tick_cost_s += (input->cost_s - pace->tick_cost_s) * COST_WEIGHT;
    double earned_s = cores_of(pace) * elapsed_s;
    pace->tick_credit_s =
        clamp_f64(pace->tick_credit_s + TICK_SHARE * earned_s - input->cost_s, 0, TICK_CREDIT_S);
    pace->walk_credit_s = min_f64(pace->walk_credit_s + WALK_SHARE * earned_s, WALK_CREDIT_S);
}

/* A lone process keeps its own high mark. Several have no common one, so while they grow, the
 * next tick comes before they can pass the peak by more than a percent. */
static double interval_by_risk(const struct pace *pace, const struct pace_input *input,
                               double elapsed_s, bool climbing)
{
    double interval_s = clamp_f64((double)input->peak_bytes * QUIET_GROWTH_SHARE / FILL_BYTES_PER_S,
                                  QUIET_S, LONGEST_QUIET_S);
    interval_s = min_f64(interval_s, input->reshaped || input->may_reuse ? AFTER_BIRTH_S
                                                                         : 2 * pace->interval_s);
    int64_t grown_bytes = excess(ceiling_of(input), ceiling_of(&pace->last)) + input->spike_bytes;
    if (climbing)
        grown_bytes = clamp_i64((int64_t)(FILL_BYTES_PER_S * elapsed_s), grown_bytes,
                                SPURT_FACTOR * grown_bytes);
    if ((input->processes > 1 || input->is_attached) && grown_bytes > 0) {
        /* A script's part that is below the run's peak may be at its own. */
        int64_t below_bytes =
            input->part_doubt_bytes ? 0 : excess(input->peak_bytes, ceiling_of(input));
        int64_t room_bytes =
            below_bytes / 2 + max_i64(scale(input->peak_bytes, TOLERATED_SHARE), MIB);
        interval_s = min_f64(interval_s, elapsed_s * ratio(room_bytes, grown_bytes));
    }
    if (known(input->kill_above_bytes)) {
        double room_bytes =
            (double)(excess(input->kill_above_bytes, input->now_bytes) + OVERSHOOT_BYTES);
        interval_s = min_f64(interval_s, room_bytes / HUGE_FILL_BYTES_PER_S);
    }
    return max_f64(interval_s, FASTEST_S);
}

static double interval_by_budget(const struct pace *pace, int64_t processes, bool climbing)
{
    double reserve_s = climbing ? 0 : CLIMB_RESERVE_S;
    if (pace->tick_credit_s > reserve_s)
        return 0;
    double share = climbing ? CLIMBING_SHARE : TICK_SHARE * cores_of(pace) / REPAYING_SLOWDOWN;
    double slowest_s =
        clamp_f64((double)processes * SLOWEST_PER_PROCESS_S, SLOWEST_FOR_FEW_S, SLOWEST_S);
    return min_f64(pace->tick_cost_s / share, climbing ? slowest_s / 2 : slowest_s);
}

static bool doubt_matters(const struct pace *pace, const struct pace_input *input)
{
    int64_t tolerance_bytes = max_i64(scale(input->peak_bytes, TOLERATED_SHARE), noise_bytes(0));
    return input->doubt_bytes - pace->walked.doubt_left_bytes > tolerance_bytes &&
           ceiling_of(input) > input->peak_bytes + tolerance_bytes;
}

/* A rank's share of what it maps changes as its peers map the same, with no sign in the rank. */
static bool share_is_due(const struct pace *pace, const struct pace_input *input)
{
    if (!input->is_rank ||
        input->mapped_bytes < max_i64(scale(input->now_bytes, TOLERATED_SHARE), MIB))
        return false;
    return input->mapped_bytes >
               pace->walked.mapped_bytes + scale(input->now_bytes, TOLERATED_SHARE) ||
           input->at_s - pace->walked.at_s > pace->walked.patience_s;
}

static bool lazy_free_is_due(const struct pace_input *input)
{
    return input->lazy_doubt_bytes >
           max_i64(scale(input->peak_bytes, LAZY_SHARE), LEAST_LAZY_BYTES);
}

/* Older kernels copy a whole huge page in one fault, which nothing tells from a small one. */
static bool audit_is_due(const struct pace *pace, const struct pace_input *input)
{
    /* Capped, so that a week of faults cannot overflow. */
    int64_t faults = min_i64(input->faults - pace->walked.faults, INT32_MAX);
    int64_t hidden_bytes = faults * huge_page_bytes(input->page_bytes);
    return !input->is_ours && input->at_s - pace->walked.at_s > AUDIT_S &&
           min_i64(input->summed_bytes, ceiling_of(input) + hidden_bytes) >
               scale(max_i64(input->peak_bytes, ceiling_of(input)), AUDIT_FACTOR);
}

/* A command below the script's peak gets a walk only from spare credit, and a dear one seldom. */
static bool part_is_due(const struct pace *pace, const struct pace_input *input)
{
    return input->part_doubt_bytes > pace->walked.doubt_left_bytes &&
           (input->summed_bytes < CHEAP_WALK_BYTES ||
            input->at_s - pace->walked.at_s > DEAR_WALK_EVERY_S);
}

/* Faults that replace what was just freed bring their doubt back as soon as a walk is over. */
static bool is_churning(const struct pace *pace, const struct pace_input *input)
{
    int64_t faults = min_i64(input->faults - pace->last.faults, INT32_MAX);
    return faults * input->page_bytes - excess(input->now_bytes, pace->last.now_bytes) >
           CHURN_BYTES;
}

/* Best just after growth stops: a walk during growth is out of date at once. */
static bool wants_walk(struct pace *pace, const struct pace_input *input, bool *wanted_soon)
{
    if (llabs(ceiling_of(input) - pace->level_bytes) >
        max_i64(scale(pace->level_bytes, MOVE_SHARE), MIB)) {
        pace->level_bytes = ceiling_of(input);
        pace->level_since_s = input->at_s;
    }
    pace->walked.doubt_left_bytes = min_i64(pace->walked.doubt_left_bytes, input->doubt_bytes);
    bool wanted =
        doubt_matters(pace, input) || share_is_due(pace, input) || lazy_free_is_due(input);
    if (!wanted || pace->doubt_since_s < 0)
        pace->doubt_since_s = wanted ? input->at_s : UNKNOWN;

    bool rested = pace->walk_credit_s > WALK_CREDIT_S / 2;
    bool steady = input->at_s - pace->level_since_s >= STEADY_S;
    bool overdue = input->at_s - pace->doubt_since_s >= DOUBT_PATIENCE_S;
    bool decides_kill = known(input->kill_above_bytes) &&
                        (doubt_matters(pace, input) || lazy_free_is_due(input)) &&
                        ceiling_of(input) > input->kill_above_bytes;
    bool churns = is_churning(pace, input);
    if (churns && !share_is_due(pace, input) && !lazy_free_is_due(input) &&
        input->corroborated_doubt_bytes <= scale(input->peak_bytes, TOLERATED_SHARE))
        wanted = false;
    *wanted_soon = wanted && (churns && steady ? rested : pace->walk_credit_s > 0);
    if (decides_kill && pace->walk_credit_s > -WALK_CREDIT_S)
        return true;
    return wanted ? (steady && *wanted_soon) || (overdue && rested)
                  : rested && (audit_is_due(pace, input) ||
                               (steady && !churns && part_is_due(pace, input)));
}

struct pace_decision pace_next(struct pace *pace, const struct pace_input *input)
{
    double elapsed_s = max_f64(input->at_s - pace->last.at_s, FASTEST_S / 2);
    keep_accounts(pace, input, elapsed_s);
    bool walk_soon = false;
    struct pace_decision decision = {.walk = wants_walk(pace, input, &walk_soon)};

    /* A walk may have brought the ceiling down, so a new peak counts as well as a new ceiling. */
    bool climbing = ceiling_of(input) > scale(pace->highest_bytes, 1 + CLIMB_SHARE) ||
                    input->peak_bytes > scale(pace->last.peak_bytes, 1 + CLIMB_SHARE);
    pace->interval_s = interval_by_risk(pace, input, elapsed_s, climbing);
    if (walk_soon)
        pace->interval_s = min_f64(pace->interval_s, UNTIL_STEADY_S);
    int64_t processes_read = excess(input->processes, input->sleepers);
    decision.interval_s =
        max_f64(pace->interval_s, interval_by_budget(pace, processes_read, climbing));
    pace->highest_bytes = max_i64(pace->highest_bytes, ceiling_of(input));
    pace->last = *input;
    return decision;
}

void pace_walked(struct pace *pace, double cost_s, int64_t doubt_left_bytes)
{
    const struct pace_input *last = &pace->last;
    bool maps_more =
        last->mapped_bytes > pace->walked.mapped_bytes + scale(last->now_bytes, TOLERATED_SHARE);
    pace->walk_credit_s -= cost_s;
    pace->walked.at_s = last->at_s + cost_s;
    pace->walked.patience_s = clamp_f64(maps_more ? 0 : 2 * pace->walked.patience_s,
                                        LEAST_SHARE_PATIENCE_S, MOST_SHARE_PATIENCE_S);
    pace->walked.doubt_left_bytes = doubt_left_bytes;
    pace->walked.mapped_bytes = last->mapped_bytes;
    pace->walked.faults = last->faults;
    pace->doubt_since_s = UNKNOWN;
}
