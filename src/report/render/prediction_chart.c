#include "peakmem/report/render/charts.h"
#include "peakmem/report/render/prediction_text.h"

enum { WIDTH = 880, HEIGHT = 280, LEFT = 70, RIGHT = 40, TOP = 16, BOTTOM = 28 };
enum { CURVE_STEPS = 120, MOST_TARGETS = 20, X_LABEL_GAP = 80, Y_LABEL_GAP = 34 };

/* Runs that fall on the same few pixels are drawn once. */
enum { CELL = 4, COLUMNS = WIDTH / CELL + 1, ROWS = HEIGHT / CELL + 1 };

/* An axis spans at least this factor, with a little room at each end, and at most that one. */
static const double LEAST_SPAN = 4;
static const double ROOM = 1.15;
static const double MOST_SPAN = 1e12;

enum scale { SCALE_BYTES, SCALE_COUNT, SCALE_SECONDS };

/* Logarithmic, since tests and the real run are far apart. */
struct axis {
    enum scale scale;
    double low;
    double high;
    double low_pixel;
    double high_pixel;
};

struct plot {
    const struct fit *fit;
    struct axis x;
    struct axis y;
};

static void include(struct axis *axis, double value)
{
    if (value <= 0)
        return;
    axis->low = axis->low > 0 ? min_f64(axis->low, value) : value;
    axis->high = max_f64(axis->high, min_f64(value, (double)QUANTITY_MAX));
}

static void widen(struct axis *axis)
{
    include(axis, axis->high > 0 ? axis->high : 1);
    axis->low = clamp_f64(axis->low, axis->high / MOST_SPAN, axis->high);
    double room = max_f64(sqrt(LEAST_SPAN * axis->low / axis->high), ROOM);
    axis->low /= room;
    axis->high *= room;
}

static double pixel_of(const struct axis *axis, double value)
{
    double share =
        log(clamp_f64(value, axis->low, axis->high) / axis->low) / log(axis->high / axis->low);
    return axis->low_pixel + share * (axis->high_pixel - axis->low_pixel);
}

static struct phrase label_of(enum scale scale, double value)
{
    if (scale == SCALE_SECONDS)
        return figure_phrase(FIGURE_TIME, value);
    value = min_f64(value, (double)QUANTITY_MAX);
    return scale == SCALE_BYTES ? round_size_phrase(round_up(value))
                                : amount_phrase((struct amount){value, false});
}

/* 1, 2, 5, 10 and so on, of each unit in turn. */
static double tick_at(enum scale scale, int index)
{
    static const double DIGITS[] = {1, 2, 5};
    int decades = index / 3;
    double digit = DIGITS[index % 3];
    if (scale == SCALE_BYTES) {
        int units = decades / 3;
        return digit * pow(10, decades % 3) * pow(1024, units);
    }
    double value = digit * pow(10, decades - 4);
    if (scale == SCALE_COUNT || value < 100)
        return value;
    return value < 10000 ? value / 100 * 60 : value / 10000 * 3600;
}

static void add_ticks(struct text *out, const struct axis *axis, bool is_vertical)
{
    double last_pixel = -WIDTH;
    for (int i = 0; tick_at(axis->scale, i) <= axis->high; i++) {
        double value = tick_at(axis->scale, i);
        double pixel = pixel_of(axis, value);
        if (value < axis->low ||
            fabs(pixel - last_pixel) < (is_vertical ? Y_LABEL_GAP : X_LABEL_GAP))
            continue;
        last_pixel = pixel;
        double x = is_vertical ? LEFT : pixel;
        double y = is_vertical ? pixel : HEIGHT - BOTTOM;
        text_printf(
            out,
            "<path class=\"grid\" d=\"M%.1f %.1f%c%d\"/><text x=\"%.1f\" y=\"%.1f\" class=\"%s\">",
            x, y, is_vertical ? 'H' : 'V', is_vertical ? WIDTH - RIGHT : TOP,
            is_vertical ? x - 8 : x, y + (is_vertical ? 4 : 20), is_vertical ? "end" : "middle");
        text_printf(out, "%s</text>", label_of(axis->scale, value).text);
    }
}

static void add_vertex(struct text *out, const struct plot *plot, double size, double value)
{
    text_printf(out, " %.1f,%.1f", pixel_of(&plot->x, size), pixel_of(&plot->y, value));
}

/* Along the top of the range and back along its bottom, as far as there is a forecast. */
static void add_fit(struct text *out, const struct plot *plot, double from_size, double to_size)
{
    double sizes[CURVE_STEPS + 1];
    struct forecast forecasts[CURVE_STEPS + 1];
    int count = 0;
    for (int i = 0; i <= CURVE_STEPS; i++) {
        sizes[count] =
            min_f64(from_size * pow(to_size / from_size, (double)i / CURVE_STEPS), to_size);
        forecasts[count] = fit_forecast(plot->fit, sizes[count]);
        count += !forecasts[count].refusal;
    }
    text_add(out, "<polygon class=\"range\" points=\"");
    for (int i = 0; i < count; i++)
        add_vertex(out, plot, sizes[i], forecasts[i].high);
    for (int i = count; i-- > 0;)
        add_vertex(out, plot, sizes[i], forecasts[i].low);
    text_add(out, "\"/><polyline class=\"fit\" points=\"");
    for (int i = 0; i < count; i++)
        add_vertex(out, plot, sizes[i], forecasts[i].expected);
    text_add(out, "\"/>");
}

