#include "peakmem/report/predict/sample.h"

/* Two runs of one program differ by a few dozen pages, or by a few percent where threads or a
 * collector are at work, and time varies more. An allocator takes its arenas and huge pages in
 * steps of tens of MiB; a GPU's is coarser. Schedulers round times to seconds. */
static const struct precision OF_MEMORY = {256.0 * KIB,
                                           0.02,
                                           .slack = 32.0 * MIB,
                                           .negligible = 100.0 * MIB,
                                           .unseen = 256.0 * KIB,
                                           .widening = 0.08,
                                           .least_curve = 768.0 * KIB};
static const struct precision OF_TIME = {
    0.03, 0.04, .slack = 2, .negligible = 300, .unseen = 1, .widening = 0.2, .least_curve = 0.1};
static const double GPU_NOISE_BYTES = 2.0 * MIB;

/* From this size on, a byte kept for each row or byte of input would show, and a rise of a few
 * MiB is only buffers. */
static const double TELLING_SIZE = 1e6;
static const double BUFFERS_BYTES = 4.0 * MIB;

struct layout {
    int64_t cpus;
    int64_t ranks;
    int64_t nodes;
};

struct sized_run {
    const struct job_run *run;
    const struct entry *input;
    struct layout layout;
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

/* Keeps the runs that are laid out as most finished ones are, and of equals as the latest. */
static size_t keep_usual_layout(struct sized_run *runs, size_t count)
{
    SCOPED(lookup) votes = {0};
    struct layout usual = {0};
    int64_t most_votes = 0;
    EACH (run, runs, count) {
        int64_t *own = lookup_value(&votes, &run->layout, sizeof run->layout, sizeof *own);
        *own += run->has_finished;
        usual = *own >= most_votes ? run->layout : usual;
        most_votes = max_i64(most_votes, *own);
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (memcmp(&runs[i].layout, &usual, sizeof usual) == 0)
            runs[kept++] = runs[i];
    return kept;
}

/* A small part's ceiling is mostly the doubt of a moment, which would pass for growth. */
static double part_bytes(const struct entry_detail *detail, const char *tool)
{
    EACH (part, detail->parts, detail->part_count)
        if (part->tool == tool)
            return max_f64((double)part->together_bytes,
                           (double)part->ceiling_bytes - OF_MEMORY.slack);
    return UNKNOWN;
}

static double value_of(const struct sample *sample, const struct sized_run *sized, size_t figure)
{
    const struct job_run *run = sized->run;
    const struct node *node = &run->nodes[0];
    if (figure >= FIGURE_COUNT)
        return part_bytes(run->entries[0]->detail, sample->parts[figure - FIGURE_COUNT].tool);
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

static size_t gather(struct sample *sample, const struct group *group, enum size_kind kind,
                     struct sized_run *runs)
{
    size_t count = 0;
    for (int64_t i = 0; i < group->run_count; i++) {
        const struct job_run *run = group->runs[i];
        const struct entry *input = sample->sizing->inputs[i];
        struct input_size size = sizing_of_entry(sample->sizing, input);
        bool are_bytes = size.kind != SIZE_IN_COUNTS && kind != SIZE_IN_COUNTS;
        struct layout layout = {run->nodes->cpus, job_run_ranks(run), job_run_nodes(run)};
        if (size.value < 0 || !known(node_need(run->nodes)))
            sample->unsized_runs++;
        else if (size.kind == kind ||
                 (are_bytes && (size.kind == SIZE_IN_BYTES || kind == SIZE_IN_BYTES)))
            runs[count++] = (struct sized_run){run, input, layout, size.value, has_finished(run)};
        else
            sample->other_kind_runs++;
    }
    size_t kept = keep_usual_layout(runs, count);
    sample->other_layout_runs = (int64_t)(count - kept);
    return kept;
}

static struct fit fit_figure(struct arena *arena, const struct sample *sample,
                             const struct sized_run *runs, size_t figure)
{
    struct observations seen = {
        .points = arena_take(arena, (size_t)sample->finished_runs, sizeof *seen.points),
        .bounds = arena_take(arena, (size_t)(sample->run_count - sample->finished_runs),
                             sizeof *seen.bounds)};
    EACH (run, runs, sample->run_count) {
        double value = value_of(sample, run, figure);
        bool ran_out = figure == FIGURE_TIME
                           ? run->run->worst->killed_for == KILLED_FOR_TIME_LIMIT
                           : figure == FIGURE_MEMORY && run->run->request.basis == BASIS_GUESS;
        if (value >= 0 && run->has_finished)
            seen.points[seen.count++] = (struct point){run->size, value};
        else if (value >= 0)
            seen.bounds[seen.bound_count++] = (struct lower_bound){run->size, value, ran_out};
    }
    struct precision precision = figure == FIGURE_TIME ? OF_TIME : OF_MEMORY;
    if (figure != FIGURE_TIME && sample->input_size.value >= TELLING_SIZE)
        precision.least_curve = BUFFERS_BYTES;
    if (figure == FIGURE_GPU)
        precision.noise = precision.unseen = GPU_NOISE_BYTES;
    /* A part's doubt matters beside the whole. */
    if (figure >= FIGURE_COUNT)
        precision.negligible = max_f64(precision.negligible, sample->fits->most_value);
    return fit_of(seen, precision);
}

/* Small and brief, with neither memory nor time growing. */
static bool may_be_start_up(const struct fit *memory, const struct fit *time)
{
    return memory->most_value < OF_MEMORY.negligible && memory->largest_size < TELLING_SIZE &&
           memory->most_value - memory->least_value < 4 * OF_MEMORY.noise &&
           time->most_value < min_f64(SHORTEST_TELLING_RUN_S, time->least_value + OF_TIME.unseen);
}

struct sample *sample_take(struct arena *arena, const struct group *group,
                           const struct sizing *sizing, enum size_kind kind)
{
    struct sample *sample = arena_take(arena, 1, sizeof *sample);
    struct sized_run *runs = arena_take(arena, (size_t)group->run_count, sizeof *runs);
    sample->sizing = sizing;
    sample->run_count = (int64_t)gather(sample, group, kind, runs);
    EACH (run, runs, sample->run_count) {
        sample->finished_runs += run->has_finished;
        sample->commands_differ |= run->input->names->command != runs->input->names->command;
        if (!run->has_finished ||
            (sample->longest && run->run->elapsed_s < sample->longest->elapsed_s))
            continue;
        sample->longest = run->run;
        sample->input = run->input;
        sample->input_size = sizing_of_entry(sample->sizing, run->input);
        sample->parts = run->run->entries[0]->detail->parts;
        sample->part_count = run->run->entries[0]->detail->part_count;
    }
    struct fit *fits = sample->fits =
        arena_take(arena, FIGURE_COUNT + sample->part_count, sizeof *fits);
    for (size_t figure = 0; figure < FIGURE_COUNT + sample->part_count; figure++)
        fits[figure] = fit_figure(arena, sample, runs, figure);
    fits->seen.may_be_start_up = may_be_start_up(&fits[FIGURE_MEMORY], &fits[FIGURE_TIME]);
    return sample;
}

struct formula sample_formula(const struct group *group, enum figure figure)
{
    SCOPED(arena) arena = {0};
    struct sizing sizing = sizing_of(&arena, group, group);
    sizing.fixed_count = 0;
    const struct sample *sample = sample_take(&arena, group, &sizing, SIZE_IN_BYTES);
    struct formula formula = fit_formula(&sample->fits[figure]);
    double far_size = USUAL_REACH * sample->fits->largest_size;
    for (size_t i = 0; figure == FIGURE_MEMORY && i < sample->part_count; i++) {
        struct formula part = fit_formula(&sample->fits[FIGURE_COUNT + i]);
        formula = formula_at(&part, far_size) > formula_at(&formula, far_size) ? part : formula;
    }
    return formula;
}
