#include "peakmem/report/predict/fit.h"

#include <math.h>
#include <stdlib.h>

#include "peakmem/base/array.h"

/* Sizes show a law when there are three, each this factor from the next and spanning that. */
enum { FEWEST_SIZES = 3 };
static const double DISTINCT_STEP = 1.1;
static const double ENOUGH_SPAN = 2;

/* Closer sizes, as a workflow's samples have, still cover a sample that is a little larger. */
static const double CLOSE_REACH = 1.25;

/* Programs level off, step, or are flat until the input outweighs an index. So growth beyond the
 * tests is taken from the runs within this factor of the largest. */
static const double TOP_SPAN = 4;

/* The range grows by this share each time that the reach grows e-fold: by 38% at 10, 77% at 100.
 * That also covers n log n. */
static const double WIDENING = 1.0 / 6;

/* The scatter of large runs says little about small ones, which get at most this factor over the
 * next few that are larger. */
static const double NEIGHBOUR_FACTOR = 1.5;
enum { NEIGHBOURS = 3 };

/* The same guess as after any run that is killed at its limit. */
static const double RAN_OUT_FACTOR = 2;

/* A formula is worth having where the law falls by this share over the sizes seen. */
static const double NOTABLE_SHARE = 0.2;

static int by_size(const void *first, const void *second)
{
    return ORDER_OF(((const struct point *)first)->size, ((const struct point *)second)->size);
}

static int bounds_by_size(const void *first, const void *second)
{
    return ORDER_OF(((const struct lower_bound *)first)->size,
                    ((const struct lower_bound *)second)->size);
}

static void arrange(struct point *points, size_t count)
{
    size_t sorted = 1;
    while (sorted < count && points[sorted - 1].size <= points[sorted].size)
        sorted++;
    if (sorted < count)
        qsort(points, count, sizeof *points, by_size);
    double most = 0;
    for (size_t first = 0, end = 0; first < count;) {
        while (end < count && points[end].size == points[first].size)
            most = max_f64(most, points[end++].value);
        while (first < end)
            points[first++].most = most;
    }
}

static size_t count_distinct(const struct point *points, size_t count)
{
    size_t distinct = 1;
    for (size_t i = 1, last = 0; i < count; i++) {
        if (points[i].size > DISTINCT_STEP * points[last].size) {
            distinct++;
            last = i;
        }
    }
    return distinct;
}

static void judge_support(struct fit *fit)
{
    const struct point *points = fit->seen.points;
    int64_t lacking = excess(FEWEST_SIZES, (int64_t)count_distinct(points, fit->seen.count));
    fit->lacking_sizes = max_i64(lacking, fit->largest_size < ENOUGH_SPAN * points[0].size);
    fit->support = fit->size_count < FEWEST_SIZES ? SUPPORT_FEW_SIZES
                   : fit->lacking_sizes > 0       ? SUPPORT_CLOSE_SIZES
                                                  : SUPPORT_ENOUGH;
}

/* A fitted line may fall below zero. */
static double law_value(const struct fit *fit, double reach)
{
    return max_f64(law_at(&fit->laws.best, reach), fit->least_value);
}

/* The worst miss so far is passed by one run in as many as were seen, so a standard deviation is
 * added. A constant's worst miss is the largest value of all, which needs none. */
static void measure_scatter(struct fit *fit)
{
    double squares = 0;
    for (size_t i = 0; i < fit->seen.count; i++) {
        const struct point *point = &fit->seen.points[i];
        double miss = point->value - law_value(fit, reach_of(point->size, fit->largest_size));
        squares += miss * miss;
        fit->above = max_f64(fit->above, miss);
        fit->below = max_f64(fit->below, -miss);
    }
    if (fit->laws.best.shape->growth != GROWTH_CONSTANT)
        fit->above += sqrt(squares / max_f64((double)fit->seen.count - 2, 1));
}

static double top_slope_of(const struct fit *fit)
{
    const struct point *points = fit->seen.points;
    size_t first = fit->seen.count - 1;
    for (size_t sizes = 1; first > 0; first--) {
        double next_size = points[first - 1].size;
        bool is_new = next_size != points[first].size;
        bool has_enough =
            sizes >= FEWEST_SIZES && ENOUGH_SPAN * points[first].size <= fit->largest_size;
        if (is_new && has_enough && TOP_SPAN * next_size < fit->largest_size)
            break;
        sizes += is_new;
    }
    double slope = law_straight(points + first, fit->seen.count - first).gain;
    /* Over close sizes a slope is mostly scatter. */
    if (fit->support != SUPPORT_ENOUGH)
        return min_f64(slope, points[fit->seen.count - 1].most);
    /* Tests that are too small to show any growth may still hide this much. */
    double hidden_slope = fit->precision.noise;
    return max_f64(max_f64(slope, hidden_slope), 2 * (law_value(fit, 1) - law_value(fit, 0.5)));
}

struct fit fit_of(struct observations seen, struct precision precision)
{
    struct fit fit = {seen, precision};
    if (seen.bound_count > 0)
        qsort(seen.bounds, seen.bound_count, sizeof *seen.bounds, bounds_by_size);
    if (seen.count == 0)
        return fit;
    arrange(seen.points, seen.count);
    fit.size_count = count_sizes(seen.points, seen.count);
    fit.largest_size = seen.points[seen.count - 1].size;
    fit.least_value = seen.points[0].value;
    for (size_t i = 1; i < seen.count; i++)
        fit.least_value = min_f64(fit.least_value, seen.points[i].value);
    judge_support(&fit);
    fit.laws = law_choose(seen.points, seen.count, precision);
    measure_scatter(&fit);
    fit.top_slope = top_slope_of(&fit);
    return fit;
}

