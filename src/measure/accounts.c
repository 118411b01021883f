#include "peakmem/measure/accounts.h"

/* Growth that small pages cannot account for, to the nearest huge page. */
static int64_t huge_faults_of(const struct member *member, int64_t page_bytes)
{
    const struct counters *now = &member->now->counters;
    bool continues = member->is_counted && !member_is_leaving(member);
    if (!continues && now->is_fork)
        return 0;
    int64_t faults = excess(now->faults, member->was.faults);
    int64_t grown_bytes =
        excess(now->held_bytes[KIND_ANON], continues ? member->was.held_bytes[KIND_ANON] : 0);
    int64_t extra_bytes = huge_page_bytes(page_bytes) - page_bytes;
    return min_i64(faults,
                   (excess(grown_bytes, faults * page_bytes) + extra_bytes / 2) / extra_bytes);
}

void fault_sizes_update(struct fault_sizes *sizes, const struct members *members,
                        int64_t huge_faults)
{
    EACH (member, members->list, members->count)
        sizes->explained += huge_faults_of(member, sizes->page_bytes);
    sizes->tree_uses_huge_pages = sizes->tree_uses_huge_pages || sizes->explained > 0;
    sizes->unexplained = 0;
    if (!known(huge_faults))
        return;
    int64_t new_faults = known(sizes->huge_faults) ? excess(huge_faults, sizes->huge_faults) : 0;
    sizes->unexplained = excess(new_faults + sizes->carried, sizes->explained);
    sizes->carried = min_i64(sizes->unexplained, new_faults);
    sizes->huge_faults = huge_faults;
    sizes->explained = 0;
}

/* The count includes strangers' faults, so it is laid on no tree that has not used huge pages. */
int64_t faults_huge_bytes(const struct fault_sizes *sizes, int64_t faults)
{
    int64_t huge_faults = sizes->tree_uses_huge_pages ? min_i64(faults, sizes->unexplained) : 0;
    return huge_faults * (huge_page_bytes(sizes->page_bytes) - sizes->page_bytes);
}

struct update {
    struct members *members;
    const struct bounds *before;
    const struct fault_sizes *sizes;
    int64_t mapped_data_bytes;
    bool has_unknown_past;
    struct interval interval;
};

static bool is_joining(const struct member *member)
{
    return !member->is_counted && member->now->counters.has_memory;
}

/* Growth cancels somewhat more churn than its own faults add, so that old churn is forgotten. */
static void note_faults(struct member *member, int64_t faulted_bytes, int64_t grown_bytes)
{
    int64_t churned_bytes = member->churned_bytes + faulted_bytes - scale(grown_bytes, 1.25);
    member->churned_bytes = clamp_i64(churned_bytes, 0, 2 * CHURNED_BYTES);
}

/* A holding fell; to 0 when the process left. Returns how far the pool's lower bound falls. */
static int64_t pool_shrink(struct account *account, int64_t was_bytes, int64_t now_bytes)
{
    struct pool *pool = account->pool;
    int64_t dropped_bytes = was_bytes - now_bytes;
    int64_t from_counted = min_i64(dropped_bytes, account->counted_bytes);
    int64_t from_spare = min_i64(dropped_bytes - from_counted, pool->spare_bytes);
    account->counted_bytes -= from_counted;
    pool->spare_bytes -= from_spare;

    /* The ceiling falls only as far as it must: the pages let go may live on in a sharer. */
    pool->dropped_bytes += dropped_bytes;
    pool->dropped_exclusive_bytes += min_i64(dropped_bytes, account->exclusive_bytes);
    account->exclusive_bytes = min_i64(account->exclusive_bytes, now_bytes);
    return from_counted + from_spare;
}

/* After a fork, all that the process holds may be shared. */
static void pool_share_all(struct account *account)
{
    account->pool->common_bytes += account->exclusive_bytes;
    account->exclusive_bytes = 0;
}

