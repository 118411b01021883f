#include "peakmem/report/predict/fit.h"

enum { CONSTANT, STRAIGHT, SQUARE = 9 };

/* The faster ones are in order of how they grow in the end. Those with a linear share are a program
 * that loads its input and then compares all pairs. */
static const struct curve_shape SHAPES[] = {
    [CONSTANT] = {GROWTH_CONSTANT, 1},
    [STRAIGHT] = {GROWTH_LINEAR, 1},
    {GROWTH_LEVELLING, 0},
    {GROWTH_LEVELLING, 0.5},
    {GROWTH_FASTER, 1.25},
    {GROWTH_FASTER, 1.5},
    {GROWTH_FASTER, 2, 0.75},
    {GROWTH_FASTER, 2, 0.5},
    {GROWTH_FASTER, 2, 0.25},
    [SQUARE] = {GROWTH_FASTER, 2},
    {GROWTH_FASTER, 2.5},
    {GROWTH_FASTER, 3},
};

/* Keeps the logarithm of an empty input finite. */
static const double SMALLEST_REACH = 1e-3;

/* A size that lies far from all others is predicted badly by every law, which says nothing about
 * any of them. */
static const double LARGEST_LEVERAGE = 0.9;

/* Errors within this factor do not tell two laws apart. */
static const double DISTINCT_FACTOR = 1.5;

/* To be expected, a faster law must beat the line by this factor, on sizes that span that one. */
static const double FASTER_FACTOR = 3;
static const double FASTER_SPAN = 2;

/* A step at the largest size looks like a faster law too. A true one shows in the runs below this
 * reach, and foretells the growth of the others: closely to be expected, roughly to be covered. */
static const double FORETOLD_REACH = 0.8;
static const double CLOSE_MISS = 0.2;
static const double ROUGH_MISS = 0.5;

/* A curve whose error is more than this share of its growth is no sign of a bend. */
static const double LOOSEST_FIT = 0.1;

/* Each size beyond three makes a chance bend less likely, down to this part of the noise. */
static const double LEAST_NOISE_PART = 0.25;

/* Growth that is too faint to tell a line from a square leaves the square within this many times
 * the noise of every point. */
static const double FAINT_MISS = 3;

double reach_of(double size, double largest_size)
{
    return largest_size > 0 ? min_f64(size / largest_size, (double)QUANTITY_MAX) : 1;
}

static double shape_at(const struct curve_shape *shape, double reach)
{
    if (shape->growth == GROWTH_CONSTANT)
        return 0;
    if (shape->exponent == 0)
        return log(reach + SMALLEST_REACH);
    /* Exponents are quarters, and pow would be most of the time that a large group takes. */
    int quarters = (int)(4 * shape->exponent);
    double power = (quarters & 2 ? sqrt(reach) : 1) * (quarters & 1 ? sqrt(sqrt(reach)) : 1);
    for (int i = 0; i < quarters / 4; i++)
        power *= reach;
    return shape->linear_share * reach + (1 - shape->linear_share) * power;
}

double law_at(const struct law *law, double reach)
{
    return law->base + law->gain * shape_at(law->shape, reach);
}

/* Least squares. Test sizes mostly double, so the largest runs have the most say. The error of a
 * point that is left out follows from its leverage, with no second fit. */
static struct law fit_shape(const struct curve_shape *shape, const struct point *points,
                            size_t count, double largest_size)
{
    double mean_x = 0;
    double mean_value = 0;
    double x_squares = 0;
    double products = 0;
    /* Welford's running sums, in which close sizes do not cancel each other's digits. */
    for (size_t i = 0; i < count; i++) {
        double x = shape_at(shape, reach_of(points[i].size, largest_size));
        double step = x - mean_x;
        mean_x += step / (double)(i + 1);
        mean_value += (points[i].value - mean_value) / (double)(i + 1);
        x_squares += step * (x - mean_x);
        products += step * (points[i].value - mean_value);
    }
    double inverse_spread = x_squares > 0 ? 1 / x_squares : 0;
    struct law law = {shape, .gain = max_f64(products * inverse_spread, 0)};
    law.base = mean_value - law.gain * mean_x;

    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        double x = shape_at(shape, reach_of(points[i].size, largest_size));
        double leverage = 1 / (double)count + (x - mean_x) * (x - mean_x) * inverse_spread;
        double miss = fabs(points[i].value - law.base - law.gain * x);
        double held_out = miss / (1 - min_f64(leverage, LARGEST_LEVERAGE));
        law.worst_miss = max_f64(law.worst_miss, miss);
        squares += held_out * held_out;
    }
    law.held_out_error = sqrt(squares / (double)count);
    return law;
}

