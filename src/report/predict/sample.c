#include "peakmem/report/predict/sample.h"

#include <string.h>

/* Two runs of one program differ by a few dozen pages, or by a few percent where threads or a
 * collector are at work, and time varies more. An allocator takes its arenas and huge pages in
 * steps of tens of MiB; a GPU's is coarser. Schedulers round times to seconds. */
#define MEMORY_PRECISION(least)                                                                    \
    {                                                                                              \
        least, 0.02, .slack = 32.0 * MIB, .negligible = 100.0 * MIB, .unseen = (least),            \
                     .widening = 0.08                                                              \
    }

static const struct precision PRECISIONS[FIGURE_COUNT] = {
    [FIGURE_MEMORY] = MEMORY_PRECISION(256.0 * KIB),
    [FIGURE_TIME] = {0.03, 0.04, .slack = 2, .negligible = 300, .unseen = 1, .widening = 0.2},
    [FIGURE_GPU] = MEMORY_PRECISION(2.0 * MIB),
    [FIGURE_VIRTUAL] = MEMORY_PRECISION(256.0 * KIB),
};

/* A shorter run is mostly start-up and noise. */
static const double BRIEF_S = 10;

/* From this size on, a byte kept for each row or byte of input would show. */
static const double TELLING_SIZE = 1e6;

/* More kinds of job than this in one group are not told apart in choosing the usual one. */
enum { LAYOUTS_MAX = 32 };

struct layout {
    int64_t cpus;
    int64_t ranks;
    int64_t nodes;
};

struct sized_run {
    const struct job_run *run;
    const struct entry *input;
    double size;
    bool has_finished;
};

/* A run that grew to its very end is only a lower bound for a longer one: of its own size it tells
 * all. */
static bool has_finished(const struct job_run *run)
{
    bool only_grew = run->worst->outcome == OUTCOME_SUCCEEDED && run->missing_ranks == 0 &&
                     run->entries[0]->detail->growth_bytes_per_s > 0;
    return !job_run_is_partial(run) || only_grew;
}

static struct layout layout_of(const struct job_run *run)
{
    return (struct layout){run->nodes[0].cpus, job_run_ranks(run), job_run_nodes(run)};
}

static bool is_same_layout(struct layout a, struct layout b)
{
    return a.cpus == b.cpus && a.ranks == b.ranks && a.nodes == b.nodes;
}

/* That of the most finished runs, and of those the latest. */
static struct layout usual_layout(const struct sized_run *runs, size_t count)
{
    struct layout layouts[LAYOUTS_MAX];
    int64_t votes[LAYOUTS_MAX] = {0};
    size_t kinds = 0;
    size_t best = 0;
    for (size_t i = count; i-- > 0;) {
        struct layout layout = layout_of(runs[i].run);
        size_t kind = 0;
        while (kind < kinds && !is_same_layout(layouts[kind], layout))
            kind++;
        if (kind == LAYOUTS_MAX)
            continue;
        kinds += kind == kinds;
        layouts[kind] = layout;
        votes[kind] += runs[i].has_finished;
    }
    for (size_t kind = 1; kind < kinds; kind++)
        best = votes[kind] > votes[best] ? kind : best;
    return layouts[best];
}

static size_t keep_usual_layout(struct sized_run *runs, size_t count)
{
    struct layout usual = usual_layout(runs, count);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (is_same_layout(layout_of(runs[i].run), usual))
            runs[kept++] = runs[i];
    return kept;
}

static double value_of(const struct sized_run *sized, enum figure figure)
{
    const struct job_run *run = sized->run;
    const struct node *node = &run->nodes[0];
    /* A run that swapped gets no time request, and its time says nothing of others. */
    if (figure == FIGURE_TIME)
        return !sized->has_finished || known(run->request.time_s) ? run->elapsed_s : UNKNOWN;
    int64_t bytes = figure == FIGURE_MEMORY ? node_need(node) : UNKNOWN;
    if (figure == FIGURE_MEMORY && run->request.basis == BASIS_GUESS)
        bytes = max_i64(bytes, max_i64(node->limit_bytes, run->worst->limit_bytes));
    for (int32_t i = 0; figure == FIGURE_GPU && i < run->entry_count; i++)
        bytes = max_i64(bytes, run->entries[i]->detail->gpu_peak_bytes);
    for (int64_t i = 0; figure == FIGURE_VIRTUAL && i < node->ranks; i++)
        if (node->entries[i]->detail->virtual_bytes > 0)
            bytes = or_zero(bytes) + node->entries[i]->detail->virtual_bytes;
    return (double)bytes;
}

static size_t gather(struct sample *sample, const struct tests *tests, enum size_kind kind,
                     struct sized_run *runs)
{
    size_t count = 0;
    for (int64_t i = 0; i < tests->group->run_count; i++) {
        const struct job_run *run = tests->group->runs[i];
        const struct entry *input = sizing_entry(tests->sized_by[i]);
        struct input_size size = sizing_of_entry(&tests->sizing, input);
        if (size.value < 0 || !known(node_need(run->nodes)))
            sample->unsized_runs++;
        else if (!size_kinds_compare(size.kind, kind))
            sample->other_kind_runs++;
        else
            runs[count++] = (struct sized_run){run, input, size.value, has_finished(run)};
    }
    size_t kept = count ? keep_usual_layout(runs, count) : 0;
    sample->other_layout_runs = (int64_t)(count - kept);
    return kept;
}

