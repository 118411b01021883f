#include "peakmem/report/merge/settled.h"

#include "peakmem/base/arena.h"

/* A rerun that got further used at least this share of what the killed run did. */
static const double FURTHER_SHARE = 0.9;

/* The most that later successes of one piece of work have used. */
struct successes {
    int64_t count;
    int64_t peak_bytes;
    int64_t limit_bytes;
    double elapsed_s;
};

static struct successes *successes_of(struct lookup *lookup, const struct entry *entry)
{
    const struct entry_names *names = entry->names;
    const int64_t key[] = {(intptr_t)names->command, (intptr_t)names->tool, (intptr_t)names->user,
                           entry->array_task_id, (int64_t)entry->detail->input_size};
    return lookup_value(lookup, key, sizeof key, sizeof(struct successes));
}

static bool was_killed(const struct job_run *run)
{
    return run->request.basis == BASIS_GUESS || run->killed_for != KILLED_FOR_NOTHING;
}

/* A command line, with its input's size, tells that work is the same. A mere name, as in a
 * scheduler's listing, may stand for smaller work, so that must have got further too. */
static bool settles(const struct successes *later, const struct job_run *killed)
{
    const struct entry *entry = killed->worst;
    const struct node *node = killed->nodes;
    if (later->count == 0 || *entry->names->command)
        return later->count > 0;
    if (!entry_is_accounting(entry))
        return false;
    if (entry->killed_for == KILLED_FOR_TIME_LIMIT)
        return killed->elapsed_s >= 0 && later->elapsed_s > killed->elapsed_s;
    int64_t held_bytes = min_known(node->peak_bytes, node->limit_bytes);
    return known(held_bytes) && later->limit_bytes > node->limit_bytes &&
           later->peak_bytes >= scale(held_bytes, FURTHER_SHARE);
}

void settled_mark(struct job_run *const *runs, size_t count)
{
    size_t first_kill = 0;
    while (first_kill < count && !was_killed(runs[first_kill]))
        first_kill++;
    struct lookup lookup = {0};
    for (size_t i = count; i-- > first_kill;) {
        struct job_run *run = runs[i];
        if (was_killed(run))
            run->is_settled = settles(successes_of(&lookup, run->worst), run);
        if (run->outcome != OUTCOME_SUCCEEDED || !known(run->request.bytes) ||
            job_run_is_partial(run))
            continue;
        for (int32_t k = 0; k < run->entry_count; k++) {
            struct successes *later = successes_of(&lookup, run->entries[k]);
            *later = (struct successes){later->count + 1,
                                        max_i64(later->peak_bytes, run->nodes->peak_bytes),
                                        max_i64(later->limit_bytes, run->nodes->limit_bytes),
                                        max_f64(later->elapsed_s, run->elapsed_s)};
        }
    }
    lookup_free(&lookup);
}
