#include "peakmem/report/predict/law.h"

#include <math.h>

enum { CONSTANT, STRAIGHT };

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
    {GROWTH_FASTER, 2},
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

/* A wrong faster law multiplies a request, so it must beat the line by this factor, on sizes that
 * span that one. Past a few sizes chance does less, and the factor falls. */
static const double FASTER_FACTOR = 3;
static const double FASTER_SPAN = 2;
static const double FEW_SIZES = 10;

/* A step at the largest size looks like a faster law too. A true one shows in the runs below this
 * reach, and foretells the growth of the others to within that share. */
static const double FORETOLD_REACH = 0.8;
static const double FORETOLD_SHARE = 0.2;

/* Each size beyond three makes a chance bend less likely, down to this part of the noise. */
static const double LEAST_NOISE_PART = 0.25;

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

size_t count_sizes(const struct point *points, size_t count)
{
    size_t sizes = 0;
    for (size_t i = 0; i < count; i++)
        sizes += i == 0 || points[i].size != points[i - 1].size;
    return sizes;
}

struct moments {
    double mean_shape;
    double mean_value;
    double shape_squares;
    double products;
};

static struct moments moments_of(const struct curve_shape *shape, const struct point *points,
                                 size_t count, double largest_size)
{
    /* Taken from the last point, so that close sizes do not cancel each other's digits. */
    const struct point *last = &points[count - 1];
    double origin = shape_at(shape, reach_of(last->size, largest_size));
    struct moments sums = {0};
    for (size_t i = 0; i < count; i++) {
        double x = shape_at(shape, reach_of(points[i].size, largest_size)) - origin;
        double y = points[i].value - last->value;
        sums.mean_shape += x;
        sums.mean_value += y;
        sums.shape_squares += x * x;
        sums.products += x * y;
    }
    double x = sums.mean_shape / (double)count;
    double y = sums.mean_value / (double)count;
    return (struct moments){origin + x, last->value + y, sums.shape_squares - x * sums.mean_shape,
                            sums.products - x * sums.mean_value};
}

/* Least squares. Test sizes mostly double, so the largest runs have the most say. The error of a
 * size that is left out follows from its leverage, with no second fit. */
static struct law fit_shape(const struct curve_shape *shape, const struct point *points,
                            size_t count)
{
    struct moments moments = moments_of(shape, points, count, points[count - 1].size);
    double inverse_spread = moments.shape_squares > 0 ? 1 / moments.shape_squares : 0;
    struct law law = {shape, .gain = max_f64(moments.products * inverse_spread, 0)};
    law.base = moments.mean_value - law.gain * moments.mean_shape;

    double squares = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        double sum = 0;
        while (end < count && points[end].size == points[first].size)
            sum += points[end++].value;
        double runs = (double)(end - first);
        double x = shape_at(shape, reach_of(points[first].size, points[count - 1].size));
        double distance = x - moments.mean_shape;
        double leverage = runs * (1 / (double)count + distance * distance * inverse_spread);
        double kept = 1 - min_f64(leverage, LARGEST_LEVERAGE);
        double miss = sum - runs * (law.base + law.gain * x);
        squares += miss * miss / (runs * kept * kept);
    }
    law.held_out_error = sqrt(squares / (double)count);
    return law;
}

struct law law_straight(const struct point *points, size_t count)
{
    return fit_shape(&SHAPES[STRAIGHT], points, count);
}

static bool foretells_largest(const struct curve_shape *shape, const struct point *points,
                              size_t count)
{
    size_t lower = count;
    while (lower > 1 && points[lower - 1].size > FORETOLD_REACH * points[count - 1].size)
        lower--;
    struct moments below = moments_of(shape, points, lower, points[count - 1].size);
    struct moments above = moments_of(shape, points + lower, count - lower, points[count - 1].size);
    double growth = above.mean_value - below.mean_value;
    return below.shape_squares > 0 &&
           fabs(below.products / below.shape_squares * (above.mean_shape - below.mean_shape) -
                growth) < FORETOLD_SHARE * growth;
}

static bool beats_line(const struct law *law, const struct law *line, const struct point *points,
                       size_t count, size_t sizes, double noise)
{
    double error = law->held_out_error + noise;
    if (law->shape->growth == GROWTH_LEVELLING)
        return DISTINCT_FACTOR * error < line->held_out_error;
    double factor =
        clamp_f64(FASTER_FACTOR * sqrt(FEW_SIZES / (double)sizes), DISTINCT_FACTOR, FASTER_FACTOR);
    return factor * error < line->held_out_error &&
           points[count - 1].size >= FASTER_SPAN * points[0].size &&
           foretells_largest(law->shape, points, count);
}

/* Some curve passes through any three points, so few sizes must bend by more than noise could. */
static double chance_bend(struct precision precision, double largest_value, size_t sizes)
{
    double spare_sizes = (double)sizes - 2;
    double part = max_f64(1 / (spare_sizes * spare_sizes), LEAST_NOISE_PART);
    return precision.noise + part * precision.noise_share * largest_value;
}

struct law_choice law_choose(const struct point *points, size_t count, struct precision precision)
{
    size_t sizes = count_sizes(points, count);
    size_t candidates = sizes > 2 ? COUNT_OF(SHAPES) : STRAIGHT + 1;
    struct law laws[COUNT_OF(SHAPES)];
    for (size_t i = 0; i < candidates; i++)
        laws[i] = fit_shape(&SHAPES[i], points, count);

    struct law best = laws[STRAIGHT];
    bool bends_up = false;
    for (size_t i = STRAIGHT + 1; i < candidates; i++) {
        double noise = chance_bend(precision, points[count - 1].most, sizes);
        bends_up |= SHAPES[i].growth == GROWTH_FASTER &&
                    beats_line(&laws[i], &laws[STRAIGHT], points, count, sizes, precision.noise);
        if (laws[i].held_out_error < best.held_out_error &&
            beats_line(&laws[i], &laws[STRAIGHT], points, count, sizes, noise))
            best = laws[i];
    }
    if (best.gain == 0 ||
        laws[CONSTANT].held_out_error <= best.held_out_error + 2 * precision.noise)
        best = laws[CONSTANT];

    struct law_choice choice = {best, best, bends_up && best.shape->growth != GROWTH_FASTER};
    for (size_t i = 0; i < candidates && best.shape->growth == GROWTH_FASTER; i++)
        if (&SHAPES[i] > best.shape &&
            laws[i].held_out_error <= DISTINCT_FACTOR * best.held_out_error + precision.noise)
            choice.steepest = laws[i];
    return choice;
}