static size_t count_smaller(const struct fit *fit, double size)
{
    size_t low = 0;
    for (size_t high = fit->seen.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (fit->seen.points[middle].size < size)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* For a size up to the largest. */
static struct forecast forecast_within(const struct fit *fit, double size)
{
    const struct point *points = fit->seen.points;
    size_t next = count_smaller(fit, size);
    double needed = points[next].size == size ? points[next].most
                    : next > 0                ? points[next - 1].most
                                              : 0;
    double by_law = law_value(fit, reach_of(size, fit->largest_size));
    double expected = max_f64(min_f64(by_law, points[next].most), needed);
    /* Two sizes do not show the way between them. */
    double high = fit->support == SUPPORT_FEW_SIZES ? points[next].most : by_law + fit->above;
    if (next + NEIGHBOURS <= fit->seen.count)
        high = min_f64(high, NEIGHBOUR_FACTOR * points[next + NEIGHBOURS - 1].most);
    return (struct forecast){min_f64(max_f64(by_law - fit->below, fit->least_value), expected),
                             expected, max_f64(high, expected) + fit->precision.slack};
}

static double widening_at(double reach)
{
    return 1 + WIDENING * log(max_f64(reach, 1));
}

static struct forecast forecast_beyond(const struct fit *fit, double reach)
{
    struct forecast edge = forecast_within(fit, fit->largest_size);
    const struct law *steepest = &fit->laws.steepest;
    double growth = law_value(fit, reach) - law_value(fit, 1);
    double most_growth = max_f64(fit->top_slope * (reach - 1), growth);
    if (steepest->shape->growth == GROWTH_FASTER)
        most_growth = max_f64(most_growth, law_at(steepest, reach) - law_at(steepest, 1));
    double expected = max_f64(law_value(fit, reach), edge.expected);
    double high = (fit->seen.points[fit->seen.count - 1].most + most_growth) * widening_at(reach);
    return (struct forecast){min_f64(edge.low + growth / widening_at(reach), expected), expected,
                             max_f64(max_f64(high, edge.high + most_growth), expected)};
}

static struct forecast forecast_by_law(const struct fit *fit, double size)
{
    return size <= fit->largest_size ? forecast_within(fit, size)
                                     : forecast_beyond(fit, reach_of(size, fit->largest_size));
}

/* A bound beyond the finished runs that the law falls short of shows growth that they did not:
 * it is followed from the largest of them, and past the bound at most in proportion. */
static void raise_to_bound(const struct fit *fit, const struct lower_bound *bound, double size,
                           struct forecast *forecast)
{
    bool is_beyond = bound->size > fit->largest_size;
    if (size < bound->size && !(is_beyond && size > fit->largest_size))
        return;
    if (size >= bound->size)
        forecast->low = max_f64(forecast->low, bound->value);
    if (bound->value <= forecast_by_law(fit, bound->size).expected)
        return;
    double least = bound->value;
    if (is_beyond) {
        double edge = fit->seen.points[fit->seen.count - 1].most;
        double way = (size - fit->largest_size) / (bound->size - fit->largest_size);
        least = min_f64(edge + (bound->value - edge) * way,
                        bound->value * max_f64(size / bound->size, 1));
    }
    forecast->follows_bound |= least > forecast->expected;
    forecast->expected = max_f64(forecast->expected, least);
    double factor = max_f64(bound->ran_out ? RAN_OUT_FACTOR : 1,
                            widening_at(reach_of(size, fit->largest_size)));
    forecast->high = max_f64(forecast->high, least * factor);
}

struct forecast fit_forecast(const struct fit *fit, double size)
{
    bool is_covered =
        fit->support == SUPPORT_ENOUGH ||
        (fit->support == SUPPORT_CLOSE_SIZES && size <= CLOSE_REACH * fit->largest_size) ||
        (fit->support == SUPPORT_FEW_SIZES && size <= fit->largest_size);
    if (!is_covered)
        return (struct forecast){UNKNOWN, UNKNOWN, UNKNOWN};
    struct forecast forecast = forecast_by_law(fit, size);
    for (size_t i = 0; i < fit->seen.bound_count; i++)
        raise_to_bound(fit, &fit->seen.bounds[i], size, &forecast);
    return forecast;
}

bool fit_safe_line(const struct fit *fit, struct safe_line *line)
{
    if (fit->support != SUPPORT_ENOUGH)
        return false;
    const struct point *points = fit->seen.points;
    double smallest = law_value(fit, points[0].size / fit->largest_size);
    if (smallest > (1 - NOTABLE_SHARE) * law_value(fit, 1))
        return false;
    *line = (struct safe_line){.slope = fit->top_slope / fit->largest_size};
    for (size_t i = 0; i < fit->seen.count; i++)
        line->base = max_f64(line->base, points[i].value - line->slope * points[i].size);
    for (size_t i = 0; i < fit->seen.bound_count; i++) {
        const struct lower_bound *bound = &fit->seen.bounds[i];
        double at = line->base + line->slope * bound->size;
        if (bound->value > at)
            line->base += bound->value * (bound->ran_out ? RAN_OUT_FACTOR : 1) - at;
    }
    return true;
}
