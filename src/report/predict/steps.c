#include "peakmem/report/predict/steps.h"

/* Steps whose peaks add up to more than this over the whole's were not held at once. */
static const double APART_FACTOR = 1.1;

void forecast_raise(struct forecast *forecast, struct forecast other)
{
    forecast->low = max_f64(forecast->low, other.low);
    forecast->expected = max_f64(forecast->expected, other.expected);
    forecast->high = max_f64(forecast->high, other.high);
}

void forecast_add(struct forecast *sum, struct forecast other, double times)
{
    if (other.refusal)
        *sum = other;
    else if (!sum->refusal)
        *sum =
            (struct forecast){sum->low + times * other.low, sum->expected + times * other.expected,
                              sum->high + times * other.high};
}

static bool runs_beside(const struct step *step, const struct step *other, double whole_bytes)
{
    bool took_turns = (step->has_gaps || other->has_gaps) &&
                      step->seen_bytes + other->seen_bytes > APART_FACTOR * whole_bytes;
    return other == step ||
           (other->start_s <= step->start_s && step->start_s < other->end_s && !took_turns);
}

struct forecast steps_together(const struct step *steps, size_t count, double whole_bytes)
{
    struct forecast most = {0};
    double most_seen = 0;
    EACH (step, steps, count) {
        struct forecast sum = {0};
        double seen = 0;
        EACH (other, steps, count) {
            if (!runs_beside(step, other, whole_bytes))
                continue;
            seen += other->seen_bytes;
            forecast_add(&sum, other->memory, 1);
        }
        most_seen = max_f64(most_seen, seen);
        forecast_raise(&most, sum);
    }
    double rest = max_f64(whole_bytes - most_seen, 0);
    forecast_add(&most, (struct forecast){0, rest, rest}, 1);
    return most;
}

/* Whether each has a run in every round, as when a script is run once for each size. */
static bool take_turns(const struct job_steps *steps)
{
    int64_t rounds = steps->groups[0]->run_count;
    double last_start = 0;
    for (int64_t round = 0; round < rounds; round++) {
        double round_start = last_start;
        EACH_OF (group, steps->groups, steps->count) {
            if (group->run_count != rounds || group->runs[round]->start <= round_start)
                return false;
            last_start = max_f64(last_start, group->runs[round]->start);
        }
    }
    return rounds >= FEWEST_SIZES;
}

static const struct job_run *last_run_in(const struct group *group, const struct job_run *job)
{
    for (int64_t i = group->run_count; i-- > 0;)
        if ((!job || group->runs[i]->job == job) && !group->runs[i]->is_nested)
            return group->runs[i];
    return NULL;
}

struct job_steps job_steps_of(const struct collection *collection)
{
    const struct job_run *job = NULL;
    for (size_t i = 0; i < collection->job_count; i++)
        job = collection->jobs[i]->command_count > 1 ? collection->jobs[i] : job;
    struct job_steps steps = {0};
    SCOPED(arena) arena = {0};
    double lead_start = INFINITY;
    for (size_t i = 0; i < collection->group_count && steps.count < PARTS_MAX; i++) {
        const struct group *group = &collection->groups[i];
        const struct job_run *run = last_run_in(group, job);
        if (!run)
            continue;
        steps.groups[steps.count] = group;
        steps.latest[steps.count++] = run;
        if (run->start < lead_start && sizing_of(&arena, group, group).sizes_differ) {
            steps.lead = group;
            lead_start = run->start;
        }
    }
    bool is_job = steps.lead && steps.count > 1 && steps.count < PARTS_MAX &&
                  ((job && steps.lead->runs[0]->job != job) || take_turns(&steps));
    return is_job ? steps : (struct job_steps){0};
}
