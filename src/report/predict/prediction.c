#include "peakmem/report/predict/prediction.h"

/* No scheduler takes more. */
static const double LONGEST_S = INT32_MAX;

/* Memory that grew by more than this many times the files named on the command line came from
 * elsewhere: they list the data, or set its size. A faster law may well go further. */
static const double MOST_PER_INPUT_BYTE = 1e3;
static const double MOST_PER_INPUT_BYTE_IF_FASTER = 1e5;
static const double NOTABLE_GROWTH_BYTES = 4.0 * MIB;

/* A command such as mkdir holds up to this, whatever the input. */
static const double IDLE_PART_BYTES = 8.0 * MIB;

/* An input below this share of the smallest test is a sample sheet. */
static const double FAR_BELOW_SHARE = 0.01;

/* Beside tests on files, a bare number is more likely rows than bytes. */
static struct input_size size_of_target(const struct target *target, const struct sizing *sizing)
{
    if (target->kind == TARGET_FILES)
        return sizing_of_files(sizing, target->files, target->file_count, target->value);
    enum size_kind kind = sizing_of_entry(sizing, sizing->latest).kind;
    if (kind == SIZE_IN_COUNTS && target->may_be_millions)
        return (struct input_size){target->value * MILLIONS_PER_MIB, kind};
    if ((sizing->has_counts || kind != SIZE_IN_BYTES) && target->kind == TARGET_NUMBER)
        kind = SIZE_IN_COUNTS;
    else if (kind == SIZE_IN_COUNTS && target->kind == TARGET_BYTES)
        kind = SIZE_IN_BYTES;
    return (struct input_size){target->value, kind};
}

static bool explains_memory(const struct sample *sample)
{
    const struct fit *fit = &sample->fits[FIGURE_MEMORY];
    double growth = fit->most_value - fit->least_value;
    double most =
        fit_growth(fit) == GROWTH_FASTER ? MOST_PER_INPUT_BYTE_IF_FASTER : MOST_PER_INPUT_BYTE;
    /* Different commands on one file may each have read a part of it. */
    bool shares_file = fit->size_count == 1 && sample->commands_differ;
    return sample->input->detail->input_origin != INPUT_ORIGIN_FOUND ||
           (!shares_file && growth <= max_f64(most * fit->largest_size, NOTABLE_GROWTH_BYTES));
}

/* Settles the size, or says why it cannot be set against the tests'. */
static enum refusal compare_size(struct prediction *prediction)
{
    const struct sample *sample = prediction->sample;
    const struct target *target = prediction->target;
    const struct input_size *tested = &sample->input_size;
    double *size = &prediction->size.value;
    if (target->kind == TARGET_MULTIPLE)
        *size = sample->longest ? min_f64(*size * sample->fits->largest_size, (double)QUANTITY_MAX)
                                : UNKNOWN;
    if (sample->run_count == 0 && sample->other_kind_runs > 0)
        return sample->sizing->has_counts || prediction->size.kind == SIZE_IN_COUNTS
                   ? REFUSAL_OTHER_UNIT
                   : REFUSAL_COMPRESSION;
    if (!sample->input)
        return sample->run_count > 0 ? REFUSAL_NONE_FINISHED : REFUSAL_NO_SIZE;
    if (target->kind == TARGET_MULTIPLE)
        return REFUSAL_NONE;
    if (!explains_memory(sample))
        return REFUSAL_NOT_THE_INPUT;
    double smallest = sample->fits[FIGURE_MEMORY].seen.points[0].size;
    if (tested->file_count > 1 && !sample->sizing->sizes_differ)
        return REFUSAL_WHICH_FILE;
    if (tested->file_count > 1 && prediction->size.file_count == 1 && !target->is_folder) {
        /* Paired reads come as two files, and people name one. */
        prediction->adds_mates = tested->alike_count > 1 && tested->alike_count < INPUTS_MAX - 1;
        if (prediction->adds_mates)
            *size *= tested->value / (double)tested->main_bytes;
        else if (*size < smallest * (double)tested->main_bytes / tested->value)
            return REFUSAL_WHICH_FILE;
    }
    bool is_far_below =
        target->kind == TARGET_FILES && *size > 0 && *size < FAR_BELOW_SHARE * smallest;
    return is_far_below ? REFUSAL_FAR_BELOW : REFUSAL_NONE;
}

