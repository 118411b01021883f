/* Sorts tasks into at most three tiers of request, so that the least is reserved. Pure. */
#pragma once

#include "peakmem/base/arena.h"
#include "peakmem/base/quantity.h"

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
