#include "peakmem/report/predict/steps.h"

#include <math.h>

/* Steps whose peaks add up to more than this over the whole's were not held at once. */
static const double APART_FACTOR = 1.1;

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
    for (const struct step *step = steps; step < steps + count; step++) {
        struct forecast sum = {0};
        double seen = 0;
        for (const struct step *other = steps; other < steps + count; other++) {
            if (!runs_beside(step, other, whole_bytes))
                continue;
            seen += other->seen_bytes;
            sum.expected += other->memory.expected;
            sum.high += other->memory.high;
        }
        most_seen = max_f64(most_seen, seen);
        most.low = max_f64(most.low, step->memory.low);
        most.expected = max_f64(most.expected, sum.expected);
        most.high = max_f64(most.high, sum.high);
    }
    most.expected += max_f64(whole_bytes - most_seen, 0);
    most.high += max_f64(whole_bytes - most_seen, 0);
    return most;
}

static uint32_t job_of(const struct job_run *run)
{
    return run->entries[0]->job;
}

/* Whether each has a run in every round, as when a script is run once for each size. */
static bool take_turns(const struct job_steps *steps)
{
    int64_t rounds = steps->groups[0]->run_count;
    double last_start = 0;
    for (int64_t round = 0; round < rounds; round++) {
        double round_start = last_start;
        for (size_t i = 0; i < steps->count; i++) {
            const struct group *group = steps->groups[i];
            if (group->run_count != rounds || group->runs[round]->start <= round_start)
                return false;
            last_start = max_f64(last_start, group->runs[round]->start);
        }
    }
    return rounds >= FEWEST_SIZES;
}

static bool sizes_vary(const struct group *group)
{
    struct sizing sizing = sizing_of(group->runs, group->run_count);
    for (int64_t i = 0; i < group->run_count && sizing.latest; i++) {
        double size = sizing_of_entry(&sizing, sizing_entry(group->runs[i])).value;
        if (size >= 0 && size != sizing_of_entry(&sizing, sizing.latest).value)
            return true;
    }
    return false;
}

struct job_steps job_steps_of(const struct collection *collection)
{
    uint32_t job = 0;
    for (size_t i = 0; i < collection->job_count; i++)
        job = collection->jobs[i]->command_count > 1 ? job_of(collection->jobs[i]) : job;
    struct job_steps steps = {0};
    double lead_start = INFINITY;
    for (size_t i = 0; i < collection->group_count; i++) {
        const struct group *group = &collection->groups[i];
        int64_t last = group->run_count - 1;
        while (last >= 0 &&
               ((job && job_of(group->runs[last]) != job) || group->runs[last]->is_nested))
            last--;
        if (last < 0)
            continue;
        if (steps.count == PARTS_MAX)
            return (struct job_steps){0};
        steps.groups[steps.count] = group;
        steps.latest[steps.count++] = group->runs[last];
        if (group->runs[last]->start < lead_start && sizes_vary(group)) {
            steps.lead = group;
            lead_start = group->runs[last]->start;
        }
    }
    return steps.count > 1 && steps.lead && (job || take_turns(&steps)) ? steps
                                                                        : (struct job_steps){0};
}

bool job_steps_have(const struct job_steps *steps, const struct group *group)
{
    for (size_t i = 0; i < steps->count; i++)
        if (steps->groups[i] == group)
            return true;
    return false;
}

struct tests tests_of(struct arena *arena, const struct group *group, const struct job_steps *steps)
{
    if (!steps || group == steps->lead)
        return (struct tests){group, group->runs, sizing_of(group->runs, group->run_count)};
    /* The lead's run of the same round, where they pair up, and else its latest in the same job. */
    const struct group *lead = steps->lead;
    struct job_run **sized_by =
        arena_take(arena, (size_t)group->run_count, sizeof(struct job_run *));
    for (int64_t i = 0; i < group->run_count; i++) {
        struct job_run *run = sized_by[i] = group->runs[i];
        if (group->run_count == lead->run_count && job_of(lead->runs[i]) == job_of(run)) {
            sized_by[i] = lead->runs[i];
            continue;
        }
        for (int64_t k = 0; k < lead->run_count; k++)
            if (job_of(lead->runs[k]) == job_of(run) &&
                (sized_by[i] == run || lead->runs[k]->start <= run->start))
                sized_by[i] = lead->runs[k];
    }
    return (struct tests){group, sized_by, sizing_of(sized_by, group->run_count)};
}
