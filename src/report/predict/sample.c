#include "peakmem/report/predict/sample.h"

#include <stdlib.h>
#include <string.h>

#include "peakmem/base/array.h"

/* Two runs of one program differ by a few dozen pages, or by a few percent where threads or a
 * collector are at work, and time varies more. An allocator takes its arenas and huge pages in
 * steps of tens of MiB; a GPU's is coarser. */
static const struct precision PRECISIONS[FIGURE_COUNT] = {
    [FIGURE_MEMORY] = {.noise = 256.0 * KIB, .noise_share = 0.02, .slack = 32.0 * MIB},
    [FIGURE_TIME] = {.noise = 0.03, .noise_share = 0.04, .slack = 2},
    [FIGURE_GPU] = {.noise = 2.0 * MIB, .noise_share = 0.02, .slack = 32.0 * MIB},
    [FIGURE_VIRTUAL] = {.noise = 256.0 * KIB, .noise_share = 0.02, .slack = 32.0 * MIB},
};

/* A shorter run is mostly start-up and noise. */
static const double BRIEF_S = 10;

/* More kinds of job than this in one group are not told apart in choosing the usual one. */
enum { LAYOUTS_MAX = 32 };

struct layout {
    int64_t cpus;
    int64_t ranks;
    int64_t nodes;
};

/* What the fits need of a run, in one piece so that sorting and reading it stay quick. */
struct sized_run {
    double size;
    double values[FIGURE_COUNT];
    const struct job_run *run;
    bool has_finished;
};

static const struct entry_detail *detail_of(const struct job_run *run)
{
    return run->entries[0]->detail;
}

static const char *command_of(const struct job_run *run)
{
    return run->entries[0]->names->command;
}

/* Where a script is all that was found, the real size is in some argument, or there is none. */
static bool has_size(const struct job_run *run)
{
    const struct entry_detail *detail = detail_of(run);
    bool has_only_script = detail->input_origin == INPUT_ORIGIN_FOUND && detail->input_count > 0 &&
                           count_data_files(run->entries[0]) == 0;
    return detail->input_size >= 0 && known(run->request.bytes) && !has_only_script;
}

static bool is_count(const struct job_run *run)
{
    return detail_of(run)->input_unit == INPUT_UNIT_COUNT;
}

bool group_has_sizes(const struct group *group, bool of_counts)
{
    for (int64_t i = 0; i < group->run_count; i++)
        if (has_size(group->runs[i]) && is_count(group->runs[i]) == of_counts)
            return true;
    return false;
}

bool group_ends_in_counts(const struct group *group)
{
    for (int64_t i = group->run_count; i-- > 0;)
        if (has_size(group->runs[i]))
            return is_count(group->runs[i]);
    return false;
}

/* A run that grew to its very end is only a lower bound for a longer one: of its own size it tells
 * all. */
