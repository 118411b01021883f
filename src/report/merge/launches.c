/* Sorts records into runs: the ranks of one launch together, each other record by itself. */
#include "peakmem/report/merge/job_run.h"

/* The ranks of a launch start within this long of one another, or else overlap in time. */
static const double TOGETHER_S = 2;

/* With a launch id, even nodes whose clocks disagree by this much belong together. */
static const double ID_HOLDS_S = 7200;

static const struct entry *entry_at(const void *element)
{
    return *(struct entry *const *)element;
}

/* With a launch id, ranks may run different programs; without one, that tells launches apart. */
static int by_key(const struct entry *a, const struct entry *b)
{
    RETURN_UNLESS_EQUAL(source_rank(a->names->source), source_rank(b->names->source));
    RETURN_UNLESS_EQUAL((uintptr_t)a->names->user, (uintptr_t)b->names->user);
    RETURN_UNLESS_EQUAL(known(a->rank), known(b->rank));
    RETURN_UNLESS_EQUAL(a->array_task_id, b->array_task_id);
    RETURN_UNLESS_EQUAL((uintptr_t)a->detail->launch_id, (uintptr_t)b->detail->launch_id);
    RETURN_UNLESS_EQUAL(a->detail->ranks, b->detail->ranks);
    if (a->detail->launch_id)
        return 0;
    RETURN_UNLESS_EQUAL((uintptr_t)a->names->label, (uintptr_t)b->names->label);
    return ORDER_OF((uintptr_t)a->names->program, (uintptr_t)b->names->program);
}

static int by_identity(const struct entry *a, const struct entry *b)
{
    int order = by_key(a, b);
    RETURN_UNLESS_EQUAL(order, 0);
    RETURN_UNLESS_EQUAL(a->rank, b->rank);
    RETURN_UNLESS_EQUAL(a->start, b->start);
    RETURN_UNLESS_EQUAL(a->detail->pid, b->detail->pid);
    if (!known(a->detail->pid))
        RETURN_UNLESS_EQUAL((uintptr_t)a->names->tool, (uintptr_t)b->names->tool);
    return ORDER_OF((uintptr_t)a->host, (uintptr_t)b->host);
}

/* Of two copies of a record, the later comes first. */
static int by_identity_then_age(const void *first, const void *second)
{
    const struct entry *a = entry_at(first);
    const struct entry *b = entry_at(second);
    int order = by_identity(a, b);
    RETURN_UNLESS_EQUAL(order, 0);
    RETURN_UNLESS_EQUAL(a->state == STATE_RUNNING, b->state == STATE_RUNNING);
    RETURN_UNLESS_EQUAL(b->elapsed_s, a->elapsed_s);
    RETURN_UNLESS_EQUAL(b->detail->buckets, a->detail->buckets);
    return ORDER_OF(b->peak_bytes, a->peak_bytes);
}

int entries_by_host(const void *first, const void *second)
{
    const struct entry *a = entry_at(first);
    const struct entry *b = entry_at(second);
    return a->host == b->host ? ORDER_OF(a->rank, b->rank) : compare_strings(a->host, b->host);
}

static int by_start(const void *a, const void *b)
{
    return ORDER_OF(entry_at(a)->start, entry_at(b)->start);
}

static int by_program_then_start(const void *a, const void *b)
{
    RETURN_UNLESS_EQUAL((uintptr_t)entry_at(a)->names->program,
                        (uintptr_t)entry_at(b)->names->program);
    RETURN_UNLESS_EQUAL(entry_at(a)->start, entry_at(b)->start);
    return ORDER_OF(entry_at(a)->rank, entry_at(b)->rank);
}

static int by_launch_then_rank(const void *a, const void *b)
{
    RETURN_UNLESS_EQUAL(entry_at(a)->launch, entry_at(b)->launch);
    return ORDER_OF(entry_at(a)->rank, entry_at(b)->rank);
}

/* How many entries, from the first, started one close upon another while some were running. */
static size_t burst_length(struct entry **entries, size_t count)
{
    size_t length = 1;
    for (double end = entry_end(entries[0]); length < count; length++) {
        const struct entry *next = entries[length];
        if (next->start > end || next->start - entries[length - 1]->start > TOGETHER_S)
            break;
        end = max_f64(end, entry_end(next));
    }
    return length;
}

/* Launch ids can be missing or repeat. A burst belongs to the latest launch if it comes in time
 * and brings only ranks that the launch lacks; and a rank that repeats begins another launch.
 * `joined` holds, for each rank, the last launch that it joined. */
