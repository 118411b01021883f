#include "peakmem/report/predict/fit.h"

/* Sizes are distinct from this factor on, and show a law if they span that one. */
static const double DISTINCT_STEP = 1.1;
static const double ENOUGH_SPAN = 2;

/* The largest sizes say the most, and these span a factor of 400 at least. */
enum { LEVELS_MAX = 64 };

/* A run below this share of a smaller one did not do the work. Where more than a few are, it is
 * that smaller one that is odd. */
static const double IDLE_SHARE = 0.5;
enum { MOST_IDLE_RUNS = 2 };

/* Memory that was flat and then rose by this share has overtaken a fixed need, which hid its
 * slope. Flat is a slope below that share of the next. */
static const double KINK_RISE = 0.1;
static const double KINK_SLOPE_SHARE = 0.4;

/* A run is odd if it misses the law of the others by this share and their own error. Among many
 * sizes that is mostly a change of law, so there it must also contradict another run by the second
 * share, or the others must fit within the third. */
static const double ODD_SHARE = 0.1;
static const double CONTRARY_SHARE = 0.15;
static const double TIDY_SHARE = 0.01;
enum { FEW_LEVELS = 5 };

/* The highest run of each distinct size, and the next highest, whose value is UNKNOWN for none. */
struct levels {
    struct point top[LEVELS_MAX];
    struct point second[LEVELS_MAX];
    size_t first;
};

static void find_levels(const struct point *points, size_t count, struct levels *levels)
{
    size_t at = LEVELS_MAX;
    double level_size = INFINITY;
    for (const struct point *point = points + count; point-- > points;) {
        if (point->size * DISTINCT_STEP < level_size && point->size != level_size) {
            if (at == 0)
                break;
            level_size = point->size;
            levels->top[--at] = *point;
            levels->second[at] = (struct point){0, UNKNOWN};
        } else if (point->value > levels->top[at].value) {
            levels->second[at] = levels->top[at];
            levels->top[at] = *point;
        } else if (point->value > levels->second[at].value) {
            levels->second[at] = *point;
        }
    }
    levels->first = at;
}

static bool is_idle(const struct point *point, struct precision precision)
{
    return point->value + precision.slack / 4 < IDLE_SHARE * point->most;
}

static size_t drop_idle(struct point *points, size_t count, struct precision precision)
{
    size_t idle = 0;
    for (size_t i = 0; i < count; i++) {
        points[i].most = max_f64(points[i].value, i ? points[i - 1].most : 0);
        idle += is_idle(&points[i], precision);
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (idle > MOST_IDLE_RUNS || !is_idle(&points[i], precision))
            points[kept++] = points[i];
    return kept;
}

/* The last point that is well below the one at `index`, or else the first. */
static size_t well_below(const struct point *points, size_t index)
{
    size_t below = index;
    while (below > 0 && points[below].size * sqrt(ENOUGH_SPAN) > points[index].size)
        below--;
    return below;
}

static double chord(const struct point *from, const struct point *to)
{
    return (to->value - from->value) / (to->size - from->size);
}

/* Programs level off, step, or are flat until the input outweighs an index. So the slope is that of
 * the largest runs. */
static double slope_of(const struct point *points, size_t count, const struct law *best,
                       struct precision precision)
{
    const struct point *last = &points[count - 1];
    size_t middle = well_below(points, count - 1);
    size_t first = well_below(points, middle);
    double slope = max_f64(law_choose(points + first, count - first, precision).line.gain,
                           2 * (law_at(best, 1) - law_at(best, 0.5)));
    bool has_kink =
        middle > 0 && last->value > (1 + KINK_RISE) * points[middle].most + precision.noise &&
        fabs(chord(points, &points[middle])) < KINK_SLOPE_SHARE * chord(&points[middle], last);
    return max_f64(slope, has_kink ? last->value : min_f64(precision.unseen, last->most));
}

/* Of the levels, with the highest run of the one at `left_out` taken away. */
static struct reading reading_of(const struct levels *levels, size_t left_out,
                                 struct precision precision)
{
    struct point points[LEVELS_MAX] = {{0}};
    size_t count = 0;
    for (size_t i = levels->first; i < LEVELS_MAX; i++) {
        points[count] = i == left_out ? levels->second[i] : levels->top[i];
        count += points[count].value >= 0;
    }
    count = drop_idle(points, count, precision);
    struct reading reading = {points[count - 1], law_choose(points, count, precision), count};
    reading.slope = slope_of(points, count, &reading.laws.best, precision);
    reading.has_enough_sizes =
        count >= FEWEST_SIZES && reading.last.size >= ENOUGH_SPAN * points[0].size;
    /* Over close sizes a slope is mostly scatter. */
    if (!reading.has_enough_sizes)
        reading.slope = min_f64(reading.slope, reading.last.most);
    return reading;
}

/* Whether two runs show less for more, or a rise that is steeper than a cube's. */
static bool contradict(const struct point *a, const struct point *b)
{
    const struct point *low = a->value < b->value ? a : b;
    const struct point *high = low == a ? b : a;
    double cube = pow(max_f64(reach_of(high->size, low->size), 1), 3);
    return low->value >= 0 && low->value * cube < (1 - CONTRARY_SHARE) * high->value;
}

/* Above 1 if the level's highest run is odd, given the reading of the others. */
static double oddness(const struct levels *levels, size_t index, const struct reading *others,
                      double noise)
{
    const struct law_choice *laws = &others->laws;
    const struct law *law =
        laws->best.held_out_error < laws->steepest.held_out_error ? &laws->best : &laws->steepest;
    const struct point *run = &levels->top[index];
    bool may_be_odd = LEVELS_MAX - levels->first <= FEW_LEVELS ||
                      law->held_out_error < TIDY_SHARE * others->last.value + noise;
    for (size_t i = levels->first; i < LEVELS_MAX; i++)
        may_be_odd |= contradict(run, i == index ? &levels->second[i] : &levels->top[i]);
    if (!others->has_enough_sizes || !may_be_odd)
        return 0;
    double reach = reach_of(run->size, others->last.size);
    double by_law = law_at(law, reach);
    double miss = fabs(run->value - by_law);
    /* Any three runs lie on some curve, so the line has a say too. */
    if (others->count == FEWEST_SIZES)
        miss = min_f64(miss, fabs(run->value - law_at(&laws->line, reach)));
    return miss / (law->held_out_error + ODD_SHARE * fabs(by_law) + noise);
}

struct readings readings_of(const struct point *points, size_t count, struct precision precision)
{
    struct levels levels = {0};
    find_levels(points, count, &levels);
    struct readings readings = {{reading_of(&levels, LEVELS_MAX, precision)}, 1, {UNKNOWN}};
    double most_oddness = 1;
    for (size_t i = LEVELS_MAX; i-- > levels.first && LEVELS_MAX - levels.first >= FEWEST_SIZES;) {
        struct reading others = reading_of(&levels, i, precision);
        double how_odd = oddness(&levels, i, &others, precision.noise);
        if (how_odd > 1 && readings.count < READINGS_MAX)
            readings.each[readings.count++] = others;
        if (how_odd > most_oddness) {
            most_oddness = how_odd;
            readings.odd = levels.top[i];
        }
    }
    for (size_t i = 0; i < count && readings.odd.size < 0; i++)
        if (is_idle(&points[i], precision))
            readings.odd = points[i];
    return readings;
}
