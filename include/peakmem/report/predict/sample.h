/* The runs of a group that can be fitted together, and a fit of each of their figures. Pure. */
#pragma once

#include "peakmem/report/merge/group.h"
#include "peakmem/report/predict/fit.h"
#include "peakmem/report/predict/fixed_files.h"

enum figure { FIGURE_MEMORY, FIGURE_TIME, FIGURE_GPU, FIGURE_VIRTUAL, FIGURE_COUNT };

struct sample {
    const struct group *group;
    enum input_unit unit; /* unknown where no run states it, which counts as bytes */
    int64_t run_count;
    int64_t finished_runs;
    const struct job_run *largest; /* of those that finished, or NULL */
    struct fixed_files fixed;      /* left out of every size */
    struct fit fits[FIGURE_COUNT];
    bool commands_differ; /* among the runs that finished */

    /* The runs that are left out, by cause. */
    int64_t unsized_runs;
    int64_t other_unit_runs;
    int64_t other_layout_runs; /* on another number of CPUs or ranks than most */
};

struct sample_options {
    bool of_counts;         /* else of the runs whose size is in bytes */
    bool keeps_fixed_files; /* for a tool that adds up all of a run's files */
};

void sample_take(struct arena *arena, const struct group *group, struct sample_options options,
                 struct sample *sample);

/* The run that stands for the others: the largest that finished, or else the group's latest. */
const struct job_run *sample_example(const struct sample *sample);

/* Whether the runs were over too soon for their time to show any growth. */
bool sample_is_too_brief(const struct sample *sample);

/* Whether any run has a size of that kind, and the kind of the latest that has one. */
bool group_has_sizes(const struct group *group, bool of_counts);
bool group_ends_in_counts(const struct group *group);
