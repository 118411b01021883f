/* How a figure, such as memory or time, grows with the size of the input: a choice among a few laws
 * by how each predicts sizes that it was not fitted on. Pure. peakmem.7 gives the method. */
#pragma once

#include "peakmem/base/base.h"

struct point {
    double size;
    double value;
    double most; /* of the values at this size or a smaller one; fit_of fills it in */
};

/* What is known of a figure before any run is seen. All but the share are in the figure's unit. */
struct precision {
    double noise;       /* by which two runs of one thing differ, however small the figure */
    double noise_share; /* and by what share of a large figure */
    double slack;       /* a step that a few runs may well not show */
    double negligible;  /* nobody asks for less */
    double unseen;      /* growth that tests which seem flat may still have */
    double widening;    /* of the growth, each time that the reach grows e-fold */
    double least_curve; /* a smaller rise is no sign of a faster law, however it bends */
};

enum growth { GROWTH_UNKNOWN, GROWTH_CONSTANT, GROWTH_LEVELLING, GROWTH_LINEAR, GROWTH_FASTER };

/* A function of the reach, which is the size over the largest size seen. */
struct curve_shape {
    enum growth growth;
    double exponent; /* 0 stands for the logarithm */
    double linear_share;
};

/* base + gain x shape(reach) */
struct law {
    const struct curve_shape *shape;
    double base;
    double gain; /* never negative */
    double held_out_error;
    double worst_miss;
};

struct law_choice {
    struct law line;
    struct law best;
    struct law steepest; /* that the points do not rule out */
};

/* This takes at least one point, in rising order of size. */
struct law_choice law_choose(const struct point *points, size_t count, struct precision precision);

double law_at(const struct law *law, double reach);

/* Always finite, and 1 where no size seen is above 0. */
double reach_of(double size, double largest_size);

/* How a figure grows beyond the runs, read from their upper edge. One run may be odd: it found its
 * output and did nothing, or shared its node. So there is a reading without it too. Pure. */

/* It takes this many sizes, well apart, to show a law. */
enum { FEWEST_SIZES = 3 };

/* Of two laws, the higher is the one that gives more at this many times the largest size. */
#define USUAL_REACH 8

struct reading {
    struct point last;
    struct law_choice laws; /* their reach is from the last point */
    size_t count;
    double slope; /* the steepest straight growth, for each unit of that reach */
    bool has_enough_sizes;
};

enum { READINGS_MAX = 8 };

struct readings {
    struct reading each[READINGS_MAX]; /* of all runs, and then without each one that is odd */
    size_t count;
    struct point odd; /* the oddest; its size is UNKNOWN if there is none */
};

/* For at least one point, in rising order of size. */
struct readings readings_of(const struct point *points, size_t count, struct precision precision);

/* A run that did not finish needed at least this. */
struct lower_bound {
    double size;
    double value;
    bool ran_out; /* it was stopped for using that much */
};

struct observations {
    struct point *points;
    size_t count;
    struct lower_bound *bounds;
    size_t bound_count;
    bool may_be_start_up; /* nothing shows that the runs did any work, so flat proves little */
};

/* From runs of known sizes to what a run of any size will need, with a range. */
struct fit {
    struct observations seen; /* the points in rising order of size */
    struct precision precision;
    size_t size_count;
    double largest_size;
    double least_value;
    double most_value;
    struct readings readings;
    struct law trend; /* through all runs, for the sizes between them */
    double below;     /* how far under it a run may be */
    double above;     /* and how far over */
};

/* Why there is no request. A fit gives the first three. */
enum refusal {
    REFUSAL_NONE,
    REFUSAL_FEW_SIZES,
    REFUSAL_ODD_RUN,
    REFUSAL_UNCLEAR_GROWTH,
    REFUSAL_NO_SIZE,
    REFUSAL_NONE_FINISHED,
    REFUSAL_OTHER_UNIT,
    REFUSAL_COMPRESSION,
    REFUSAL_WHICH_FILE,
    REFUSAL_NOT_THE_INPUT,
    REFUSAL_FAR_BELOW,
    REFUSAL_TOO_LARGE,
};

struct forecast {
    double low; /* this and the next two are UNKNOWN after a refusal */
    double expected;
    double high;
    enum refusal refusal;
    bool follows_bound; /* an unfinished run needed more than the law gives */
};

static inline struct forecast no_forecast(enum refusal refusal)
{
    return (struct forecast){UNKNOWN, UNKNOWN, UNKNOWN, refusal};
}

/* Sorts the points, and points into both arrays. */
struct fit fit_of(struct observations seen, struct precision precision);

/* No figure falls as the size rises. */
struct forecast fit_forecast(const struct fit *fit, double size);

/* GROWTH_UNKNOWN with fewer than three sizes. */
enum growth fit_growth(const struct fit *fit);

/* base + per_unit x size + gain x (size / gain_size)^exponent */
struct formula {
    double base;
    double per_unit;
    double gain;
    double gain_size;
    double exponent;
};

double formula_at(const struct formula *formula, double size);

static inline bool formula_grows(const struct formula *formula)
{
    return formula->per_unit > 0 || formula->gain > 0;
}

/* For a tool that can only be given a formula: one that grows as the forecast does, with no base
 * yet. {0} unless the figure follows the size enough to be worth one. */
struct formula fit_formula(const struct fit *fit);