static void add_mark(struct text *out, const struct plot *plot, const char *class,
                     const char *words, struct point point)
{
    text_printf(
        out,
        "<circle class=\"%s\" cx=\"%.1f\" cy=\"%.1f\" r=\"4\"><title>%s: %s%s</title></circle>",
        class, pixel_of(&plot->x, point.size), pixel_of(&plot->y, point.value),
        label_of(plot->x.scale, point.size).text, words, label_of(plot->y.scale, point.value).text);
}

/* Finished runs, then the others. */
static struct point run_at(const struct observations *seen, size_t index)
{
    return index < seen->count ? seen->points[index]
                               : (struct point){seen->bounds[index - seen->count].size,
                                                seen->bounds[index - seen->count].value};
}

static void add_plot(struct text *out, const struct prediction *predictions, size_t count,
                     enum figure figure, const char *title)
{
    struct plot plot = {&predictions->sample->fits[figure],
                        {predictions->is_in_bytes ? SCALE_BYTES : SCALE_COUNT, .low_pixel = LEFT,
                         .high_pixel = WIDTH - RIGHT},
                        {figure == FIGURE_TIME ? SCALE_SECONDS : SCALE_BYTES,
                         .low_pixel = HEIGHT - BOTTOM, .high_pixel = TOP}};
    const struct observations *seen = &plot.fit->seen;
    for (size_t i = 0; i < seen->count + seen->bound_count; i++) {
        include(&plot.x, run_at(seen, i).size);
        include(&plot.y, run_at(seen, i).value);
    }
    struct point targets[MOST_TARGETS];
    size_t target_count = 0;
    for (size_t i = 0; i < count && target_count < MOST_TARGETS; i++) {
        const struct forecast *forecast = &predictions[i].forecasts[figure];
        if (predictions[i].sample != predictions->sample || forecast->refusal)
            continue;
        targets[target_count++] = (struct point){predictions[i].size.value, forecast->expected};
        include(&plot.x, predictions[i].size.value);
        include(&plot.y, forecast->high);
    }
    struct axis sizes = plot.x;
    include(&plot.y, fit_forecast(plot.fit, sizes.high).high);
    widen(&plot.x);
    widen(&plot.y);

    text_printf(out,
                "<h3>%s against input size</h3>\n<svg viewBox=\"0 0 %d %d\" role=\"img\" "
                "aria-label=\"%s against input size\">",
                title, WIDTH, HEIGHT, title);
    add_ticks(out, &plot.x, false);
    add_ticks(out, &plot.y, true);
    add_fit(out, &plot, sizes.low, sizes.high);
    uint8_t drawn[COLUMNS][ROWS] = {{0}};
    for (size_t i = 0; i < seen->count + seen->bound_count; i++) {
        bool is_bound = i >= seen->count;
        struct point point = run_at(seen, i);
        uint8_t *cell = &drawn[(int)pixel_of(&plot.x, point.size) / CELL]
                              [(int)pixel_of(&plot.y, point.value) / CELL];
        if (*cell != 1 + is_bound)
            add_mark(out, &plot, is_bound ? "bad" : "bar", is_bound ? "at least " : "", point);
        *cell = (uint8_t)(1 + is_bound);
    }
    for (size_t i = 0; i < target_count; i++)
        add_mark(out, &plot, "predicted", "predicted, about ", targets[i]);
    text_add(out, "</svg>\n");
}

void prediction_add_charts(struct text *out, const struct prediction *predictions, size_t count)
{
    static const char *const TITLES[] = {
        [FIGURE_MEMORY] = "Memory", [FIGURE_TIME] = "Time", [FIGURE_GPU] = "GPU memory"};
    const struct sample *sample = predictions->sample;
    for (enum figure figure = 0; figure < COUNT_OF(TITLES); figure++)
        if (fit_growth(&sample->fits[figure]))
            add_plot(out, predictions, count, figure, TITLES[figure]);
    if (fit_growth(&sample->fits[FIGURE_MEMORY]))
        text_printf(
            out,
            "<p class=\"faint\">Dots are measured runs%s. The line is what is expected, and "
            "the band its range%s. Both axes are logarithmic.</p>\n",
            sample->run_count > sample->finished_runs ? ", red if they did not finish" : "",
            count ? "; a ring is a prediction" : "");
}

void prediction_add_group_charts(struct text *out, const struct group *group)
{
    SCOPED(arena) arena = {0};
    struct query largest_run = {&(struct target){"1x", TARGET_MULTIPLE, 1}, 1};
    prediction_add_charts(out, predictions_of(&arena, group, NULL, &largest_run), 0);
}