static void note_forks(struct members *members)
{
    EACH (member, members->list, members->count) {
        struct member *parent = is_joining(member) ? member_fork_parent(members, member) : NULL;
        if (!parent)
            continue;
        parent->has_just_forked = true;
        if (parent->is_counted)
            pool_share_all(&parent->accounts[KIND_ANON]);
    }
}

/* Returns how far the certain figure falls. */
static int64_t count_losses(struct members *members)
{
    int64_t fall_bytes = 0;
    EACH (member, members->list, members->count) {
        for (enum kind kind = 0; kind < KIND_COUNT && member->is_counted; kind++) {
            int64_t was_bytes = member->was.held_bytes[kind];
            int64_t now_bytes = member_kept_bytes(member, kind);
            if (now_bytes < was_bytes)
                fall_bytes += pool_shrink(&member->accounts[kind], was_bytes, now_bytes);
        }
        if (member_is_leaving(member)) {
            member->is_counted = false;
            member->accounts[KIND_ANON].pool->accounts--;
        }
    }
    return fall_bytes;
}

/* A high mark above the RSS at both ticks shows a spike between them. `was_bytes` is the member's
 * RSS at the tick before, or what it may have started with; `kept_bytes` the most of its anonymous
 * RSS that it may have held throughout. */
static void count_spike(struct update *update, struct member *member, int64_t was_bytes,
                        int64_t kept_bytes)
{
    struct interval *interval = &update->interval;
    const struct counters *now = &member->now->counters;
    int64_t above_bytes = now->rss_high_bytes - max_i64(counters_rss(now), was_bytes);
    if (above_bytes <= 0)
        return;

    /* What its faults do not explain may be pages that the tree held, or more of the same files. */
    const int64_t *certain = update->before->certain_bytes;
    int64_t mapped_bytes = certain[KIND_SHMEM] + certain[KIND_FILE];
    int64_t faults = excess(now->faults, member->was.faults);
    int64_t faulted_bytes =
        faults * update->sizes->page_bytes + faults_huge_bytes(update->sizes, faults);
    int64_t doubt_bytes = clamp_i64(
        faulted_bytes, above_bytes - excess(mapped_bytes, counters_mapped(now)), above_bytes);
    int64_t in_files_bytes =
        min_i64(excess(doubt_bytes, faulted_bytes),
                excess(update->mapped_data_bytes, max_i64(mapped_bytes, counters_mapped(now))));
    interval->spike_doubt_bytes += doubt_bytes - in_files_bytes;
    interval->spike_in_files_bytes += in_files_bytes;
    int64_t rise_bytes = excess(now->rss_high_bytes, kept_bytes + mapped_bytes);
    interval->spike_bytes = max_i64(interval->spike_bytes, interval->throughout_bytes + rise_bytes);
    member->spike_bytes = now->rss_high_bytes - counters_rss(now);
}

/* Returns the RSS that the member may have started with. */
static int64_t open_accounts(const struct update *update, struct member *member)
{
    const struct counters *now = &member->now->counters;
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        member->accounts[kind].exclusive_bytes = now->held_bytes[kind];
    struct account *anon = &member->accounts[KIND_ANON];
    int64_t anon_bytes = now->held_bytes[KIND_ANON];
    if (!now->is_fork) {
        anon->counted_bytes = anon_bytes;
        return update->has_unknown_past ? now->rss_high_bytes : 0;
    }
    const struct member *parent = member_fork_parent(update->members, member);
    if (!parent || update->has_unknown_past)
        return now->rss_high_bytes;

    const struct counters *parent_now = &parent->now->counters;
    int64_t inherited_bytes =
        max_i64(parent->was.held_bytes[KIND_ANON], parent_now->held_bytes[KIND_ANON]);
    int64_t beyond_bytes = excess(anon_bytes, inherited_bytes);
    int64_t faulted_bytes = now->faults * update->sizes->page_bytes;
    anon->counted_bytes = min_i64(beyond_bytes, faulted_bytes);
    anon->exclusive_bytes = min_i64(anon_bytes, max_i64(beyond_bytes, faulted_bytes) +
                                                    faults_huge_bytes(update->sizes, now->faults));
    return max_i64(counters_rss(&parent->was), counters_rss(parent_now));
}

