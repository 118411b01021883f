/* Faults made by processes after we last read them, or that we never saw at all, tell how much
 * they may have held. */
#include <string.h>

#include "peakmem/measure/ledger.h"

/* More than a program's start, or the lag of the kernel's counters, accounts for. */
static const int64_t CHURN_BYTES = 2 * MIB;

/* Growth pays churn off, so that only a member's recent conduct counts. */
void member_note_churn(struct member *member, int64_t faulted_bytes, int64_t grown_bytes)
{
    int64_t churned_bytes = member->churned_bytes + faulted_bytes - grown_bytes - grown_bytes / 4;
    member->churned_bytes = clamp_i64(churned_bytes, 0, 2 * CHURN_BYTES);
}

/* Keeps the largest, since two that ended between the same ticks need not have overlapped. */
static void consider_leaver(struct ledger *ledger, const struct member *member, int64_t faults)
{
    struct leaver *leaver = &ledger->bounds.interval.leaver;
    int64_t grown_bytes = faults * ledger->page_bytes;
    int64_t own_bytes = grown_bytes;
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        own_bytes += member->accounts[kind].own_bytes;
    if (!member->booked || faults == 0 || member->churned_bytes > CHURN_BYTES ||
        own_bytes <= leaver->own_bytes)
        return;
    memcpy(leaver->name, member->trail.stat.name, sizeof leaver->name);
    leaver->own_bytes = own_bytes;
    leaver->rss_bytes = reading_rss(&member->was) + grown_bytes;
}

/* A parent's count of reaped faults includes those that we did see. Huge pages leave too few
 * faults to go by, so such growth is taken to have gone on for one more tick. */
void ledger_book_unseen(struct ledger *ledger)
{
    const struct member *reaped = NULL;
    int64_t reaped_count = 0;
    int64_t last_faults = 0;
    int64_t reaped_faults = 0;
    int64_t seen_faults = 0;
    int64_t huge_bytes = 0;
    int64_t waits = 0;
    EACH_MEMBER (member, &ledger->roster) {
        huge_bytes += member_leaves(member) ? member->huge_growth_bytes : 0;
        if (member->gone) {
            seen_faults += member->was.faults + member->was.reaped_faults;
            reaped = member->booked ? member : reaped;
            reaped_count += member->booked;
            continue;
        }
        if (member->now.reaped_faults > member->was.reaped_faults) {
            reaped_faults += member->now.reaped_faults - member->was.reaped_faults;
            waits +=
                member->now.waits > 0 ? excess(member->now.waits, member->was.waits) : INT32_MAX;
        }
        if (!member->now.has_memory && !member->trail.is_alias) {
            int64_t faults = excess(member->now.faults, member->was.faults);
            last_faults += faults;
            consider_leaver(ledger, member, faults);
        }
    }
    int64_t unexplained = excess(reaped_faults, ledger->owed_faults + seen_faults);
    /* A parent that was read just before it reaped shows the child's faults an update later. */
    ledger->owed_faults = excess(seen_faults, excess(reaped_faults, ledger->owed_faults));
    if (ledger->came_late)
        return;
    /* The faults are one child's only if no other, seen or not, can have been reaped with it. */
    if (reaped_count == 1 && (waits <= 1 || (ledger->counts_births && !ledger->unseen_births)))
        consider_leaver(ledger, reaped, unexplained);
    /* Many short children share the faults. Births are counted over the whole machine, but a
     * parent has not run more children in turn than it has waited times. */
    int64_t children = clamp_i64(ledger->unseen_births, 1, waits);
    ledger->bounds.interval.unseen_bytes =
        (last_faults + unexplained / children) * ledger->page_bytes + huge_bytes;
}
