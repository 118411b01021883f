/* Applies a page walk to the ledger. A walk is not atomic, so each pool allows for what changed
 * under it, and takes the walk's word only where that narrows its bounds. */
#include "peakmem/measure/ledger.h"

/* Letting go during the walk inflates the shares of those walked later. So does mapping a page
 * that someone walked earlier had to itself. */
static int64_t turmoil_bytes(const struct member *member, enum kind kind)
{
    int64_t was_bytes = member->was.held_bytes[kind];
    int64_t now_bytes = member_leaves(member) ? 0 : member->now.held_bytes[kind];
    return excess(was_bytes, now_bytes) + (kind == KIND_ANON ? 0 : excess(now_bytes, was_bytes));
}

static void count_member(struct pool_walk *walk, const struct member *member, enum kind kind)
{
    int64_t held_bytes = member->was.held_bytes[kind];
    if (!member->walked) {
        walk->unwalked_bytes += held_bytes;
        return;
    }
    const struct share *share = &member->shares[kind];
    walk->turmoil_bytes += turmoil_bytes(member, kind);
    walk->proportional_bytes += share->proportional_bytes;
    walk->private_bytes += share->private_bytes;
    if (held_bytes - share->private_bytes > walk->most_shared_bytes) {
        walk->most_shared_bytes = held_bytes - share->private_bytes;
        walk->most_sharing = member;
    }
}

/* A fork during the walk takes a share that nobody counted. */
static void count_newcomer(struct ledger *ledger, const struct member *member)
{
    const struct member *parent = roster_find(&ledger->roster, member->parent);
    if (member->now.forked && parent && parent->booked)
        ledger_pool(ledger, parent, KIND_ANON)->walk.newcomer_bytes +=
            member->now.held_bytes[KIND_ANON];
}

/* Sharing with outsiders dilutes PSS, but the shared pages of any one member count in full. */
static int64_t walked_bytes(const struct pool_walk *walk)
{
    return max_i64(walk->proportional_bytes, walk->private_bytes + walk->most_shared_bytes);
}

static void judge(struct pool *pool)
{
    struct pool_walk *walk = &pool->walk;
    int64_t floor_bytes = walked_bytes(walk) - walk->turmoil_bytes;
    /* Their shares of the walked members' pages stay when they leave, so they count as common. */
    int64_t unsure_bytes = walk->unwalked_bytes + walk->newcomer_bytes;
    walk->lifts_floor = floor_bytes > pool_floor(pool);
    /* A walk above the ceiling overrules it: older kernels copy a huge page in one fault. */
    walk->lowers_ceiling =
        walked_bytes(walk) + unsure_bytes < pool_ceiling(pool) || floor_bytes > pool_ceiling(pool);
    if (walk->lifts_floor)
        pool->spare_bytes = walked_bytes(walk) - walk->private_bytes - walk->most_shared_bytes;
    if (walk->lowers_ceiling)
        pool->common_bytes = walked_bytes(walk) - walk->private_bytes + unsure_bytes;
}

static void rewrite_account(struct pool *pool, struct member *member, enum kind kind)
{
    struct pool_walk *walk = &pool->walk;
    struct account *account = &member->accounts[kind];
    int64_t held_bytes = member->was.held_bytes[kind];
    int64_t private_bytes = member->walked ? member->shares[kind].private_bytes : 0;
    if (walk->lowers_ceiling)
        account->exclusive_bytes = private_bytes;
    if (!walk->lifts_floor)
        return;
    account->own_bytes = member == walk->most_sharing ? held_bytes : private_bytes;
    int64_t from_spare = min_i64(walk->turmoil_bytes, pool->spare_bytes);
    int64_t from_own = min_i64(walk->turmoil_bytes - from_spare, account->own_bytes);
    pool->spare_bytes -= from_spare;
    account->own_bytes -= from_own;
    walk->turmoil_bytes -= from_spare + from_own;
}

static void for_each_pool(struct ledger *ledger, void (*visit)(struct pool *))
{
    for (size_t slot = 0; slot < ledger->family_count; slot++)
        visit(&ledger->families[slot].pool);
    for (enum kind kind = KIND_SHMEM; kind < KIND_COUNT; kind++)
        visit(&ledger->mapped[kind]);
}

static void clear_walk(struct pool *pool)
{
    pool->walk = (struct pool_walk){0};
}

void ledger_settle(struct ledger *ledger)
{
    for_each_pool(ledger, clear_walk);
    EACH_MEMBER (member, &ledger->roster) {
        if (!member->booked)
            count_newcomer(ledger, member);
        for (enum kind kind = 0; kind < KIND_COUNT && member->booked; kind++)
            count_member(&ledger_pool(ledger, member, kind)->walk, member, kind);
    }
    for_each_pool(ledger, judge);
    EACH_MEMBER (member, &ledger->roster) {
        for (enum kind kind = 0; kind < KIND_COUNT && member->booked; kind++)
            rewrite_account(ledger_pool(ledger, member, kind), member, kind);
        member->walked = false;
    }
    ledger->bounds.interval = (struct interval){0};
    ledger_total(ledger);
}
