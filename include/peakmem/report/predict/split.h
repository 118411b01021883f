/* Sorts an array's tasks into at most three tiers of request, so that the least is reserved: from
 * its past runs, or from a prediction for each. Pure. */
#pragma once

#include "peakmem/report/predict/prediction.h"

enum { TIERS_MAX = 3 };

struct task {
    int64_t id;
    int64_t request_bytes;
    double seconds; /* for how long it holds its request; above 0 */
};

struct tiers {
    size_t count;
    int64_t request_bytes[TIERS_MAX]; /* rising; a task is in the first that covers it */
    double saved_share;               /* of what one request for all would reserve */
    double saved_byte_seconds;
};

/* For at least one task. */
struct tiers tiers_of(struct arena *arena, const struct task *tasks, size_t count);

size_t tier_of(const struct tiers *tiers, const struct task *task);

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

/* Returns false to stop. */
typedef bool (*split_taker)(const struct split *split, void *state);

/* For each array that has a task with a figure, the latest last. */
void splits_for_each(const struct collection *collection, bool only_latest, split_taker take,
                     void *state);

/* The targets are tasks 1, 2 and so on. False unless each has a request. */
bool split_predictions(struct arena *arena, const struct prediction *predictions,
                       const struct query *query, const struct policy *policy, struct split *split);

/* A record that has one tier's request, and points into the split. */
void split_report_tier(const struct split *split, size_t tier, struct record *record);