static bool has_finished(const struct job_run *run)
{
    bool only_grew = run->worst->outcome == OUTCOME_SUCCEEDED && run->missing_ranks == 0 &&
                     detail_of(run)->growth_bytes_per_s > 0;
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

static struct sized_run sized_run_of(const struct job_run *run)
{
    const struct node *node = &run->nodes[0];
    int64_t need_bytes = node_need(node);
    if (run->request.basis == BASIS_GUESS)
        need_bytes = max_i64(need_bytes, max_i64(node->limit_bytes, run->worst->limit_bytes));
    int64_t gpu_bytes = UNKNOWN;
    for (int32_t i = 0; i < run->entry_count; i++)
        gpu_bytes = max_i64(gpu_bytes, run->entries[i]->detail->gpu_peak_bytes);
    int64_t virtual_bytes = 0;
    for (int64_t i = 0; i < node->ranks; i++)
        virtual_bytes += or_zero(node->entries[i]->detail->virtual_bytes);
    bool finished = has_finished(run);
    /* A run that swapped gets no time request, and its time says nothing of others. */
    bool has_time = !finished || known(run->request.time_s);
    return (struct sized_run){
        detail_of(run)->input_size,
        {[FIGURE_MEMORY] = (double)need_bytes,
         [FIGURE_TIME] = has_time ? run->elapsed_s : UNKNOWN,
         [FIGURE_GPU] = (double)gpu_bytes,
         [FIGURE_VIRTUAL] = virtual_bytes ? (double)virtual_bytes : UNKNOWN},
        run,
        finished,
    };
}

static size_t gather(struct sample *sample, bool of_counts, struct sized_run *runs)
{
    size_t count = 0;
    for (int64_t i = 0; i < sample->group->run_count; i++) {
        const struct job_run *run = sample->group->runs[i];
        if (!has_size(run)) {
            sample->unsized_runs++;
        } else if (is_count(run) != of_counts) {
            sample->other_unit_runs++;
        } else {
            runs[count++] = sized_run_of(run);
            if (detail_of(run)->input_unit != INPUT_UNIT_UNKNOWN)
                sample->unit = detail_of(run)->input_unit;
        }
    }
    size_t kept = count ? keep_usual_layout(runs, count) : 0;
    sample->other_layout_runs = (int64_t)(count - kept);
    return kept;
}

static void leave_out_fixed_files(struct sample *sample, struct sized_run *runs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (runs[i].has_finished)
            fixed_files_narrow(&sample->fixed, detail_of(runs[i].run));
    for (size_t i = 0; i < count && sample->fixed.count > 0; i++)
        runs[i].size = fixed_files_rest(&sample->fixed, detail_of(runs[i].run));
}

static bool ran_out_of(enum figure figure, const struct job_run *run)
{
    if (figure == FIGURE_TIME)
        return run->worst->killed_for == KILLED_FOR_TIME_LIMIT;
    return figure == FIGURE_MEMORY &&
           (run->request.basis == BASIS_GUESS || run->worst->killed_for == KILLED_FOR_KILL_ABOVE);
}

/* Sorted in place of the runs, which are several times as large. */
struct place {
    double size;
    const struct sized_run *run;
};

static int by_size(const void *first, const void *second)
{
    return ORDER_OF(((const struct place *)first)->size, ((const struct place *)second)->size);
}

static struct fit fit_figure(struct arena *arena, const struct sample *sample,
                             const struct place *places, enum figure figure)
{
    struct observations seen = {
        .points = arena_take(arena, (size_t)sample->finished_runs, sizeof *seen.points),
        .bounds = arena_take(arena, (size_t)(sample->run_count - sample->finished_runs),
                             sizeof *seen.bounds)};
    for (int64_t i = 0; i < sample->run_count; i++) {
        const struct sized_run *run = places[i].run;
        double value = run->values[figure];
        if (value >= 0 && run->has_finished)
            seen.points[seen.count++] = (struct point){run->size, value};
        else if (value >= 0)
            seen.bounds[seen.bound_count++] =
                (struct lower_bound){run->size, value, ran_out_of(figure, run->run)};
    }
    return fit_of(seen, PRECISIONS[figure]);
}

void sample_take(struct arena *arena, const struct group *group, struct sample_options options,
                 struct sample *sample)
{
    *sample = (struct sample){group};
    struct arena scratch = {0};
    struct sized_run *runs = arena_take(&scratch, (size_t)group->run_count, sizeof *runs);
    size_t count = gather(sample, options.of_counts, runs);
    if (!options.keeps_fixed_files)
        leave_out_fixed_files(sample, runs, count);

    struct place *places = arena_take(&scratch, (size_t)group->run_count, sizeof *places);
    double largest_size = 0;
    for (size_t i = 0; i < count; i++) {
        places[i] = (struct place){runs[i].size, &runs[i]};
        sample->finished_runs += runs[i].has_finished;
        if (runs[i].has_finished && sample->largest)
            sample->commands_differ =
                sample->commands_differ ||
                strcmp(command_of(runs[i].run), command_of(sample->largest)) != 0;
        if (runs[i].has_finished && runs[i].size >= largest_size) {
            largest_size = runs[i].size;
            sample->largest = runs[i].run;
        }
    }
    sample->run_count = (int64_t)count;
    qsort(places, count, sizeof *places, by_size);
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        sample->fits[figure] = fit_figure(arena, sample, places, figure);
    arena_free(&scratch);
}

const struct job_run *sample_example(const struct sample *sample)
{
    return sample->largest ? sample->largest : sample->group->runs[sample->group->run_count - 1];
}

bool sample_is_too_brief(const struct sample *sample)
{
    const struct fit *time = &sample->fits[FIGURE_TIME];
    return time->support > SUPPORT_FEW_SIZES && time->laws.best.shape->growth <= GROWTH_LEVELLING &&
           law_at(&time->laws.best, 1) < BRIEF_S;
}
