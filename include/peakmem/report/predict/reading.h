/* How a figure grows beyond the runs, read from their upper edge. One run may be odd: it found its
 * output and did nothing, or shared its node. So there is a reading without it too. Pure. */
#pragma once

#include "peakmem/report/predict/law.h"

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
