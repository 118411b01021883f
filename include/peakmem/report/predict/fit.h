/* From runs of known sizes to what a run of any size will need, with a range. Pure, and the same
 * for memory and time. peakmem.7 gives the method. */
#pragma once

#include "peakmem/report/predict/law.h"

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
};

enum support {
    SUPPORT_NONE,        /* no run finished */
    SUPPORT_FEW_SIZES,   /* nothing larger can be predicted */
    SUPPORT_CLOSE_SIZES, /* only what is a little larger */
    SUPPORT_ENOUGH,
};

struct fit {
    struct observations seen; /* in rising order of size */
    struct precision precision;
    enum support support;
    size_t size_count;
    int64_t lacking_sizes; /* how many more, well apart, would be enough */
    double largest_size;
    double least_value;
    struct law_choice laws;
    double below;     /* how far under the law a run may be */
    double above;     /* and how far over */
    double top_slope; /* among the largest runs, for each unit of reach */
};

struct forecast {
    double low;
    double expected;
    double high;
    bool follows_bound; /* an unfinished run needed more than the law gives */
};

/* Sorts both arrays, and points into them. */
struct fit fit_of(struct observations seen, struct precision precision);

/* All UNKNOWN where the runs cannot tell. No figure falls as the size rises. */
struct forecast fit_forecast(const struct fit *fit, double size);

/* A straight line that no run lies above, for a tool that can only be given a formula. */
struct safe_line {
    double base;
    double slope;
};

/* False unless the figure follows the size enough to be worth one. */
bool fit_safe_line(const struct fit *fit, struct safe_line *line);
