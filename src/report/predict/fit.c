#include "peakmem/report/predict/fit.h"

/* Close sizes, as a workflow's samples have, still cover a sample that is a little larger. */
static const double CLOSE_REACH = 1.25;

/* What does not grow gets this part of the widening. */
static const double BASE_WIDENING = 0.5;

/* Where the tests allow this many times their plain reading, covering it is no answer. */
static const double MOST_DOUBT = 8;

/* The scatter of large runs says little about small ones, which get at most this factor over the
 * next few that are larger. */
static const double NEIGHBOUR_FACTOR = 1.25;
enum { NEIGHBOURS = 3 };

/* The same guess as after any run that is killed at its limit. */
static const double RAN_OUT_FACTOR = 2;

/* A formula is worth having where the law falls by this share over the sizes seen. */
static const double NOTABLE_SHARE = 0.2;

static int by_size(const void *first, const void *second)
{
    const struct point *a = first;
    const struct point *b = second;
    return a->size == b->size ? ORDER_OF(b->value, a->value) : ORDER_OF(a->size, b->size);
}

/* A fitted line may fall below zero. */
static double trend_at(const struct fit *fit, double size)
{
    return max_f64(law_at(&fit->trend, reach_of(size, fit->largest_size)), fit->least_value);
}

/* The worst miss so far is passed by one run in as many as were seen, so a standard deviation is
 * added. A constant's worst miss is the largest value of all, which needs none. */
static void measure_scatter(struct fit *fit)
{
    double squares = 0;
    for (size_t i = 0; i < fit->seen.count; i++) {
        double miss = fit->seen.points[i].value - trend_at(fit, fit->seen.points[i].size);
        squares += miss * miss;
        fit->above = max_f64(fit->above, miss);
        fit->below = max_f64(fit->below, -miss);
    }
    if (fit->trend.shape->growth != GROWTH_CONSTANT)
        fit->above += sqrt(squares / max_f64((double)fit->seen.count - 2, 1));
}

struct fit fit_of(struct observations seen, struct precision precision)
{
    struct fit fit = {seen, precision};
    if (seen.count == 0)
        return fit;
    qsort(seen.points, seen.count, sizeof *seen.points, by_size);
    fit.least_value = seen.points[0].value;
    EACH (point, seen.points, seen.count) {
        point->most = fit.most_value = max_f64(fit.most_value, point->value);
        fit.least_value = min_f64(fit.least_value, point->value);
        fit.size_count += point == seen.points || point->size != fit.largest_size;
        fit.largest_size = point->size;
    }
    fit.readings = readings_of(seen.points, seen.count, precision);
    fit.trend = law_choose(seen.points, seen.count, precision).best;
    measure_scatter(&fit);
    return fit;
}

enum growth fit_growth(const struct fit *fit)
{
    return fit->size_count < FEWEST_SIZES ? GROWTH_UNKNOWN
                                          : fit->readings.each->laws.best.shape->growth;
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
    double by_trend = trend_at(fit, size);
    double expected = max_f64(min_f64(by_trend, points[next].most), needed);
    /* Two sizes do not show the way between them. */
    double high = fit->size_count < FEWEST_SIZES ? points[next].most : by_trend + fit->above;
    if (next + NEIGHBOURS <= fit->seen.count)
        high = min_f64(high, NEIGHBOUR_FACTOR * points[next + NEIGHBOURS - 1].most);
    return (struct forecast){min_f64(max_f64(by_trend - fit->below, fit->least_value), expected),
                             expected, max_f64(high, expected) + fit->precision.slack};
}

static double widening_at(const struct fit *fit, double reach)
{
    return fit->precision.widening * log(max_f64(reach, 1));
}

static double high_by(const struct fit *fit, const struct reading *reading, const struct law *law,
                      double size)
{
    double reach = reach_of(size, reading->last.size);
    if (reach <= 1)
        return 0;
    double by_law = law->shape->growth == GROWTH_FASTER ? law_at(law, reach) - law_at(law, 1) : 0;
    double widening = widening_at(fit, reach);
    return reading->last.most * (1 + BASE_WIDENING * widening) +
           max_f64(reading->slope * (reach - 1), by_law) * (1 + widening);
}

