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

static bool churns(const struct member *member)
{
    return member->churned_bytes > CHURN_BYTES;
}

int64_t member_grower_bytes(const struct member *member)
{
    return member->booked && !churns(member) ? member->accounts[KIND_ANON].own_bytes : 0;
}

int64_t unseen_share_bytes(int64_t faulted_bytes, int64_t children, int64_t grower_bytes)
{
    return clamp_i64(grower_bytes, faulted_bytes / max_i64(children, 1), faulted_bytes);
}

/* Keeps the largest, since two that ended between the same ticks need not have overlapped. */
static void consider_leaver(struct ledger *ledger, const struct member *member,
                            int64_t faulted_bytes)
{
    if (!member->booked || churns(member))
        return;
    struct leaver *leaver = &ledger->bounds.interval.leaver;
    /* It may have mapped shared memory that the others already held. */
    int64_t grown_bytes = excess(faulted_bytes, excess(ledger->bounds.floor_bytes[KIND_SHMEM],
                                                       member->was.held_bytes[KIND_SHMEM]));
    int64_t own_bytes = grown_bytes;
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        own_bytes += member->accounts[kind].own_bytes;
    if (grown_bytes == 0 || own_bytes <= leaver->own_bytes)
        return;
    memcpy(leaver->name, member->trail.stat.name, sizeof leaver->name);
    leaver->own_bytes = own_bytes;
    leaver->rss_bytes = reading_rss(&member->was) + grown_bytes;
}

/* What ended since the last update. */
struct departures {
    const struct member *member; /* one that was booked and is gone */
    int64_t count;               /* of such */
    int64_t grower_bytes;        /* the most among them */
    int64_t seen_faults;         /* of all members that are gone */
    int64_t reaped_faults;       /* as their reapers count them, with those of the unseen */
    int64_t last_faults;         /* of members that have ended but are not yet reaped */
    int64_t huge_bytes;
    int64_t waits; /* of the reapers */
};

static void note_gone(struct departures *departures, const struct member *member)
{
    departures->seen_faults += reading_all_faults(&member->was);
    if (!member->booked)
        return;
    departures->member = member;
    departures->count++;
    departures->grower_bytes = max_i64(departures->grower_bytes, member_grower_bytes(member));
}

static void note_reaping(struct departures *departures, int64_t faults, int64_t waits)
{
    departures->reaped_faults += faults;
    if (faults > 0)
        departures->waits += known(waits) ? waits : INT32_MAX;
}

/* Huge pages leave too few faults to go by, so such growth is taken to have gone on for one more
 * tick. */
static struct departures take_departures(struct ledger *ledger)
{
    struct departures departures = {0};
    EACH_MEMBER (member, &ledger->roster) {
        const struct reading *now = &member->now;
        departures.huge_bytes += member_leaves(member) ? member->huge_growth_bytes : 0;
        if (member->gone) {
            note_gone(&departures, member);
            continue;
        }
        note_reaping(&departures, excess(now->reaped_faults, member->was.reaped_faults),
                     now->waits > 0 ? excess(now->waits, member->was.waits) : UNKNOWN);
        if (!now->has_memory && !member->trail.is_alias) {
            int64_t faults = excess(now->faults, member->was.faults);
            departures.last_faults += faults;
            consider_leaver(ledger, member, faults * ledger->page_bytes);
        }
    }
    /* The front's waits tell nothing, so a parent's come first. */
    note_reaping(&departures, ledger->orphan_faults - ledger->booked_orphan_faults,
                 departures.waits > 0 ? 0 : UNKNOWN);
    ledger->booked_orphan_faults = ledger->orphan_faults;
    return departures;
}

/* How much of what was reaped with a lone member is taken for its own growth. A parent that waited
 * once reaped no other child, but processes born meanwhile may be ones that the member ran. */
static int64_t its_own_bytes(const struct ledger *ledger, const struct departures *departures,
                             int64_t faulted_bytes)
{
    if (ledger->unseen_births > 0)
        return departures->waits <= 1 ? min_i64(faulted_bytes, departures->grower_bytes) : 0;
    return ledger->counts_births || departures->waits <= 1 ? faulted_bytes : 0;
}

void ledger_book_unseen(struct ledger *ledger)
{
    struct departures departures = take_departures(ledger);
    int64_t reaped_faults = excess(departures.reaped_faults, ledger->owed_faults);
    int64_t unexplained_bytes = excess(reaped_faults, departures.seen_faults) * ledger->page_bytes;
    /* A reaper that could not be read in time shows the child's faults an update later. */
    ledger->owed_faults = excess(departures.seen_faults, reaped_faults);
    if (ledger->came_late)
        return;
    if (departures.count == 1)
        consider_leaver(ledger, departures.member,
                        its_own_bytes(ledger, &departures, unexplained_bytes));
    /* Births are counted over the whole machine, but a parent has not run more children in turn
     * than it has waited times. */
    int64_t children = min_i64(ledger->unseen_births, departures.waits);
    ledger->bounds.interval.unseen_bytes =
        unseen_share_bytes(unexplained_bytes, children, departures.grower_bytes) +
        departures.last_faults * ledger->page_bytes + departures.huge_bytes;
}