static bool ran_out_of(enum figure figure, const struct job_run *run)
{
    if (figure == FIGURE_TIME)
        return run->worst->killed_for == KILLED_FOR_TIME_LIMIT;
    return figure == FIGURE_MEMORY &&
           (run->request.basis == BASIS_GUESS || run->worst->killed_for == KILLED_FOR_KILL_ABOVE);
}

static struct observations observe(struct arena *arena, const struct sample *sample,
                                   const struct sized_run *runs, enum figure figure)
{
    struct observations seen = {
        .points = arena_take(arena, (size_t)sample->finished_runs, sizeof *seen.points),
        .bounds = arena_take(arena, (size_t)(sample->run_count - sample->finished_runs),
                             sizeof *seen.bounds)};
    for (const struct sized_run *run = runs; run < runs + sample->run_count; run++) {
        double value = value_of(run, figure);
        if (value >= 0 && run->has_finished)
            seen.points[seen.count++] = (struct point){run->size, value};
        else if (value >= 0)
            seen.bounds[seen.bound_count++] =
                (struct lower_bound){run->size, value, ran_out_of(figure, run->run)};
    }
    return seen;
}

static struct fit fit_part(struct arena *arena, const struct sample *sample,
                           const struct sized_run *runs, const char *tool)
{
    struct observations seen = {arena_take(arena, (size_t)sample->run_count, sizeof *seen.points)};
    for (const struct sized_run *run = runs; run < runs + sample->run_count; run++) {
        const struct entry_detail *detail = run->run->entries[0]->detail;
        int64_t bytes = UNKNOWN;
        for (size_t i = 0; i < detail->part_count; i++)
            bytes = detail->parts[i].tool == tool ? detail->parts[i].ceiling_bytes : bytes;
        if (run->has_finished && known(bytes))
            seen.points[seen.count++] = (struct point){run->size, (double)bytes};
    }
    struct precision precision = PRECISIONS[FIGURE_MEMORY];
    precision.negligible = max_f64(precision.negligible, sample->fits[FIGURE_MEMORY].most_value);
    return fit_of(seen, precision);
}

struct sample *sample_take(struct arena *arena, const struct tests *tests, enum size_kind kind)
{
    struct sample *sample = arena_take(arena, 1, sizeof *sample);
    struct sized_run *runs = arena_take(arena, (size_t)tests->group->run_count, sizeof *runs);
    sample->run_count = (int64_t)gather(sample, tests, kind, runs);
    const struct sized_run *largest = NULL;
    for (const struct sized_run *run = runs; run < runs + sample->run_count; run++) {
        if (!run->has_finished)
            continue;
        sample->finished_runs++;
        sample->commands_differ =
            sample->commands_differ ||
            (largest && strcmp(run->input->names->command, largest->input->names->command) != 0);
        largest = !largest || run->size >= largest->size ? run : largest;
    }
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        sample->fits[figure] = fit_of(observe(arena, sample, runs, figure), PRECISIONS[figure]);
    if (!largest)
        return sample;
    sample->largest = largest->run;
    sample->input = largest->input;
    sample->largest_size = sizing_of_entry(&tests->sizing, largest->input);

    struct fit *memory = &sample->fits[FIGURE_MEMORY];
    const struct fit *time = &sample->fits[FIGURE_TIME];
    memory->seen.may_be_start_up =
        memory->most_value < memory->precision.negligible && largest->size < TELLING_SIZE &&
        time->most_value < BRIEF_S &&
        time->most_value - time->least_value < time->precision.unseen &&
        memory->most_value - memory->least_value < 4 * memory->precision.noise;
    const struct entry_detail *detail = largest->run->entries[0]->detail;
    sample->part_count = detail->part_count;
    sample->part_fits = arena_take(arena, detail->part_count, sizeof *sample->part_fits);
    for (size_t i = 0; i < detail->part_count; i++)
        sample->part_fits[i] = fit_part(arena, sample, runs, detail->parts[i].tool);
    return sample;
}

bool sample_is_too_brief(const struct sample *sample)
{
    const struct fit *time = &sample->fits[FIGURE_TIME];
    return (fit_growth(time) == GROWTH_CONSTANT || fit_growth(time) == GROWTH_LEVELLING) &&
           time->most_value < BRIEF_S;
}

struct formula sample_formula(const struct group *group, enum figure figure)
{
    struct arena arena = {0};
    const struct sample *sample =
        sample_take(&arena, &(struct tests){group, group->runs}, SIZE_IN_BYTES);
    struct formula formula = fit_formula(&sample->fits[figure]);
    double far_size = USUAL_REACH * sample->largest_size.value;
    for (size_t i = 0; figure == FIGURE_MEMORY && i < sample->part_count; i++) {
        struct formula part = fit_formula(&sample->part_fits[i]);
        if (formula_at(&part, far_size) > formula_at(&formula, far_size))
            formula = part;
    }
    arena_free(&arena);
    return formula;
}
