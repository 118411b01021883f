/* From runs of known sizes to what a run of any size will need, with a range. Pure, and the same
 * for memory and time. peakmem.7 gives the method. */
#pragma once

#include "peakmem/report/predict/reading.h"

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
