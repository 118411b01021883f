/* An array's tasks in tiers of request: from its past runs, or from a prediction for each. Pure. */
#pragma once

#include "peakmem/report/predict/prediction.h"
#include "peakmem/report/predict/tiers.h"

struct split {
    const char *name;
    const char *array_job_id; /* NULL for a prediction */
    struct task *tasks;       /* by id */
    size_t task_count;
    int64_t unsure_tasks; /* without a figure of their own, and so in the top tier */
    bool lacks_tasks;     /* some are waiting or left no record */
    bool is_timed;        /* else every task counts as equally long */
    struct tiers tiers;
    struct record record; /* with the one request that would cover them all */
    struct advice advice;
};

/* The array tasks among a collection's jobs: array after array, the latest last. */
struct array_tasks {
    const struct job_run **runs;
    size_t count;
};
struct array_tasks array_tasks_of(struct arena *arena, const struct collection *collection,
                                  bool only_latest);

/* Takes the first array off `tasks`. False if none of its tasks has a figure. */
bool split_next_array(struct arena *arena, struct array_tasks *tasks, const struct policy *options,
                      struct split *split);

/* The targets are tasks 1, 2 and so on. False unless each has a request. */
bool split_predictions(struct arena *arena, const struct prediction *predictions,
                       const struct query *query, const struct policy *options,
                       struct split *split);

/* A record that has one tier's request, and points into the split. */
void split_report_tier(const struct split *split, size_t tier, struct record *record);
