#include "peakmem/measure/members.h"

void members_match(struct members *members, const struct tick *tick)
{
    static const struct process GONE = {0};
    size_t next = 0;
    EACH (member, members->list, members->count) {
        bool is_listed = next < tick->process_count && tick->processes[next]->id == member->id;
        member->now = is_listed ? tick->processes[next++] : &GONE;
    }
    for (; next < tick->process_count; next++) {
        struct member *list =
            array_grow(members->list, members->count, &members->capacity, sizeof *list);
        if (!list)
            return;
        members->list = list;
        list[members->count++] =
            (struct member){.id = tick->processes[next]->id, .now = tick->processes[next]};
    }
}

void members_advance(struct members *members)
{
    size_t kept = 0;
    EACH (member, members->list, members->count) {
        member->was = member->now->counters;
        member->mapped_files = member->now->mapped_files;
        memcpy(member->name, member->now->name, sizeof member->name);
        if (member->now->id)
            members->list[kept++] = *member;
    }
    members->count = kept;
    members_settle(members);
}

static void pool_count(struct account *account, int64_t held_bytes)
{
    struct pool_sums *sums = &account->pool->sums;
    if (held_bytes == 0)
        return;
    sums->holders++;
    sums->held_bytes += held_bytes;
    sums->counted_bytes += account->counted_bytes;
    sums->exclusive_bytes += account->exclusive_bytes;
    sums->most_common_bytes =
        max_i64(sums->most_common_bytes, held_bytes - account->exclusive_bytes);
    if (held_bytes > sums->most_held_bytes) {
        sums->most_held_bytes = held_bytes;
        sums->largest = account;
    }
}

static void pool_settle(struct pool *pool)
{
    struct pool_sums *sums = &pool->sums;
    pool->freed_bytes =
        min_i64(pool->dropped_bytes, pool->dropped_exclusive_bytes +
                                         excess(pool->common_bytes, sums->most_common_bytes));
    pool->dropped_bytes = pool->dropped_exclusive_bytes = 0;

    /* A pool holds at least as much as its largest process, whoever has exited or freed. */
    if (sums->most_held_bytes > sums->counted_bytes) {
        int64_t lift_bytes = sums->most_held_bytes - sums->counted_bytes;
        sums->largest->counted_bytes += lift_bytes;
        sums->counted_bytes += lift_bytes;
        pool->spare_bytes = excess(pool->spare_bytes, lift_bytes);
    }
    pool->spare_bytes = min_i64(pool->spare_bytes, excess(sums->held_bytes, sums->counted_bytes));
    pool->common_bytes = min_i64(pool->common_bytes, sums->held_bytes);
    if (sums->holders == 1) {
        sums->largest->exclusive_bytes = sums->exclusive_bytes = sums->held_bytes;
        pool->common_bytes = 0;
    }
    pool->held_bytes = sums->held_bytes;
    pool->certain_bytes = sums->counted_bytes + pool->spare_bytes;
    pool->ceiling_bytes = clamp_i64(pool->common_bytes + sums->exclusive_bytes, pool->certain_bytes,
                                    sums->held_bytes);
    *sums = (struct pool_sums){0};
    pool->walk = (struct pool_walk){0};
}

void members_settle(struct members *members)
{
    EACH (member, members->list, members->count)
        for (enum kind kind = 0; kind < KIND_COUNT && member->is_counted; kind++)
            pool_count(&member->accounts[kind], member->was.held_bytes[kind]);
    for (struct pool **link = &members->pools, *pool; (pool = *link);) {
        /* A family that has ended stays for one more call, to tell what it freed. */
        if (pool->kind == KIND_ANON && pool->accounts == 0 && pool->dropped_bytes == 0) {
            *link = pool->next;
            free(pool);
        } else {
            pool_settle(pool);
            link = &pool->next;
        }
    }
}

void members_free(struct members *members)
{
    for (struct pool *pool; (pool = members->pools); free(pool))
        members->pools = pool->next;
    free(members->list);
    *members = (struct members){0};
}

static int by_id(const void *id, const void *member)
{
    return ORDER_OF(*(const int64_t *)id, ((const struct member *)member)->id);
}

struct member *member_parent(const struct members *members, const struct member *child)
{
    struct member *parent = bsearch(&child->now->parent_id, members->list,
                                    (size_t)(child - members->list), sizeof *parent, by_id);
    return parent && parent->now->id ? parent : NULL;
}

static bool may_be_same_image(const struct counters *a, const struct counters *b)
{
    return a->image == 0 || b->image == 0 || a->image == b->image;
}

struct member *member_fork_parent(const struct members *members, const struct member *child)
{
    struct member *parent = child->now->counters.is_fork ? member_parent(members, child) : NULL;
    return parent && parent->now->counters.has_memory &&
                   may_be_same_image(&parent->now->counters, &child->now->counters)
               ? parent
               : NULL;
}

/* A fork whose parent has left belongs with whoever else runs the same image. */
static struct pool *family_of(const struct members *members, const struct member *member)
{
    const struct member *parent = member_fork_parent(members, member);
    if (parent && parent->is_counted)
        return parent->accounts[KIND_ANON].pool;
    struct pool *pool = member->now->counters.is_fork ? members->pools : NULL;
    while (pool && (pool->accounts == 0 || pool->image != member->now->counters.image))
        pool = pool->next;
    return pool;
}

bool member_join_pools(struct members *members, struct member *member)
{
    struct pool *family = family_of(members, member);
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        struct pool **pool = kind == KIND_ANON ? &family : &members->tree_pools[kind];
        if (!*pool) {
            if (!(*pool = malloc(sizeof **pool)))
                return false;
            **pool = (struct pool){members->pools, kind, member->now->counters.image};
            members->pools = *pool;
        }
        member->accounts[kind] = (struct account){*pool};
    }
    family->accounts++;
    return member->is_counted = true;
}

bool member_is_leaving(const struct member *member)
{
    const struct counters *was = &member->was;
    const struct counters *now = &member->now->counters;
    bool has_execed = !now->is_fork && (was->is_fork || !may_be_same_image(now, was));
    return member->is_counted && (!now->has_memory || has_execed);
}

int64_t member_kept_bytes(const struct member *member, enum kind kind)
{
    int64_t kept_bytes = member_is_leaving(member) ? 0 : member->was.held_bytes[kind];
    if (kind == KIND_SHMEM || kind == KIND_FILE)
        kept_bytes -=
            excess(member->now->mapped_files.dropped_bytes, member->mapped_files.dropped_bytes);
    return clamp_i64(kept_bytes, 0, member->now->counters.held_bytes[kind]);
}

int64_t member_counted_bytes(const struct member *member)
{
    int64_t counted_bytes = 0;
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        counted_bytes += member->accounts[kind].counted_bytes;
    return counted_bytes;
}
