/* What a run of a given size will need, and the request for it. Pure. */
#pragma once

#include "peakmem/report/predict/steps.h"

enum target_kind { TARGET_NUMBER, TARGET_BYTES, TARGET_FILES, TARGET_MULTIPLE };

/* One --predict. */
struct target {
    const char *text;
    enum target_kind kind;
    double value;
    bool may_be_millions; /* "20M" */
    bool is_folder;
    struct input_file *files;
    size_t file_count;
};

/* All that is asked. */
struct query {
    struct target *targets;
    size_t count;
    struct arena arena; /* for the targets' files */
};

enum prediction_role { PREDICTED_ALONE, PREDICTED_STEP, PREDICTED_JOB };

/* A figure that cannot be told is UNKNOWN. */
struct prediction {
    struct group group; /* first, so that its fields are a prediction's too */
    const struct sample *sample;
    const struct target *target;
    struct input_size size;
    bool is_in_bytes; /* a table's sizes may be of anything */
    bool adds_mates;  /* the size is scaled up from one file, since each test read several */
    struct forecast forecasts[FIGURE_COUNT];
    enum prediction_role role;
    enum refusal refusal;
    const struct fit *deciding; /* the memory of the whole, or of the part that needs the most */

    const char *predict;
    const char *law;
    double times_largest;
    int64_t fitted_runs;
    int64_t low_bytes;
    int64_t expected_bytes;
    int64_t high_bytes;
    int64_t expected_gpu_bytes;
    int64_t high_gpu_bytes;
};

/* One for each target, in their order. They live in the arena. `lead` is NULL but for a step. */
struct prediction *predictions_of(struct arena *arena, const struct group *group,
                                  const struct group *lead, const struct query *query);

/* Takes one prediction for each target, and returns false to stop. */
typedef bool (*predictions_taker)(const struct prediction *predictions, void *state);

/* For each group in turn; the steps of a job come last, and after them the job. */
void predictions_for_each(const struct collection *collection, const struct query *query,
                          predictions_taker take, void *state);

/* Fills a record with the request and the notes, and with nothing that was measured. */
struct advice prediction_advise(const struct prediction *prediction, const struct policy *policy,
                                struct record *record);

/* For a record whose request, if it gets one, has been decided. `test` is the longest. */
void prediction_notes_add(const struct prediction *prediction, const struct record *test,
                          struct record *record);

/* Starts a record with what `test` says of how its job is asked for. It points into `test`. */
void record_like(struct record *record, const struct record *test);

/* A size in the prediction's unit. */
struct phrase prediction_size_phrase(const struct prediction *prediction, double size);
