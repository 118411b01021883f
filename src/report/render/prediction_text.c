#include "peakmem/report/render/prediction_text.h"
#include "peakmem/text/layout.h"

enum { NAME_COLUMNS = 160, TARGET_COLUMNS = 60 };

/* Runs that differ by more than this factor are not called alike. */
static const double ALIKE_FACTOR = 1.25;

static const double NOTABLE_PART_SHARE = 0.25;

struct phrase figure_phrase(enum figure figure, double value)
{
    if (figure != FIGURE_TIME)
        return size_phrase(round_up(min_f64(value, (double)QUANTITY_MAX)));
    return value < 60 ? phrase_of("%.2g s", value) : clock_phrase(min_f64(value, INT32_MAX));
}

static bool is_too_brief(const struct fit *time)
{
    return (fit_growth(time) == GROWTH_CONSTANT || fit_growth(time) == GROWTH_LEVELLING) &&
           time->most_value < SHORTEST_TELLING_RUN_S;
}

/* The slope in words that can be checked by hand: "5.4 x input", or "2 KiB x size/1000". */
static struct phrase slope_phrase(const struct prediction *prediction, enum figure figure,
                                  double slope)
{
    bool is_bytes = prediction->is_in_bytes;
    if (figure != FIGURE_TIME && is_bytes)
        return phrase_of(slope < 1000 ? "%.3g x input" : "%.0f x input", slope);
    double step = 1;
    while (slope * step < (figure == FIGURE_TIME ? 0.1 : 100) && step < (double)TIB)
        step *= is_bytes ? 1024 : 1000;
    struct phrase value = figure_phrase(figure, slope * step);
    if (is_bytes)
        return phrase_of("%s per %s of input", value.text, round_size_phrase((int64_t)step).text);
    return step > 1 ? phrase_of("%s x size/%.0f", value.text, step)
                    : phrase_of("%s x size", value.text);
}

static struct phrase law_phrase(const struct prediction *prediction, const struct fit *fit,
                                enum figure figure)
{
    const struct reading *reading = fit->readings.each;
    const struct law *law = &reading->laws.best;
    double highest = fit->most_value;
    struct phrase most = figure_phrase(figure, highest);
    struct phrase base = figure_phrase(figure, fabs(law->base));
    enum growth growth = fit_growth(fit);
    if (growth == GROWTH_LINEAR) {
        struct phrase slope = slope_phrase(
            prediction, figure, min_f64(law->gain / reading->last.size, (double)QUANTITY_MAX));
        if (fabs(law->base) < fit->precision.noise)
            return slope;
        return law->base > 0 ? phrase_of("%s + %s", base.text, slope.text)
                             : phrase_of("%s, less %s", slope.text, base.text);
    }
    if (figure == FIGURE_TIME && is_too_brief(fit))
        return phrase_of("up to %s, too brief to show how it grows", most.text);
    if (growth == GROWTH_CONSTANT && highest > ALIKE_FACTOR * fit->least_value)
        return phrase_of("%s to %s, with no steady growth",
                         figure_phrase(figure, fit->least_value).text, most.text);
    if (growth == GROWTH_CONSTANT)
        return phrase_of("up to %s, whatever the input", most.text);
    if (growth == GROWTH_LEVELLING)
        return phrase_of("up to %s, and levelling off", most.text);
    if (growth == GROWTH_FASTER)
        return phrase_of("up to %s, and growing %slike input^%g", most.text,
                         law->shape->linear_share > 0 ? "partly " : "", law->shape->exponent);
    return phrase_of("up to %s", most.text);
}

