/* What a run of a given size will need, and the request for it. Pure. */
#pragma once

#include "peakmem/base/amount.h"
#include "peakmem/report/merge/collection.h"
#include "peakmem/report/predict/sample.h"

enum target_kind { TARGET_NUMBER, TARGET_BYTES, TARGET_FILES, TARGET_MULTIPLE };

/* One --predict. */
struct target {
    const char *text;
    enum target_kind kind;
    double value;
    bool is_one_file;
    struct input_file *files; /* where several are named */
    size_t file_count;
};

/* All that is asked. */
struct query {
    struct target *targets;
    size_t count;
    size_t capacity;
    struct arena arena; /* for the targets' files */
};

/* A figure that cannot be told is UNKNOWN. */
struct prediction {
    struct group group; /* first, so that its fields are a prediction's too */
    const struct sample *sample;
    const struct target *target;
    struct amount size;
    bool adds_mates; /* the size is scaled up from one file, since each test read several */
    struct forecast forecasts[FIGURE_COUNT];

    const char *predict;
    const char *law;
    double times_largest;
    int64_t fitted_runs;
    int64_t low_bytes;
    int64_t expected_bytes;
    int64_t high_bytes;
    double low_s;
    double expected_s;
    double high_s;
    int64_t expected_gpu_bytes;
    int64_t high_gpu_bytes;
};

/* A group's fields and a prediction's own. */
const struct field_table *prediction_fields(void);

/* One for each target, in their order. They and their samples live in the arena. */
struct prediction *predictions_of(struct arena *arena, const struct group *group,
                                  const struct query *query);

/* A record with the request and the notes. So that the request can be written like any other, the
 * top of the range stands as its ceiling; prediction_unmeasure takes such figures out again. */
struct advice prediction_advise(const struct prediction *prediction, const struct policy *policy,
                                struct record *record);
/* Whether a time that grew with the input, which brief tests would not show, would overrun the
 * record's request. */
bool prediction_may_overrun(const struct prediction *prediction, const struct record *record);

/* A size in the prediction's unit. */
struct phrase prediction_size_phrase(const struct prediction *prediction, double size);