static uint32_t number_launches(struct entry **entries, size_t count, uint32_t *joined,
                                uint32_t latest)
{
    double latest_end = -1e18;
    for (size_t first = 0, length = 0; first < count; first += length) {
        length = burst_length(entries + first, count - first);
        bool continues = entries[first]->start <= latest_end + TOGETHER_S;
        for (size_t i = first; i < first + length; i++)
            continues = continues && joined[entries[i]->rank_slot] != latest;
        uint32_t earliest = latest + !continues;
        latest_end = continues ? latest_end : entries[first]->start;
        for (size_t i = first; i < first + length; i++) {
            uint32_t *last = &joined[entries[i]->rank_slot];
            entries[i]->launch = *last = *last >= earliest ? *last + 1 : earliest;
            latest = *last > latest ? *last : latest;
            latest_end = max_f64(latest_end, entry_end(entries[i]));
        }
    }
    qsort(entries, count, sizeof(struct entry *), by_launch_then_rank);
    return latest;
}

/* For entries with one key, in order of rank. Returns the last launch number that it gave out. */
static uint32_t split_into_launches(struct arena *arena, struct entry **entries, size_t count,
                                    uint32_t latest)
{
    uint32_t slot = 0;
    double first_start = entries[0]->start;
    double last_start = first_start;
    for (size_t i = 0; i < count; i++) {
        first_start = min_f64(first_start, entries[i]->start);
        last_start = max_f64(last_start, entries[i]->start);
        slot += i > 0 && entries[i]->rank != entries[i - 1]->rank;
        entries[i]->rank_slot = slot;
        entries[i]->launch = known(entries[i]->rank) ? latest + 1 : latest + 1 + (uint32_t)i;
    }
    if (!known(entries[0]->rank) || (entries[0]->detail->launch_id && slot + 1 == count &&
                                     last_start - first_start < ID_HOLDS_S))
        return entries[count - 1]->launch;

    /* An id that has been used again says no more than none, so programs are told apart. */
    uint32_t *joined = arena_take(arena, slot + 1, sizeof *joined);
    qsort(entries, count, sizeof(struct entry *), by_program_then_start);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && entries[end]->names->program == entries[first]->names->program)
            end++;
        latest = number_launches(entries + first, end - first, joined, latest);
    }
    return latest;
}

/* Two versions of a record may differ in their figures, but only if they name one process or one
 * scheduler's job. The rows of a table have no identity unless they have a start. */
static bool is_copy_of(const struct entry *a, const struct entry *b)
{
    if (by_identity(a, b) != 0)
        return false;
    if (entry_is_accounting(a) ? a->job != 0 : a->start >= 0 && known(a->detail->pid) && a->host)
        return true;
    return (a->start >= 0 || known(a->detail->pid) || a->job != 0) &&
           a->peak_bytes == b->peak_bytes && a->elapsed_s == b->elapsed_s &&
           a->detail->input_size == b->detail->input_size && a->outcome == b->outcome;
}

/* The outer record's start and end are taken a moment apart from the inner one's. */
static const double SLACK_S = 2;

/* Pids are used again, so of those that had one on a host this is the one that has ended last. */
static const struct entry **holder_of(struct lookup *lookup, const struct entry *entry, int64_t pid)
{
    const uint64_t key[] = {(uintptr_t)entry->host, (uintptr_t)entry->names->user, (uint64_t)pid};
    return lookup_value(lookup, key, sizeof key, sizeof(struct entry *));
}

/* Only an earlier start makes an outer record, so no two can each be inside the other. A record
 * that stopped early has not seen what came after. */
static void mark_nested(struct entry *const *entries, size_t count)
{
    bool has_any = false;
    for (size_t i = 0; i < count; i++)
        has_any |= known(entries[i]->detail->nested_in);
    if (!has_any)
        return;
    SCOPED(lookup) lookup = {0};
    struct entry **sorted = arena_take(&lookup.arena, count, sizeof(struct entry *));
    memcpy(sorted, entries, count * sizeof(struct entry *));
    qsort(sorted, count, sizeof(struct entry *), by_start);
    EACH_OF (entry, sorted, count) {
        const struct entry *outer = *holder_of(&lookup, entry, entry->detail->nested_in);
        entry->is_nested =
            outer && outer->start < entry->start && entry_end(entry) <= entry_end(outer) + SLACK_S;
        if (!known(entry->detail->pid) || entry->start < 0 || !known(entry->peak_bytes))
            continue;
        const struct entry **holder = holder_of(&lookup, entry, entry->detail->pid);
        *holder = *holder && entry_end(*holder) > entry_end(entry) ? *holder : entry;
    }
}

size_t launches_sort(struct arena *arena, struct entry **entries, size_t count)
{
    qsort(entries, count, sizeof(struct entry *), by_identity_then_age);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || !is_copy_of(entries[kept - 1], entries[i]))
            entries[kept++] = entries[i];
    uint32_t latest = 0;
    for (size_t first = 0, end = 0; first < kept; first = end) {
        while (end < kept && by_key(entries[first], entries[end]) == 0)
            end++;
        latest = split_into_launches(arena, entries + first, end - first, latest);
    }
    mark_nested(entries, kept);
    return kept;
}
