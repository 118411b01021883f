#include "peakmem/report/merge/nesting.h"

/* The outer record's start and end are taken a moment apart from the inner one's. */
static const double SLACK_S = 2;

/* The entries that had one pid on one host, since pids are used again. */
struct holder {
    const struct entry *entry;
    struct holder *next;
};

static struct holder **holders_of(struct lookup *lookup, const struct entry *entry, int64_t pid)
{
    const uint64_t key[] = {(uintptr_t)entry->host, (uintptr_t)entry->names->user, (uint64_t)pid};
    return lookup_value(lookup, key, sizeof key, sizeof(struct holder *));
}

/* Only an earlier start makes an outer record, so no two can each be inside the other. A record
 * that stopped early has not seen what came after. */
static bool encloses(const struct entry *outer, const struct entry *inner)
{
    return outer->start >= 0 && outer->start < inner->start &&
           entry_end(inner) <= entry_end(outer) + SLACK_S && known(outer->peak_bytes);
}

void nesting_mark(struct entry *const *entries, size_t count)
{
    bool has_any = false;
    for (size_t i = 0; i < count; i++)
        has_any |= known(entries[i]->detail->nested_in);
    if (!has_any)
        return;
    struct lookup lookup = {0};
    for (size_t i = 0; i < count; i++) {
        if (!known(entries[i]->detail->pid))
            continue;
        struct holder **first = holders_of(&lookup, entries[i], entries[i]->detail->pid);
        struct holder *holder = arena_take(&lookup.arena, 1, sizeof *holder);
        *holder = (struct holder){entries[i], *first};
        *first = holder;
    }
    for (size_t i = 0; i < count; i++) {
        struct entry *entry = entries[i];
        const struct holder *holder = *holders_of(&lookup, entry, entry->detail->nested_in);
        for (; holder && !entry->is_nested; holder = holder->next)
            entry->is_nested = encloses(holder->entry, entry);
    }
    lookup_free(&lookup);
}
