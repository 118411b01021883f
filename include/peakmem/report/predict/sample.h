/* The runs of a group that can be fitted together, and a fit of each of their figures. Pure. */
#pragma once

#include "peakmem/report/predict/fit.h"
#include "peakmem/report/predict/sizing.h"

enum figure { FIGURE_MEMORY, FIGURE_TIME, FIGURE_GPU, FIGURE_VIRTUAL, FIGURE_COUNT };

struct sample {
    const struct sizing *sizing;
    int64_t run_count;
    int64_t finished_runs;
    const struct job_run *longest; /* that finished, or NULL. A rerun that skipped work is not */
    const struct entry *input;     /* what tells its size */
    struct input_size input_size;
    const struct part *parts;
    size_t part_count;
    struct fit *fits;     /* of each figure, and then of each part's memory */
    bool commands_differ; /* between some runs */

    /* The runs that are left out, by cause. */
    int64_t unsized_runs;
    int64_t other_kind_runs;
    int64_t other_layout_runs; /* on another number of CPUs or ranks than most */
};

/* Of the runs whose size compares with that kind. It lives in the arena. */
struct sample *sample_take(struct arena *arena, const struct group *group,
                           const struct sizing *sizing, enum size_kind kind);

/* The figure as a formula of all of a run's input bytes, fixed files included: see fit_formula. */
struct formula sample_formula(const struct group *group, enum figure figure);
