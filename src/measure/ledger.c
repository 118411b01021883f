#include "peakmem/measure/ledger.h"

#include <stdlib.h>

#include "peakmem/base/array.h"
#include "peakmem/kernel/pages.h"

struct pool *ledger_pool(struct ledger *ledger, const struct member *member, enum kind kind)
{
    return kind == KIND_ANON ? &ledger->families[member->family].pool : &ledger->mapped[kind];
}

static bool same_image(int64_t a, int64_t b)
{
    return a == 0 || b == 0 || a == b;
}

bool member_leaves(const struct member *member)
{
    const struct reading *now = &member->now;
    bool execed =
        !now->forked && (member->was.forked || !same_image(now->image, member->was.image));
    return member->booked && (member->gone || !now->has_memory || execed);
}

static bool member_joins(const struct member *member)
{
    return !member->booked && !member->gone && member->now.has_memory;
}

/* The member whose pages a new fork started with, if it still has that address space. */
static struct member *lender_of(const struct ledger *ledger, const struct member *child)
{
    if (!child->now.forked)
        return NULL;
    struct member *parent = roster_find(&ledger->roster, child->parent);
    return parent && parent < child && parent->now.has_memory &&
                   same_image(parent->now.image, child->now.image)
               ? parent
               : NULL;
}

static void note_forks(struct ledger *ledger)
{
    EACH_MEMBER (member, &ledger->roster) {
        struct member *lender = member_joins(member) ? lender_of(ledger, member) : NULL;
        if (!lender)
            continue;
        lender->just_forked = true;
        if (lender->booked)
            pool_lend(ledger_pool(ledger, lender, KIND_ANON), &lender->accounts[KIND_ANON]);
    }
}

/* Takes what each member let go out of the floor, and returns the sum. */
static int64_t book_losses(struct ledger *ledger)
{
    int64_t fall_bytes = 0;
    EACH_MEMBER (member, &ledger->roster) {
        bool leaves = member_leaves(member);
        for (enum kind kind = 0; kind < KIND_COUNT && member->booked; kind++) {
            int64_t was_bytes = member->was.held_bytes[kind];
            int64_t now_bytes = leaves ? 0 : member->now.held_bytes[kind];
            if (now_bytes < was_bytes)
                fall_bytes += pool_shrink(ledger_pool(ledger, member, kind),
                                          &member->accounts[kind], was_bytes, now_bytes);
        }
        if (leaves) {
            member->booked = false;
            if (--ledger->families[member->family].members == 0 &&
                member->family < ledger->first_free_family)
                ledger->first_free_family = member->family;
        }
    }
    return fall_bytes;
}

static bool found_family(struct ledger *ledger, struct member *member)
{
    size_t slot = ledger->first_free_family;
    while (slot < ledger->family_count && ledger->families[slot].members > 0)
        slot++;
    if (slot == ledger->family_count) {
        struct family *families =
            array_grow(ledger->families, slot, &ledger->family_capacity, sizeof *families);
        if (!families)
            return false;
        ledger->families = families;
        ledger->families[ledger->family_count++] = (struct family){0};
    }
    struct pool *pool = &ledger->families[slot].pool;
    ledger->bounds.interval.freed_bytes += pool->dropped_bytes;
    ledger->families[slot] = (struct family){.image = member->now.image};
    ledger->first_free_family = slot + 1;
    member->family = slot;
    return true;
}

/* A fork whose parent has left belongs with whoever else runs the same image. */
static bool find_relatives(const struct ledger *ledger, struct member *member)
{
    for (size_t slot = 0; slot < ledger->family_count && member->now.forked; slot++) {
        const struct family *family = &ledger->families[slot];
        if (family->members > 0 && family->image == member->now.image) {
            member->family = slot;
            return true;
        }
    }
    return false;
}

/* Returns the RSS that the member may have started with. */
static int64_t open_accounts(struct ledger *ledger, struct member *member,
                             const struct member *lender)
{
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        member->accounts[kind] = (struct account){0, member->now.held_bytes[kind]};
    struct account *anon = &member->accounts[KIND_ANON];
    int64_t anon_bytes = anon->exclusive_bytes;
    if (!member->now.forked) {
        anon->own_bytes = anon_bytes;
        return ledger->came_late ? member->now.rss_high_bytes : 0;
    }
    if (!lender || ledger->came_late)
        return member->now.rss_high_bytes;

    int64_t inherited_bytes =
        max_i64(lender->was.held_bytes[KIND_ANON], lender->now.held_bytes[KIND_ANON]);
    int64_t beyond_bytes = excess(anon_bytes, inherited_bytes);
    int64_t faulted_bytes = member->now.faults * ledger->page_bytes;
    anon->own_bytes = min_i64(beyond_bytes, faulted_bytes);
    anon->exclusive_bytes = min_i64(anon_bytes, max_i64(beyond_bytes, faulted_bytes));
    return max_i64(reading_rss(&lender->was), reading_rss(&lender->now));
}

/* VmHWM above the present RSS shows a spike between two readings. `low_bytes` is the least that
 * the member held throughout, and `trough_bytes` the same for the tree. */