/* The whole is fitted too, since it alone has the runs that did not finish. */
static struct forecast forecast_memory(struct prediction *prediction)
{
    const struct sample *sample = prediction->sample;
    const struct fit *whole = prediction->deciding;
    double size = prediction->size.value;
    struct forecast forecast = fit_forecast(whole, size);
    double most_high = forecast.high;
    struct step steps[PARTS_MAX];
    for (size_t i = 0; i < sample->part_count && !forecast.refusal; i++) {
        const struct part *part = &sample->parts[i];
        const struct fit *fit = &whole[FIGURE_COUNT + i];
        struct forecast memory = fit_forecast(fit, size);
        /* One that was too brief to be seen in the smaller tests may grow in proportion. */
        double growth = (fit->most_value > IDLE_PART_BYTES ? fit->most_value : 0) *
                        max_f64(reach_of(size, fit->largest_size) - 1, 0);
        if (memory.refusal == REFUSAL_FEW_SIZES)
            memory = (struct forecast){0, fit->most_value, fit->most_value + growth};
        if (memory.refusal || memory.high > most_high) {
            prediction->deciding = fit;
            most_high = memory.high;
        }
        if (memory.refusal)
            return memory;
        /* The job gets its slack once. */
        memory.high = max_f64(memory.high - fit->precision.slack, memory.expected);
        steps[i] =
            (struct step){part->start_s, part->end_s, part->count > 1, fit->most_value, memory};
    }
    if (sample->part_count > 0 && !forecast.refusal && size > whole->largest_size)
        forecast_raise(&forecast, steps_together(steps, sample->part_count, whole->most_value));
    return forecast;
}

static int64_t bytes_of(double value)
{
    return value < 0 || value > (double)QUANTITY_MAX ? UNKNOWN : (int64_t)(value + 0.5);
}

static void fill_fields(struct prediction *prediction)
{
    static const char *const LAWS[] = {[GROWTH_CONSTANT] = "constant",
                                       [GROWTH_LEVELLING] = "levelling",
                                       [GROWTH_LINEAR] = "linear",
                                       [GROWTH_FASTER] = "faster"};
    struct forecast *forecasts = prediction->forecasts;
    if (!prediction->refusal && !known(bytes_of(forecasts[FIGURE_MEMORY].high)))
        prediction->refusal = forecasts->refusal ? forecasts->refusal : REFUSAL_TOO_LARGE;
    if (forecasts[FIGURE_TIME].high > LONGEST_S)
        forecasts[FIGURE_TIME] = no_forecast(REFUSAL_TOO_LARGE);
    for (enum figure figure = 0; figure < FIGURE_COUNT && prediction->refusal; figure++)
        forecasts[figure] = no_forecast(prediction->refusal);
    double largest_size = prediction->sample->fits->largest_size;
    prediction->predict = prediction->target->text;
    prediction->law = LAWS[fit_growth(prediction->deciding)];
    prediction->times_largest =
        largest_size > 0 ? reach_of(prediction->size.value, largest_size) : UNKNOWN;
    prediction->fitted_runs = prediction->sample->finished_runs;
    prediction->low_bytes = bytes_of(forecasts[FIGURE_MEMORY].low);
    prediction->expected_bytes = bytes_of(forecasts[FIGURE_MEMORY].expected);
    prediction->high_bytes = bytes_of(forecasts[FIGURE_MEMORY].high);
    prediction->expected_gpu_bytes = bytes_of(forecasts[FIGURE_GPU].expected);
    prediction->high_gpu_bytes = bytes_of(forecasts[FIGURE_GPU].high);
}

struct prediction *predictions_of(struct arena *arena, const struct group *group,
                                  const struct group *lead, const struct query *query)
{
    struct prediction *predictions = arena_take(arena, query->count, sizeof *predictions);
    struct sizing *sizing = arena_take(arena, 1, sizeof *sizing);
    *sizing = sizing_of(arena, group, lead ? lead : group);
    const struct sample *samples[SIZE_KIND_COUNT] = {NULL};
    for (size_t i = 0; i < query->count; i++) {
        const struct target *target = &query->targets[i];
        struct input_size size = size_of_target(target, sizing);
        if (!samples[size.kind])
            samples[size.kind] = sample_take(arena, group, sizing, size.kind);
        const struct sample *sample = samples[size.kind];
        struct prediction *prediction = &predictions[i];
        *prediction = (struct prediction){*group, sample, target, size};
        prediction->role = lead ? PREDICTED_STEP : PREDICTED_ALONE;
        prediction->deciding = &sample->fits[FIGURE_MEMORY];
        prediction->is_in_bytes =
            size.kind != SIZE_IN_COUNTS &&
            (target->kind == TARGET_BYTES || target->kind == TARGET_FILES ||
             (sample->input && sample->input->detail->input_unit == INPUT_UNIT_BYTES));
        prediction->refusal = compare_size(prediction);
        for (enum figure figure = 0; figure < FIGURE_COUNT && !prediction->refusal; figure++)
            prediction->forecasts[figure] =
                figure == FIGURE_MEMORY
                    ? forecast_memory(prediction)
                    : fit_forecast(&sample->fits[figure], prediction->size.value);
        fill_fields(prediction);
    }
    return predictions;
}