void prediction_add_laws(struct text *out, const struct prediction *prediction)
{
    static const char *const LABELS[] = {
        [FIGURE_MEMORY] = "memory", [FIGURE_TIME] = "time", [FIGURE_GPU] = "gpu"};
    if (prediction->role == PREDICTED_JOB) {
        text_add(out, "These steps as one job\n");
        return;
    }
    const struct sample *sample = prediction->sample;
    const struct fit *fit = &sample->fits[FIGURE_MEMORY];
    int64_t runs = sample->longest ? sample->finished_runs : prediction->group.run_count;
    escape_terminal_cut(out, prediction->group.name, NAME_COLUMNS);
    text_printf(out, ": %s", counted(runs, "run").text);
    if (sample->longest) {
        text_add(out, prediction->is_in_bytes ? ", on " : ", of size ");
        if (fit->size_count > 1)
            text_printf(out, "%s to ",
                        prediction_size_phrase(prediction, fit->seen.points[0].size).text);
        text_printf(out, "%s%s", prediction_size_phrase(prediction, fit->largest_size).text,
                    prediction->is_in_bytes ? " of input" : "");
        if (sample->run_count > runs)
            text_printf(out, ", and %" PRId64 " that did not finish", sample->run_count - runs);
    }
    text_add_char(out, '\n');
    for (enum figure figure = 0; figure < COUNT_OF(LABELS); figure++)
        if (sample->fits[figure].seen.count > 0)
            layout_entry(out, LABELS[figure], "%s",
                         law_phrase(prediction, &sample->fits[figure], figure).text);
    for (size_t i = 0; i < sample->part_count; i++) {
        const struct fit *part = &fit[FIGURE_COUNT + i];
        const char *tool = sample->parts[i].tool;
        bool is_notable = part == prediction->deciding ||
                          part->most_value >= NOTABLE_PART_SHARE * fit->most_value;
        if (is_notable && strcmp(tool, prediction->group.name) != 0)
            layout_entry(out, "part", "%s: %s", escaped_phrase(tool, TARGET_COLUMNS).text,
                         law_phrase(prediction, part, FIGURE_MEMORY).text);
    }
}

static void add_target(struct text *out, const struct prediction *prediction)
{
    double reach = prediction->times_largest;
    struct phrase size = prediction_size_phrase(prediction, prediction->size.value);
    struct phrase name = escaped_phrase(prediction->predict, TARGET_COLUMNS);
    struct phrase how_far = phrase_of("%s", "");
    if (reach >= 1.05)
        how_far = phrase_of(reach < 9.95 ? ", %.2g times the largest test"
                                         : ", %.0f times the largest test",
                            reach);
    if (prediction->target->kind == TARGET_FILES)
        layout_entry(out, "for", "%s: %s%s", name.text, size.text, how_far.text);
    else if (prediction->size.value < 0)
        layout_entry(out, "for", "%s", name.text);
    else
        layout_entry(out, "for", "%s%s%s", prediction->is_in_bytes ? "" : "size ", size.text,
                     how_far.text);
}

static void add_expected(struct text *out, const struct prediction *prediction)
{
    static const char *const ENDINGS[] = {
        [FIGURE_MEMORY] = "of memory", [FIGURE_TIME] = "of time", [FIGURE_GPU] = "on the GPU"};
    for (enum figure figure = 0; figure < COUNT_OF(ENDINGS); figure++) {
        const struct forecast *forecast = &prediction->forecasts[figure];
        if (forecast->high >= 0 &&
            !(figure == FIGURE_TIME && is_too_brief(&prediction->sample->fits[figure])))
            layout_entry(out, figure ? "" : "expect", "about %s %s (%s to %s)",
                         figure_phrase(figure, forecast->expected).text, ENDINGS[figure],
                         figure_phrase(figure, forecast->low).text,
                         figure_phrase(figure, forecast->high).text);
    }
}

void notes_drop_repeated(struct record *record, struct lookup *said)
{
    size_t kept = 0;
    EACH (note, record->notes, record->note_count)
        if (lookup_add(said, note->text, strlen(note->text)))
            record->notes[kept++] = *note;
    record->note_count = kept;
}

void prediction_add_text(struct text *out, const struct prediction *predictions,
                         const struct query *query, const struct policy *options)
{
    enum prediction_role role = predictions->role;
    SCOPED(lookup) said = {0};
    for (size_t i = 0; i < query->count; i++) {
        const struct prediction *prediction = &predictions[i];
        if (i == 0 || (role != PREDICTED_JOB && prediction->sample != prediction[-1].sample))
            prediction_add_laws(out, prediction);
        struct record record;
        struct advice advice = prediction_advise(prediction, options, &record);
        if (role != PREDICTED_STEP) {
            add_target(out, prediction);
            add_expected(out, prediction);
            layout_request(out, &record, &advice,
                           role == PREDICTED_JOB ? "predicted, for the steps in turn"
                                                 : "predicted, for this command alone");
        } else if (record.request) {
            layout_entry(out, "alone", "%s for %s", record.request,
                         escaped_phrase(prediction->predict, TARGET_COLUMNS).text);
        }
        notes_drop_repeated(&record, &said);
        layout_notes(out, &record);
    }
}
