/* A page walk is not atomic, so each pool allows for what changed during it, and takes the walk's
 * figures only where they are tighter than its own. */
#include "peakmem/measure/members.h"

/* What the walk found for one kind of one member. */
struct share {
    int64_t proportional_bytes;
    int64_t private_bytes;
};

static int64_t proportional_bytes(const struct member *member, enum kind kind)
{
    const struct proc_shares *found = member->now->shares;
    const int64_t *held = member->was.held_bytes;
    /* Pages that came since the counters were read are private, so the amount shared stands. */
    if (kind == KIND_ANON)
        return held[KIND_ANON] - excess(found->anon_bytes, found->anon_pss_bytes) -
               excess(min_i64(found->swap_bytes, member->was.swap_bytes), found->swap_pss_bytes);
    if (kind == KIND_HUGETLB)
        return found->private_hugetlb_bytes;
    int64_t shmem_bytes = known(found->shmem_pss_bytes)
                              ? found->shmem_pss_bytes
                              : scale(found->mapped_pss_bytes,
                                      ratio(held[KIND_SHMEM], held[KIND_SHMEM] + held[KIND_FILE]));
    return kind == KIND_SHMEM ? shmem_bytes : found->mapped_pss_bytes - shmem_bytes;
}

/* A walk does not say of which kind the private pages are. But no kind has a larger share of
 * shared pages than all kinds together. */
static struct share share_of(const struct member *member, enum kind kind)
{
    const struct proc_shares *found = member->now->shares;
    if (!found)
        return (struct share){0};
    int64_t held_bytes = member->was.held_bytes[kind];
    int64_t bytes = clamp_i64(proportional_bytes(member, kind), 0, held_bytes);
    int64_t all_shared_bytes =
        excess(found->anon_pss_bytes + found->mapped_pss_bytes, found->private_bytes) +
        found->swap_pss_bytes;
    int64_t private_bytes = excess(bytes, all_shared_bytes);
    return (struct share){bytes, kind == KIND_HUGETLB ? bytes : private_bytes};
}

/* A process that changes during the walk makes the shares of those walked before and after it
 * disagree. What it maps or lets go may be counted twice; and unless it ended after it was walked,
 * part of what it lets go may be counted for nobody. */
static void allow_for_change(struct pool_walk *walk, const struct member *member, enum kind kind)
{
    const struct counters *now = &member->now->counters;
    int64_t kept_bytes = member_kept_bytes(member, kind);
    int64_t dropped_bytes = member->was.held_bytes[kind] - kept_bytes;
    bool may_map = kind != KIND_ANON && !member_is_leaving(member);
    walk->changed_during_walk_bytes +=
        dropped_bytes + (may_map ? now->held_bytes[kind] - kept_bytes : 0);
    walk->unwalked_bytes += now->has_memory ? dropped_bytes : 0;
}

static void count_member(const struct member *member, enum kind kind)
{
    struct pool_walk *walk = &member->accounts[kind].pool->walk;
    int64_t held_bytes = member->was.held_bytes[kind];
    if (!member->now->shares) {
        walk->unwalked_bytes += held_bytes;
        return;
    }
    struct share share = share_of(member, kind);
    allow_for_change(walk, member, kind);
    walk->proportional_bytes += share.proportional_bytes;
    walk->private_bytes += share.private_bytes;
    if (held_bytes - share.private_bytes > walk->most_shared_bytes) {
        walk->most_shared_bytes = held_bytes - share.private_bytes;
        walk->most_sharing = &member->accounts[kind];
    }
}

/* A fork during the walk takes a share that nobody counted. */
static void count_newcomer(struct members *members, const struct member *member)
{
    const struct member *parent = member_parent(members, member);
    if (member->now->counters.is_fork && parent && parent->is_counted)
        parent->accounts[KIND_ANON].pool->walk.unwalked_bytes +=
            member->now->counters.held_bytes[KIND_ANON];
}

static void narrow_pool(struct pool *pool)
{
    struct pool_walk *walk = &pool->walk;
    /* Sharing with outsiders dilutes the shares, but one member's shared pages count in full. */
    int64_t found_bytes =
        max_i64(walk->proportional_bytes, walk->private_bytes + walk->most_shared_bytes);
    int64_t certain_bytes = found_bytes - walk->changed_during_walk_bytes;
    walk->raises_certain = certain_bytes > pool->certain_bytes;
    /* A walk that finds more than the ceiling has found what counters cannot show. */
    walk->replaces_ceiling = found_bytes + walk->unwalked_bytes < pool->ceiling_bytes ||
                             certain_bytes > pool->ceiling_bytes;
    if (walk->raises_certain)
        pool->spare_bytes = found_bytes - walk->private_bytes - walk->most_shared_bytes;
    /* The unwalked may share pages that stay when they leave, so what they hold is common. */
    if (walk->replaces_ceiling)
        pool->common_bytes = found_bytes - walk->private_bytes + walk->unwalked_bytes;
}

static void rewrite_account(struct member *member, enum kind kind)
{
    struct account *account = &member->accounts[kind];
    struct pool *pool = account->pool;
    struct pool_walk *walk = &pool->walk;
    int64_t private_bytes = share_of(member, kind).private_bytes;
    if (walk->replaces_ceiling)
        account->exclusive_bytes = private_bytes;
    if (!walk->raises_certain)
        return;
    account->counted_bytes =
        account == walk->most_sharing ? member->was.held_bytes[kind] : private_bytes;
    int64_t from_spare = min_i64(walk->changed_during_walk_bytes, pool->spare_bytes);
    int64_t from_counted =
        min_i64(walk->changed_during_walk_bytes - from_spare, account->counted_bytes);
    pool->spare_bytes -= from_spare;
    account->counted_bytes -= from_counted;
    walk->changed_during_walk_bytes -= from_spare + from_counted;
}

struct walk_totals page_walk_apply(struct members *members)
{
    bool is_whole = true;
    struct walk_totals totals = {0};
    EACH (member, members->list, members->count) {
        if (!member->is_counted)
            count_newcomer(members, member);
        for (enum kind kind = 0; kind < KIND_COUNT && member->is_counted; kind++)
            count_member(member, kind);
        is_whole = is_whole && (!member->is_counted || member->now->shares);
        totals.lazy_free_bytes += member->now->shares ? member->now->shares->lazy_free_bytes : 0;
    }
    for (struct pool *pool = members->pools; pool; pool = pool->next) {
        narrow_pool(pool);
        if (pool->kind == KIND_SHMEM || pool->kind == KIND_FILE)
            totals.share_bytes += pool->walk.proportional_bytes;
    }
    EACH (member, members->list, members->count)
        for (enum kind kind = 0; kind < KIND_COUNT && member->is_counted; kind++)
            rewrite_account(member, kind);
    members_settle(members);
    return is_whole ? totals : (struct walk_totals){UNKNOWN, UNKNOWN};
}
