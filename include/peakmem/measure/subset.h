/* The peak of some of the tree's processes, such as one command of a script. It makes no estimate
 * of its own: it adds up the estimator's accounts of those processes. Pure.
 *
 * At each tick: subset_add for each member, then subset_finish. */
#pragma once

#include "peakmem/measure/estimator.h"

/* What the estimator found for the whole tree at this tick. */
struct whole_tree {
    const struct estimate *estimate;
    double corroborated_share[KIND_COUNT]; /* of the doubt */
    int64_t certain_bytes;
    int64_t rise_bytes;      /* of a process's growth above the tick before, since freed; or 0 */
    int64_t runs_with_exits; /* with just one, unseen last growth can only be its own */
    bool has_walk;
};

struct subset_marks {
    int64_t peak_bytes;
    int64_t ceiling_bytes;
};

/* Start one as {0}. */
struct subset {
    struct subset_sums {
        int64_t processes;
        int64_t certain_bytes[KIND_COUNT];
        int64_t doubt_bytes[KIND_COUNT];
        int64_t most_held_bytes[KIND_COUNT]; /* by one process */
        int64_t page_table_bytes;
        int64_t held_bytes;       /* as if nothing were shared */
        int64_t largest_bytes;    /* one process's high mark */
        int64_t spike_bytes;      /* how far marks that rose since the tick before are above RSS */
        int64_t below_mark_bytes; /* the same for all marks */
        int64_t reaped_faults;
        bool had_exit; /* set by a caller that knows of one which the sums hide */
    } sums;

    /* Of the last tick that was finished. */
    struct subset_level {
        int64_t processes;
        int64_t reaped_faults;
        int64_t certain_bytes;
        struct subset_marks marks;
        bool is_growing; /* when it last had processes */
    } level;

    struct subset_marks marks;
    struct subset_marks confirmed; /* as far as no page walk can take them back */
    int64_t highest_held_bytes;    /* since the last walk */
};

/* `before_bytes` is what the tree held at the tick before. */
struct whole_tree whole_tree_of(const struct members *members, const struct estimate *estimate,
                                int64_t before_bytes, bool has_walk);

void subset_add(struct subset *subset, const struct member *member);

/* Whether a process of it has exited since the tick before, seen or not. */
bool subset_had_exit(const struct subset *subset);

void subset_finish(struct subset *subset, const struct whole_tree *tree);