static void count_newcomer(struct update *update, struct member *member)
{
    const struct counters *now = &member->now->counters;
    int64_t started_bytes = open_accounts(update, member);
    int64_t counted_bytes = member->accounts[KIND_ANON].counted_bytes;
    update->interval.grown_bytes += counted_bytes;
    /* One that has reaped a child was there at the same time as that child. */
    update->interval.newcomer_bytes += now->reaped_faults == 0 ? counted_bytes : 0;
    note_faults(member, now->faults * update->sizes->page_bytes, counted_bytes);
    count_spike(update, member, started_bytes, started_bytes);
}

/* New anonymous pages are private, and so certain. All other growth is doubt, and so are faults
 * that RSS does not explain: they may have copied or replaced shared pages. */
static void count_growth(struct update *update, struct member *member)
{
    const struct counters *was = &member->was;
    const struct counters *now = &member->now->counters;
    int64_t faults = excess(now->faults, was->faults);
    int64_t faulted_bytes = faults * update->sizes->page_bytes;
    int64_t huge_bytes = faults_huge_bytes(update->sizes, faults);
    int64_t copied_bytes = faulted_bytes;
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        int64_t grown_bytes = now->held_bytes[kind] - member_kept_bytes(member, kind);
        member->accounts[kind].exclusive_bytes += grown_bytes;
        copied_bytes -= kind == KIND_ANON
                            ? grown_bytes
                            : grown_bytes / pages_per_mapped_fault(update->sizes->page_bytes);
    }
    struct account *anon = &member->accounts[KIND_ANON];
    int64_t grown_bytes = excess(now->held_bytes[KIND_ANON], was->held_bytes[KIND_ANON]);
    anon->counted_bytes += grown_bytes;
    note_faults(member, faulted_bytes, grown_bytes);
    update->interval.grown_bytes += grown_bytes;
    anon->exclusive_bytes += or_zero(copied_bytes) + huge_bytes;
    if (!member->has_just_forked)
        anon->exclusive_bytes = min_i64(anon->exclusive_bytes, now->held_bytes[KIND_ANON]);
    /* A spike below an older high mark leaves no trace but its faults. */
    if (now->rss_high_bytes > was->rss_high_bytes)
        count_spike(update, member, counters_rss(was),
                    min_i64(counters_rss(was) - counters_mapped(was),
                            counters_rss(now) - counters_mapped(now)));
    else
        update->interval.spike_doubt_bytes +=
            excess(min_i64(now->rss_high_bytes,
                           counters_rss(was) + max_i64(faulted_bytes, grown_bytes) + huge_bytes),
                   max_i64(counters_rss(was), counters_rss(now)));
}

struct interval accounts_update(struct members *members, const struct bounds *before,
                                const struct fault_sizes *sizes, const struct tick *tick,
                                bool has_unknown_past)
{
    struct update update = {members, before, sizes, tick->mapped_data.bytes, has_unknown_past};
    note_forks(members);
    update.interval.throughout_bytes = kinds_total(before->certain_bytes) - count_losses(members);
    EACH (member, members->list, members->count) {
        member->spike_bytes = 0;
        if (member->is_counted)
            count_growth(&update, member);
        else if (is_joining(member) && member_join_pools(members, member))
            count_newcomer(&update, member);
        /* What it gained may date from before the fork. */
        if (member->is_counted && member->has_just_forked)
            pool_share_all(&member->accounts[KIND_ANON]);
        member->has_just_forked = false;
    }
    return update.interval;
}
