#include "peakmem/report/predict/prediction.h"

#include <string.h>

#include "peakmem/advice/request.h"
#include "peakmem/report/predict/prediction_notes.h"

/* No scheduler takes more. */
static const double LONGEST_S = INT32_MAX;

#define OWN(member, type) FIELD_OF(struct prediction, member, FIELD_##type)

static const struct field FIELDS[] = {
    {OWN(predict, STRING)},           {OWN(law, STRING)},
    {OWN(times_largest, DECIMAL)},    {OWN(fitted_runs, INTEGER)},
    {OWN(low_bytes, BYTES)},          {OWN(expected_bytes, BYTES)},
    {OWN(high_bytes, BYTES)},         {OWN(low_s, DECIMAL)},
    {OWN(expected_s, DECIMAL)},       {OWN(high_s, DECIMAL)},
    {OWN(expected_gpu_bytes, BYTES)}, {OWN(high_gpu_bytes, BYTES)},
};

const struct field_table *prediction_fields(void)
{
    static struct arena arena;
    static struct field_table table;
    if (table.count == 0) {
        size_t count = GROUP_FIELDS.count + COUNT_OF(FIELDS);
        struct field *fields = arena_take(&arena, count, sizeof *fields);
        memcpy(fields, GROUP_FIELDS.fields, GROUP_FIELDS.count * sizeof *fields);
        memcpy(fields + GROUP_FIELDS.count, FIELDS, sizeof FIELDS);
        table = (struct field_table){fields, count};
    }
    return &table;
}

/* A bare number is bytes only for runs that know no count. */
static bool is_of_counts(const struct target *target, const struct group *group)
{
    if (target->kind == TARGET_MULTIPLE)
        return group_ends_in_counts(group);
    return target->kind == TARGET_NUMBER && group_has_sizes(group, true);
}

static void find_size(struct prediction *prediction)
{
    const struct sample *sample = prediction->sample;
    const struct target *target = prediction->target;
    double largest_size = sample->fits[FIGURE_MEMORY].largest_size;
    bool is_in_bytes = target->kind == TARGET_BYTES || target->kind == TARGET_FILES;
    prediction->size =
        (struct amount){target->value, is_in_bytes || sample->unit == INPUT_UNIT_BYTES};
    if (target->kind == TARGET_MULTIPLE)
        prediction->size.value =
            sample->largest ? min_f64(target->value * largest_size, (double)QUANTITY_MAX) : UNKNOWN;
    for (size_t i = 0; i < target->file_count; i++)
        if (fixed_files_have(&sample->fixed, &target->files[i]))
            prediction->size.value =
                max_f64(prediction->size.value - (double)target->files[i].bytes, 0);
    if (!sample->largest || !target->is_one_file || !sample->fixed.sizes_differ)
        return;
    /* Paired reads come as two files, and people name one. */
    size_t alike = 0;
    const struct input_file *main_input =
        fixed_files_main_input(&sample->fixed, sample->largest->entries[0]->detail, &alike);
    size_t first_alike = 0;
    fixed_files_main_input(&sample->fixed, sample->fixed.first_run, &first_alike);
    prediction->adds_mates = alike > 1 && alike == first_alike && alike < INPUTS_MAX - 1;
    if (prediction->adds_mates)
        prediction->size.value *= largest_size / (double)main_input->bytes;
}

/* Of several files that were the same in every run, any one may be the input that is replaced. */
static bool is_comparable(const struct prediction *prediction)
{
    const struct sample *sample = prediction->sample;
    if (!sample->largest)
        return false;
    if (sample->fixed.sizes_differ || prediction->target->kind == TARGET_MULTIPLE)
        return true;
    return count_data_files(sample->largest->entries[0]) < 2;
}

static int64_t bytes_of(double value)
{
    return value < 0 || value > (double)QUANTITY_MAX ? UNKNOWN : (int64_t)(value + 0.5);
}

static double seconds_of(double value)
{
    return value > LONGEST_S ? UNKNOWN : value;
}

