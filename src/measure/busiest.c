#include "peakmem/measure/summary.h"

static const double LENGTHS_S[STRETCH_LENGTHS] = {1, 4, 16, 64, 256};

/* A burst shorter than this share of the run would add little to its time on fewer CPUs. */
static const double SUSTAINED_SHARE = 0.005;

void busiest_add(struct busiest *busiest, double at_s, double cpu_s)
{
    busiest->at_s = at_s;
    busiest->cpu_s += cpu_s;
    for (size_t i = 0; i < STRETCH_LENGTHS; i++) {
        struct stretch *stretch = &busiest->stretches[i];
        if (at_s - stretch->from_s < LENGTHS_S[i])
            continue;
        double cpus = (busiest->cpu_s - stretch->from_cpu_s) / (at_s - stretch->from_s);
        *stretch = (struct stretch){at_s, busiest->cpu_s, max_f64(stretch->highest_cpus, cpus)};
    }
}

double busiest_cpus(const struct busiest *busiest)
{
    if (busiest->at_s <= 0)
        return UNKNOWN;
    size_t i = STRETCH_LENGTHS - 1;
    while (i > 0 && LENGTHS_S[i] > SUSTAINED_SHARE * busiest->at_s)
        i--;
    const struct stretch *stretch = &busiest->stretches[i];
    double open_cpus = (busiest->cpu_s - stretch->from_cpu_s) / LENGTHS_S[i];
    return max_f64(max_f64(stretch->highest_cpus, open_cpus), busiest->cpu_s / busiest->at_s);
}
