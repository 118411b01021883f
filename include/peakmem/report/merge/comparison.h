/* Runs beside earlier ones of the same name, and whether they grew. Pure. */
#pragma once

#include "peakmem/report/merge/collection.h"

#define DEFAULT_TOLERANCE_PERCENT 10.0

/* Less than this comes and goes with libraries and sampling. */
#define SMALLEST_GROWTH_BYTES (16 * MIB)

/* The runs of one name. Those that finished stand for it, unless none did. */
struct side {
    int64_t runs;
    int64_t finished;
    int64_t killed;     /* for memory */
    int64_t unsure;     /* may have needed more than they show */
    int64_t peak_bytes; /* the highest, so the top of their spread */
    int64_t ceiling_bytes;
    int64_t any_peak_bytes; /* of the unfinished too */
    double total_s;
    int64_t timed;
    const struct job_run *heaviest; /* NULL for a part */
};

static inline bool side_is_sure(const struct side *side)
{
    return side->finished > 0 && side->unsure == 0;
}

/* From best to worst. */
enum verdict {
    VERDICT_GONE = 1,
    VERDICT_NEW,
    VERDICT_SHRANK,
    VERDICT_SAME,
    VERDICT_UNKNOWN,
    VERDICT_GREW,
    VERDICT_KILLED
};

extern const char *const VERDICTS[];

struct change {
    const char *name;
    const char *part; /* NULL for the whole */
    struct side before;
    struct side after;

    enum verdict verdict;
    int64_t baseline_peak_bytes;
    int64_t peak_bytes;
    double change_percent;     /* NAN where either peak is unknown or a lower bound */
    double baseline_elapsed_s; /* this and the next are means */
    double elapsed_s;
};

extern const struct field_table CHANGE_FIELDS;

struct comparison {
    struct change *changes; /* by name, each followed by its parts */
    size_t count;
    double tolerance_percent;
    enum verdict verdict; /* the worst; at most VERDICT_NEW if the two have no name in common */
};

/* Lives in the arena of `after`, whose groups get their baseline fields. */
struct comparison comparison_of(const struct collection *before, struct collection *after,
                                double tolerance_percent);