/* That of the heaviest step or of one that is refused, with the figures of all. */
static struct prediction prediction_of_job(const struct job_steps *job,
                                           struct prediction *const *of_steps, size_t target)
{
    const struct prediction *heaviest = &of_steps[0][target];
    struct step steps[PARTS_MAX];
    struct forecast forecasts[FIGURE_COUNT] = {[FIGURE_GPU] = no_forecast(REFUSAL_NONE),
                                               no_forecast(REFUSAL_NONE)};
    for (size_t i = 0; i < job->count; i++) {
        const struct prediction *step = &of_steps[i][target];
        if (!heaviest->refusal && (step->refusal || step->high_bytes > heaviest->high_bytes))
            heaviest = step;
        const struct job_run *run = job->latest[i];
        steps[i] = (struct step){run->start, run->start + run->elapsed_s,
                                 .memory = step->forecasts[FIGURE_MEMORY]};
        double repeats = (double)divide_up(job->groups[i]->run_count, job->lead->run_count);
        forecast_add(&forecasts[FIGURE_TIME], step->forecasts[FIGURE_TIME], repeats);
        forecast_raise(&forecasts[FIGURE_GPU], step->forecasts[FIGURE_GPU]);
        forecast_raise(&forecasts[FIGURE_VIRTUAL], step->forecasts[FIGURE_VIRTUAL]);
    }
    struct prediction whole = *heaviest;
    const char *job_name = job->latest[0]->entries[0]->names->job_name;
    whole.role = PREDICTED_JOB;
    whole.group.name = job_name ? job_name : "job";
    forecasts[FIGURE_MEMORY] = steps_together(steps, job->count, 0);
    if (!whole.refusal)
        memcpy(whole.forecasts, forecasts, sizeof forecasts);
    fill_fields(&whole);
    return whole;
}

void predictions_for_each(const struct collection *collection, const struct query *query,
                          predictions_taker take, void *state)
{
    struct job_steps job = job_steps_of(collection);
    SCOPED(arena) arena = {0};
    bool goes_on = true;
    for (size_t i = 0, step = 0; i < collection->group_count && goes_on; i++) {
        if (job.groups[step] == &collection->groups[i])
            step++;
        else
            goes_on = take(predictions_of(&arena, &collection->groups[i], NULL, query), state);
        arena_free(&arena);
    }
    struct prediction *of_steps[PARTS_MAX];
    for (size_t i = 0; i < job.count && goes_on; i++)
        goes_on = take(of_steps[i] = predictions_of(&arena, job.groups[i], job.lead, query), state);
    if (job.count > 0 && goes_on) {
        struct prediction *of_job = arena_take(&arena, query->count, sizeof *of_job);
        for (size_t i = 0; i < query->count; i++)
            of_job[i] = prediction_of_job(&job, of_steps, i);
        take(of_job, state);
    }
}

/* The margin goes on what is expected. A range that is wider than the margin is a margin itself. */
static double need_for(struct forecast forecast, const struct policy *policy)
{
    return max_f64(forecast.expected, forecast.high / margin_factor(policy));
}

void record_like(struct record *record, const struct record *test)
{
    record_init(record);
    record->schema = test->schema;
    record->version = test->version;
    record->command = test->command;
    record->label = test->label;
    record->tool = test->tool;
    record->source = test->source;
    record->scheduler = test->scheduler;
    record->cpus = test->cpus;
    record->limit_per_cpu = test->limit_per_cpu;
    record->limit_gpus = test->limit_gpus;
    record->select = test->select;
    record->node_bytes = test->node_bytes;
    record->runtime = test->runtime;
}

struct advice prediction_advise(const struct prediction *prediction, const struct policy *policy,
                                struct record *record)
{
    const struct forecast *forecasts = prediction->forecasts;
    const struct job_run *longest = prediction->sample->longest;
    const struct job_run *run = longest ? longest : *prediction->group.runs;
    struct record test;
    job_run_report(run, &test);
    record_like(record, &test);
    record->input_size = prediction->size.value;
    record->input_unit = prediction->is_in_bytes                   ? INPUT_UNIT_BYTES
                         : prediction->size.kind == SIZE_IN_COUNTS ? INPUT_UNIT_COUNT
                                                                   : INPUT_UNIT_UNKNOWN;
    struct usage usage = {0};
    if (!prediction->refusal) {
        usage = job_run_usage(run, &test);
        usage = usage_scaled(&usage, round_up(need_for(forecasts[FIGURE_MEMORY], policy)));
        usage.flags |= USAGE_PREDICTED | (forecasts[FIGURE_TIME].refusal ? USAGE_UNTIMED : 0);
        usage.virtual_bytes = or_zero(bytes_of(need_for(forecasts[FIGURE_VIRTUAL], policy)));
        usage.elapsed_ms = or_zero(scale(1000, need_for(forecasts[FIGURE_TIME], policy)));
    }
    struct advice advice = advice_for(&usage, policy);
    advice_report(&advice, record);
    if (prediction->role == PREDICTED_JOB)
        advice_report_job(&advice, record);
    prediction_notes_add(prediction, &test, record);
    return advice;
}

struct phrase prediction_size_phrase(const struct prediction *prediction, double size)
{
    return amount_phrase(
        (struct amount){min_f64(size, (double)QUANTITY_MAX), prediction->is_in_bytes});
}
