#include "peakmem/report/merge/overlap.h"

#include <float.h>
#include <stdlib.h>

#include "peakmem/base/array.h"

/* So that a run too brief to be timed still has a moment of its own. */
static const double SHORTEST_S = 1e-4;

struct change {
    double at;
    double amount;
};

struct changes {
    struct arena arena;
    struct change *items;
    size_t count;
};

static bool is_placed(const struct entry *entry)
{
    return entry->start >= 0 && entry->elapsed_s >= 0;
}

static double begin_of(const struct entry *entry)
{
    return is_placed(entry) ? entry->start : -DBL_MAX;
}

/* One that had not ended when it last wrote is taken to have kept its last level. */
static double end_of(const struct entry *entry)
{
    return is_placed(entry) && entry->state != STATE_RUNNING
               ? entry->start + max_f64(entry->elapsed_s, SHORTEST_S)
               : DBL_MAX;
}

static void add_change(struct changes *changes, double at, double amount)
{
    if (amount != 0)
        changes->items[changes->count++] = (struct change){at, amount};
}

/* At one moment falls come before rises, so that what ran in turn is not added up. */
static int by_moment(const void *first, const void *second)
{
    const struct change *a = first;
    const struct change *b = second;
    return a->at != b->at ? ORDER_OF(a->at, b->at) : ORDER_OF(a->amount, b->amount);
}

/* When the running total was highest. Frees the changes. */
static double moment_of_highest(struct changes *changes)
{
    qsort(changes->items, changes->count, sizeof *changes->items, by_moment);
    struct change highest = {-DBL_MAX, 0};
    double total = 0;
    for (size_t i = 0; i < changes->count; i++) {
        total += changes->items[i].amount;
        if (total > highest.amount)
            highest = (struct change){changes->items[i].at, total};
    }
    arena_free(&changes->arena);
    return highest.at;
}

/* What a run may have held beyond its peak, it may have held at any time. */
static void add_timeline(struct changes *changes, const struct entry *entry)
{
    struct shape shape = entry_shared_out(entry);
    int64_t doubt_bytes = excess(entry->ceiling_bytes, entry->peak_bytes);
    size_t buckets = shape.levels && is_placed(entry) ? entry->detail->buckets : 1;
    int64_t held_bytes = 0;
    for (size_t i = 0; i < buckets; i++) {
        double at = begin_of(entry) + (double)i * entry->detail->bucket_s;
        int64_t bytes =
            shape_bytes(&shape, buckets > 1 ? shape.levels[i] : SHAPE_FULL) + doubt_bytes;
        /* A last bucket may begin as the run ends. */
        if (i > 0 && at > end_of(entry) - SHORTEST_S) {
            at = end_of(entry) - SHORTEST_S;
            bytes = max_i64(bytes, held_bytes);
        }
        add_change(changes, at, (double)(bytes - held_bytes));
        held_bytes = bytes;
    }
    add_change(changes, end_of(entry), -(double)held_bytes);
}

size_t overlap_at_peak(struct entry **entries, size_t count)
{
    if (count == 1)
        return 1;
    struct changes changes = {0};
    size_t capacity = 0;
    for (size_t i = 0; i < count; i++)
        capacity += entries[i]->detail->buckets + 2;
    changes.items = arena_take(&changes.arena, capacity, sizeof *changes.items);
    for (size_t i = 0; i < count; i++)
        add_timeline(&changes, entries[i]);
    double moment = moment_of_highest(&changes);

    size_t running = 0;
    for (size_t i = 0; i < count; i++) {
        struct entry *entry = entries[i];
        if (begin_of(entry) <= moment && moment < end_of(entry)) {
            entries[i] = entries[running];
            entries[running++] = entry;
        }
    }
    return running ? running : 1;
}