static void predict(struct prediction *prediction)
{
    static const char *const LAWS[] = {[GROWTH_CONSTANT] = "constant",
                                       [GROWTH_LEVELLING] = "levelling",
                                       [GROWTH_LINEAR] = "linear",
                                       [GROWTH_FASTER] = "faster"};
    const struct fit *fits = prediction->sample->fits;
    struct forecast *forecasts = prediction->forecasts;
    find_size(prediction);
    double size = prediction->size.value;
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        forecasts[figure] = is_comparable(prediction)
                                ? fit_forecast(&fits[figure], size)
                                : (struct forecast){UNKNOWN, UNKNOWN, UNKNOWN};
    const struct fit *memory = &fits[FIGURE_MEMORY];
    prediction->predict = prediction->target->text;
    if (memory->support > SUPPORT_FEW_SIZES)
        prediction->law = LAWS[memory->laws.best.shape->growth];
    prediction->times_largest =
        memory->largest_size > 0 ? reach_of(size, memory->largest_size) : UNKNOWN;
    prediction->fitted_runs = prediction->sample->finished_runs;
    prediction->low_bytes = bytes_of(forecasts[FIGURE_MEMORY].low);
    prediction->expected_bytes = bytes_of(forecasts[FIGURE_MEMORY].expected);
    prediction->high_bytes = bytes_of(forecasts[FIGURE_MEMORY].high);
    prediction->low_s = seconds_of(forecasts[FIGURE_TIME].low);
    prediction->expected_s = seconds_of(forecasts[FIGURE_TIME].expected);
    prediction->high_s = seconds_of(forecasts[FIGURE_TIME].high);
    prediction->expected_gpu_bytes = bytes_of(forecasts[FIGURE_GPU].expected);
    prediction->high_gpu_bytes = bytes_of(forecasts[FIGURE_GPU].high);
}

struct prediction *predictions_of(struct arena *arena, const struct group *group,
                                  const struct query *query)
{
    struct prediction *predictions = arena_take(arena, query->count, sizeof *predictions);
    struct sample *samples[2] = {NULL, NULL};
    bool of_counts = false;
    for (size_t i = 0; i < query->count; i++) {
        const struct target *target = &query->targets[i];
        if (i == 0 || target->kind != target[-1].kind)
            of_counts = is_of_counts(target, group);
        if (!samples[of_counts]) {
            samples[of_counts] = arena_take(arena, 1, sizeof(struct sample));
            sample_take(arena, group, (struct sample_options){of_counts}, samples[of_counts]);
        }
        predictions[i] = (struct prediction){*group, samples[of_counts], target};
        predict(&predictions[i]);
    }
    return predictions;
}

/* The margin goes on what is expected. A range that is wider than the margin is a margin itself. */
static double need_for(struct forecast forecast, const struct policy *policy)
{
    return max_f64(forecast.expected, forecast.high / margin_factor(policy));
}

/* What the tests say of how the job is asked for, and none of what they measured. */
static struct usage describe_job(const struct prediction *prediction, struct record *record)
{
    const struct sample *sample = prediction->sample;
    struct record test;
    job_run_report(sample_example(sample), &test);
    record_init(record);
    record->schema = test.schema;
    record->version = test.version;
    record->command = test.command;
    record->label = test.label;
    record->tool = test.tool;
    record->source = test.source;
    record->scheduler = test.scheduler;
    record->cpus = test.cpus;
    record->limit_per_cpu = test.limit_per_cpu;
    record->limit_gpus = test.limit_gpus;
    record->select = test.select;
    record->node_bytes = test.node_bytes;
    record->runtime = test.runtime;
    record->input_size = prediction->size.value;
    record->input_unit = prediction->size.is_bytes ? INPUT_UNIT_BYTES : sample->unit;
    return job_run_usage(sample_example(sample), &test);
}

bool prediction_may_overrun(const struct prediction *prediction, const struct record *record)
{
    return known(record->request_s) && sample_is_too_brief(prediction->sample) &&
           prediction->expected_s * prediction->times_largest > (double)record->request_s;
}

struct advice prediction_advise(const struct prediction *prediction, const struct policy *policy,
                                struct record *record)
{
    const struct forecast *forecasts = prediction->forecasts;
    struct usage test = describe_job(prediction, record);
    struct usage usage = {0};
    if (known(prediction->high_bytes)) {
        usage = usage_scaled(&test, round_up(need_for(forecasts[FIGURE_MEMORY], policy)));
        usage.flags |= USAGE_PREDICTED | (prediction->high_s < 0 ? USAGE_UNTIMED : 0);
        usage.virtual_bytes = or_zero(bytes_of(need_for(forecasts[FIGURE_VIRTUAL], policy)));
        usage.elapsed_ms =
            prediction->high_s < 0 ? 0 : scale(1000, need_for(forecasts[FIGURE_TIME], policy));
    }
    struct advice advice = advice_for(&usage, policy);
    advice_report(&advice, record);
    prediction_notes_add(prediction, record);
    return advice;
}

struct phrase prediction_size_phrase(const struct prediction *prediction, double size)
{
    return amount_phrase(
        (struct amount){min_f64(size, (double)QUANTITY_MAX), prediction->size.is_bytes});
}
