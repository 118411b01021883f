/* The most CPUs that a tree kept busy for a sustained stretch. Pure. */
#pragma once

#include "peakmem/base/base.h"

enum { STRETCH_LENGTHS = 5 };

/* Start one as {0}. Several lengths are kept, since what is sustained depends on the run's. */
struct busiest {
    double at_s;
    double cpu_s;
    struct stretch {
        double from_s;
        double from_cpu_s;
        double highest_cpus;
    } stretches[STRETCH_LENGTHS];
};

/* `cpu_s` was used since the last call. */
void busiest_add(struct busiest *busiest, double at_s, double cpu_s);

/* Never below the mean. UNKNOWN before the first call. */
double busiest_cpus(const struct busiest *busiest);
