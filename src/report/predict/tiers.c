#include "peakmem/report/predict/tiers.h"

#include <stdlib.h>
#include <string.h>

#include "peakmem/base/array.h"

/* A further submission is worth the trouble when it saves this share of the whole. */
static const double WORTHWHILE_SHARE = 0.1;

static int by_request(const void *first, const void *second)
{
    return ORDER_OF(((const struct task *)first)->request_bytes,
                    ((const struct task *)second)->request_bytes);
}

/* One item for each request, with the seconds of all tasks that it covers. Requests are round
 * sizes, so there are a few hundred at most. */
static size_t accumulate(struct task *levels, size_t count)
{
    qsort(levels, count, sizeof *levels, by_request);
    size_t last = 0;
    for (size_t i = 1; i < count; i++) {
        double seconds = levels[last].seconds + levels[i].seconds;
        last += levels[i].request_bytes != levels[last].request_bytes;
        levels[last] = (struct task){.request_bytes = levels[i].request_bytes, .seconds = seconds};
    }
    return last + 1;
}

/* What the tasks up to `level` save by asking for that in place of the level `above`. */
static double saving(const struct task *level, const struct task *above)
{
    return (double)(above->request_bytes - level->request_bytes) * level->seconds;
}

struct tiers tiers_of(struct arena *arena, const struct task *tasks, size_t count)
{
    struct task *levels =
        memcpy(arena_take(arena, count, sizeof *tasks), tasks, count * sizeof *tasks);
    const struct task *top = &levels[accumulate(levels, count) - 1];
    double whole = (double)top->request_bytes * top->seconds;

    struct tiers best = {1, {top->request_bytes}};
    double best_gain = 0;
    for (const struct task *middle = levels; middle < top; middle++) {
        for (const struct task *low = levels; low <= middle; low++) {
            struct tiers tiers = {3,
                                  {low->request_bytes, middle->request_bytes, top->request_bytes}};
            if (low == middle)
                tiers = (struct tiers){2, {middle->request_bytes, top->request_bytes}};
            tiers.saved_byte_seconds = saving(low, middle) + saving(middle, top);
            tiers.saved_share = tiers.saved_byte_seconds / whole;
            double gain = tiers.saved_share - WORTHWHILE_SHARE * (double)(tiers.count - 1);
            if (gain > best_gain) {
                best = tiers;
                best_gain = gain;
            }
        }
    }
    return best;
}

size_t tier_of(const struct tiers *tiers, const struct task *task)
{
    size_t tier = 0;
    while (tiers->request_bytes[tier] < task->request_bytes)
        tier++;
    return tier;
}
