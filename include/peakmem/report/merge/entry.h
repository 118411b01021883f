/* What merging keeps of one record. A million must fit in memory, so what many records have in
 * common is shared, and what only peakmem measures is held apart. */
#pragma once

#include "peakmem/report/merge/kept_fields.h"
#include "peakmem/report/sources/source.h"

/* From best to worst: a run's is the worst of its entries'. */
enum outcome {
    OUTCOME_SUCCEEDED,
    OUTCOME_UNKNOWN,
    OUTCOME_RUNNING,
    OUTCOME_LOST,
    OUTCOME_FAILED,
    OUTCOME_KILLED,
    OUTCOME_OOM
};

/* A timeline as fractions of its highest value. */
struct shape {
    int64_t high_bytes;
    const uint16_t *levels; /* NULL for one that is level throughout */
};

enum { SHAPE_FULL = UINT16_MAX };

/* These strings and all the others of an entry, but for its job_id, compare by pointer. */
struct entry_names {
    const char *command; /* this and the next two are never NULL */
    const char *program;
    const char *tool;
    const struct source *source; /* NULL for peakmem's own */
    KEPT_NAMES(KEPT_MEMBER)
};

/* Entries that know none of this, as those of a scheduler's listing, share one. */
struct entry_detail {
    KEPT_DETAILS(KEPT_MEMBER)

    size_t part_count;
    const struct part *parts; /* without their commands; tools compare by address */
    size_t input_count;
    const struct input_file *inputs;

    double bucket_s;
    size_t buckets; /* 0 without a timeline */
    struct shape total;
    struct shape shared_out; /* with what others share divided up */
};

struct entry {
    const struct entry_names *names;
    const struct entry_detail *detail;
    const char *host;
    const char *job_id;
    const char *array_job_id;

    double start;
    double elapsed_s;
    double user_s;
    int64_t peak_bytes;
    int64_t ceiling_bytes;
    int64_t limit_bytes;

    int32_t array_task_id;
    int32_t rank;
    int32_t cpus;
    int32_t nodes;
    int32_t time_limit_s;
    int32_t exit_code;

    uint32_t job; /* the same for all entries of one job or array task; 0 outside a job */

    /* For sorting ranks into launches. */
    uint32_t rank_slot;
    uint32_t launch;

    int8_t signal;
    int8_t limit_per_cpu;
    uint8_t outcome; /* this and the next five hold an enum */
    uint8_t state;
    uint8_t killed_for;
    uint8_t coverage;
    uint8_t ceiling_cause;
    uint8_t limit_source;
    bool array_is_waiting; /* a listing has tasks of its array that have not started */
    bool is_nested;        /* its memory is part of another entry's */
};

/* Where entries and all that they share live. Start one as {0}. */
struct entry_store {
    struct arena arena;
    struct lookup names;
    struct text key;
    const struct entry_detail *no_detail;
};

/* `now` is in seconds since the epoch, and tells a lost record from a running one. */
struct entry *entry_of(struct entry_store *store, const struct record *record, double now);

/* Takes what the entry decides of a run into a record that has no more than its node's figures. */
void entry_report(const struct entry *entry, struct record *record);

static inline double entry_end(const struct entry *entry)
{
    return entry->start + max_f64(entry->elapsed_s, 0);
}

static inline bool entry_is_own(const struct entry *entry)
{
    return !entry->names->source;
}

/* A scheduler's account of a whole job. */
static inline bool entry_is_accounting(const struct entry *entry)
{
    return entry->names->source && entry->names->source->is_accounting;
}

static inline int64_t shape_bytes(const struct shape *shape, unsigned level)
{
    return (int64_t)((double)shape->high_bytes * ((double)level / SHAPE_FULL));
}
