/* How a figure, such as memory or time, depends on the input's size: a choice among a few laws by
 * how each predicts sizes that it was not fitted on. Pure. */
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
