#include "peakmem/report/merge/nesting.h"

#include <stdlib.h>
#include <string.h>

#include "peakmem/base/arena.h"
#include "peakmem/base/array.h"

/* The outer record's start and end are taken a moment apart from the inner one's. */
static const double SLACK_S = 2;

static int by_start(const void *a, const void *b)
{
    return ORDER_OF((*(struct entry *const *)a)->start, (*(struct entry *const *)b)->start);
}

/* Pids are used again, so of those that had one on a host this is the one that has ended last. */
static const struct entry **holder_of(struct lookup *lookup, const struct entry *entry, int64_t pid)
{
    const uint64_t key[] = {(uintptr_t)entry->host, (uintptr_t)entry->names->user, (uint64_t)pid};
    return lookup_value(lookup, key, sizeof key, sizeof(struct entry *));
}

/* Only an earlier start makes an outer record, so no two can each be inside the other. A record
 * that stopped early has not seen what came after. */
void nesting_mark(struct entry *const *entries, size_t count)
{
    bool has_any = false;
    for (size_t i = 0; i < count; i++)
        has_any |= known(entries[i]->detail->nested_in);
    if (!has_any)
        return;
    struct lookup lookup = {0};
    struct entry **sorted = arena_take(&lookup.arena, count, sizeof(struct entry *));
    memcpy(sorted, entries, count * sizeof(struct entry *));
    qsort(sorted, count, sizeof(struct entry *), by_start);
    for (size_t i = 0; i < count; i++) {
        struct entry *entry = sorted[i];
        const struct entry *outer = *holder_of(&lookup, entry, entry->detail->nested_in);
        entry->is_nested =
            outer && outer->start < entry->start && entry_end(entry) <= entry_end(outer) + SLACK_S;
        if (!known(entry->detail->pid) || entry->start < 0 || !known(entry->peak_bytes))
            continue;
        const struct entry **holder = holder_of(&lookup, entry, entry->detail->pid);
        *holder = *holder && entry_end(*holder) > entry_end(entry) ? *holder : entry;
    }
    lookup_free(&lookup);
}