static void book_spike(struct ledger *ledger, struct member *member, int64_t low_bytes,
                       int64_t trough_bytes)
{
    struct interval *interval = &ledger->bounds.interval;
    const int64_t *floor = ledger->bounds.floor_bytes;
    const int64_t *held = member->now.held_bytes;
    int64_t seen_bytes = max_i64(reading_rss(&member->now), low_bytes);
    if (member->booked)
        seen_bytes = max_i64(seen_bytes, reading_rss(&member->was));
    if (member->now.rss_high_bytes <= seen_bytes)
        return;
    interval->spike_extra_bytes += member->now.rss_high_bytes - seen_bytes;

    /* It may have mapped pages that the others already held. */
    int64_t others_bytes =
        excess(floor[KIND_SHMEM], held[KIND_SHMEM]) + excess(floor[KIND_FILE], held[KIND_FILE]);
    int64_t rise_bytes = excess(member->now.rss_high_bytes, low_bytes + others_bytes);
    interval->spike_bytes = max_i64(interval->spike_bytes, trough_bytes + rise_bytes);
    member->spike_bytes = member->now.rss_high_bytes - reading_rss(&member->now);
}

static void book_newcomer(struct ledger *ledger, struct member *member, int64_t trough_bytes)
{
    const struct member *lender = lender_of(ledger, member);
    if (lender && lender->booked)
        member->family = lender->family;
    else if (!find_relatives(ledger, member) && !found_family(ledger, member))
        return;
    ledger->families[member->family].members++;
    int64_t started_bytes = open_accounts(ledger, member, lender);
    ledger->bounds.interval.grown_bytes += member->accounts[KIND_ANON].own_bytes;
    member_note_churn(member, member->now.faults * ledger->page_bytes,
                      member->accounts[KIND_ANON].own_bytes);
    book_spike(ledger, member, started_bytes, trough_bytes);
    member->booked = true;
}

/* New anonymous pages are private and count at once. All other growth is doubt, and so are faults
 * that RSS does not explain: they may be copies of shared pages. */
static void book_growth(struct ledger *ledger, struct member *member, int64_t trough_bytes)
{
    const struct reading *was = &member->was;
    const struct reading *now = &member->now;
    int64_t faulted_bytes = excess(now->faults, was->faults) * ledger->page_bytes;
    int64_t copied_bytes = faulted_bytes;
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        int64_t grown_bytes = excess(now->held_bytes[kind], was->held_bytes[kind]);
        member->accounts[kind].exclusive_bytes += grown_bytes;
        copied_bytes -= kind == KIND_ANON
                            ? grown_bytes
                            : grown_bytes / pages_per_mapped_fault(ledger->page_bytes);
    }
    struct account *anon = &member->accounts[KIND_ANON];
    int64_t grown_bytes = excess(now->held_bytes[KIND_ANON], was->held_bytes[KIND_ANON]);
    anon->own_bytes += grown_bytes;
    member_note_churn(member, faulted_bytes, grown_bytes);
    ledger->bounds.interval.grown_bytes += grown_bytes;
    anon->exclusive_bytes += or_zero(copied_bytes);
    member->huge_growth_bytes = min_i64(or_zero(-copied_bytes), grown_bytes);
    if (!member->just_forked)
        anon->exclusive_bytes = min_i64(anon->exclusive_bytes, now->held_bytes[KIND_ANON]);
    /* A spike below an older high mark leaves no trace but its faults. */
    if (now->rss_high_bytes > was->rss_high_bytes)
        book_spike(ledger, member, min_i64(reading_rss(was), reading_rss(now)), trough_bytes);
    else
        ledger->bounds.interval.spike_extra_bytes +=
            excess(min_i64(now->rss_high_bytes, reading_rss(was) + faulted_bytes),
                   max_i64(reading_rss(was), reading_rss(now)));
}

static void book_gains(struct ledger *ledger, int64_t trough_bytes)
{
    EACH_MEMBER (member, &ledger->roster) {
        member->spike_bytes = member->huge_growth_bytes = 0;
        if (member->booked)
            book_growth(ledger, member, trough_bytes);
        else if (member_joins(member))
            book_newcomer(ledger, member, trough_bytes);
        /* What it gained may date from before the fork. */
        if (member->booked && member->just_forked)
            pool_lend(ledger_pool(ledger, member, KIND_ANON), &member->accounts[KIND_ANON]);
        member->just_forked = false;
    }
}

void ledger_update(struct ledger *ledger)
{
    struct bounds *bounds = &ledger->bounds;
    bounds->interval = (struct interval){0};
    ledger_book_unseen(ledger);
    note_forks(ledger);
    int64_t trough_bytes = kinds_total(bounds->floor_bytes) - book_losses(ledger);
    book_gains(ledger, trough_bytes);

    roster_drop_gone(&ledger->roster);
    EACH_MEMBER (member, &ledger->roster)
        member->was = member->now;
    int64_t tables_before_bytes = bounds->page_table_bytes;
    ledger_total(ledger);
    if (bounds->interval.spike_bytes > 0)
        bounds->interval.spike_bytes += max_i64(tables_before_bytes, bounds->page_table_bytes);
    struct leaver *leaver = &bounds->interval.leaver;
    if (leaver->own_bytes > 0)
        leaver->tree_bytes = trough_bytes + leaver->own_bytes + tables_before_bytes;
    ledger->came_late = false;
    ledger->unseen_births = 0;
}

void ledger_free(struct ledger *ledger)
{
    roster_free(&ledger->roster);
    free(ledger->families);
}