/* By what share of its growth the smaller sizes alone misjudge a law at the largest. */
static double foretelling_miss(const struct law *law, const struct point *points, size_t count)
{
    double largest_size = points[count - 1].size;
    if (largest_size <= 0 || largest_size < FASTER_SPAN * points[0].size)
        return INFINITY;
    while (points[count - 1].size > FORETOLD_REACH * largest_size)
        count--;
    return fabs(fit_shape(law->shape, points, count, largest_size).gain / law->gain - 1);
}

/* From a law that bends upwards, the fastest that fits about as well. Past a square a curve is more
 * often a fixed need that growth has just overtaken, so it has to be the best. */
static const struct law *steepest_from(const struct law *laws, const struct law *bent,
                                       double chance)
{
    const struct law *steepest = bent;
    for (const struct law *law = bent; law <= &laws[SQUARE] && bent != &laws[STRAIGHT]; law++)
        if (law->held_out_error <= DISTINCT_FACTOR * bent->held_out_error + chance / 2)
            steepest = law;
    return steepest;
}

struct law_choice law_choose(const struct point *points, size_t count, struct precision precision)
{
    struct law laws[COUNT_OF(SHAPES)];
    for (size_t i = 0; i < COUNT_OF(SHAPES); i++)
        laws[i] = fit_shape(&SHAPES[i], points, count, points[count - 1].size);

    /* Some curve passes through any three points, so few must bend by more than noise could. */
    double spare = max_f64((double)count - 2, 1);
    double share_noise = precision.noise_share * points[count - 1].value;
    double chance = precision.noise + max_f64(1 / (spare * spare), LEAST_NOISE_PART) * share_noise;
    double least_curve = precision.least_curve + LEAST_NOISE_PART * share_noise;
    double line_error = laws[STRAIGHT].held_out_error;
    const struct law *best = &laws[STRAIGHT];
    const struct law *bent = best;
    for (const struct law *law = best + 1; law < laws + COUNT_OF(laws) && count > 2; law++) {
        double error = law->held_out_error;
        bool is_faster = law->shape->growth == GROWTH_FASTER;
        if (error >= line_error || (is_faster && law->gain < least_curve))
            continue;
        double miss = is_faster ? foretelling_miss(law, points, count) : 0;
        if (error < best->held_out_error && miss < CLOSE_MISS &&
            (is_faster ? FASTER_FACTOR : DISTINCT_FACTOR) * (error + chance) < line_error)
            best = law;
        if (is_faster && law <= &laws[SQUARE] && error < bent->held_out_error &&
            miss < ROUGH_MISS && error < LOOSEST_FIT * law->gain &&
            DISTINCT_FACTOR * (error + chance / 8) < line_error)
            bent = law;
    }
    const struct law *steepest =
        steepest_from(laws, best->shape->growth == GROWTH_FASTER ? best : bent, chance);
    const struct law *square = &laws[SQUARE];
    if (count > 2 && steepest < square && square->gain >= least_curve &&
        square->worst_miss < FAINT_MISS * precision.noise)
        steepest = square;
    if (best->gain == 0 ||
        laws[CONSTANT].held_out_error <= best->held_out_error + 2 * precision.noise)
        best = &laws[CONSTANT];
    return (struct law_choice){laws[STRAIGHT], *best, *steepest};
}