static struct forecast forecast_by_law(const struct fit *fit, double size)
{
    const struct reading *all = fit->readings.each;
    struct forecast forecast = forecast_within(fit, min_f64(size, fit->largest_size));
    double reach = reach_of(size, fit->largest_size);
    double by_all = high_by(fit, all, &all->laws.steepest, size);
    if (fit->seen.may_be_start_up && reach > 1)
        by_all = max_f64(by_all, fit->most_value + fit->precision.noise * reach * reach);
    double high = by_all;
    for (const struct reading *other = all + 1; other < all + fit->readings.count; other++)
        high = max_f64(high, high_by(fit, other, &other->laws.steepest, size));
    double plain = max_f64(high_by(fit, all, &all->laws.best, size), forecast.high);
    if (high > MOST_DOUBT * max_f64(plain, fit->precision.negligible))
        forecast.refusal = high > by_all ? REFUSAL_ODD_RUN : REFUSAL_UNCLEAR_GROWTH;
    if (reach > 1) {
        double by_law = law_at(&all->laws.best, reach_of(size, all->last.size));
        double growth = max_f64(by_law - forecast.expected, 0);
        high += forecast.high - forecast.expected;
        forecast.low += growth / (1 + widening_at(fit, reach));
        forecast.expected += growth;
    }
    forecast.high = max_f64(max_f64(forecast.high, high), forecast.expected);
    return forecast;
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
        double way = (size - fit->largest_size) / (bound->size - fit->largest_size);
        least = min_f64(fit->most_value + (bound->value - fit->most_value) * way,
                        bound->value * max_f64(size / bound->size, 1));
    }
    forecast->follows_bound |= least > forecast->expected;
    forecast->expected = max_f64(forecast->expected, least);
    double factor = max_f64(bound->ran_out ? RAN_OUT_FACTOR : 1,
                            1 + widening_at(fit, reach_of(size, fit->largest_size)));
    forecast->high = max_f64(forecast->high, least * factor);
}

static bool shows_law(const struct fit *fit)
{
    return fit->seen.count > 0 && fit->readings.each[fit->readings.count - 1].has_enough_sizes;
}

struct forecast fit_forecast(const struct fit *fit, double size)
{
    double most_reach = fit->size_count < FEWEST_SIZES ? 1 : CLOSE_REACH;
    if (fit->seen.count == 0)
        return no_forecast(REFUSAL_FEW_SIZES);
    if (size > most_reach * fit->largest_size && !shows_law(fit))
        return no_forecast(fit->readings.odd.size >= 0 && fit->size_count >= FEWEST_SIZES
                               ? REFUSAL_ODD_RUN
                               : REFUSAL_FEW_SIZES);
    struct forecast forecast = forecast_by_law(fit, size);
    for (size_t i = 0; i < fit->seen.bound_count; i++)
        raise_to_bound(fit, &fit->seen.bounds[i], size, &forecast);
    return forecast.refusal ? no_forecast(forecast.refusal) : forecast;
}

double formula_at(const struct formula *formula, double size)
{
    return formula->base + formula->per_unit * size +
           (formula->gain > 0 ? formula->gain * pow(size / formula->gain_size, formula->exponent)
                              : 0);
}

struct formula fit_formula(const struct fit *fit)
{
    if (!shows_law(fit))
        return (struct formula){0};
    double far_size = USUAL_REACH * fit->largest_size;
    const struct reading *reading = fit->readings.each;
    EACH (other, fit->readings.each, fit->readings.count)
        if (high_by(fit, other, &other->laws.steepest, far_size) >
            high_by(fit, reading, &reading->laws.steepest, far_size))
            reading = other;
    const struct law *law = &reading->laws.steepest;
    bool is_faster = law->shape->growth == GROWTH_FASTER;
    double smallest = law_at(law, reach_of(fit->seen.points->size, reading->last.size));
    if (reading->last.size <= 0 || (!is_faster && smallest > (1 - NOTABLE_SHARE) * law_at(law, 1)))
        return (struct formula){0};
    double linear_gain = is_faster ? law->gain * law->shape->linear_share : reading->slope;
    return (struct formula){0, linear_gain / reading->last.size,
                            is_faster ? law->gain - linear_gain : 0, reading->last.size,
                            law->shape->exponent};
}
