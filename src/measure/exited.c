#include "peakmem/measure/exited.h"

enum { ANY_NUMBER = INT32_MAX };

struct exits {
    struct holders members;
    const struct member *member; /* one of them */
    int64_t gone_faults;         /* that we had read, of processes that are now gone */
    int64_t reaped_faults;       /* that their reapers have gained */
    int64_t zombie_faults;       /* that we had not read, of those not yet reaped */
    int64_t unseen_zombies;
    int64_t waits; /* times the reapers slept: at most one child ran in turn for each */
};

static void note_listed(struct exits *exits, const struct member *member)
{
    const struct counters *was = &member->was;
    const struct counters *now = &member->now->counters;
    exits->gone_faults -= counters_all_faults(was);
    if (now->reaped_faults > was->reaped_faults) {
        exits->reaped_faults += now->reaped_faults - was->reaped_faults;
        exits->waits += now->waits > 0 ? excess(now->waits, was->waits) : ANY_NUMBER;
    }
    if (!now->has_memory && !now->is_alias && now->faults > was->faults) {
        exits->zombie_faults += now->faults - was->faults;
        exits->unseen_zombies += !member->is_counted;
    }
}

/* Those that exited are the totals of the tick before, less the survivors. */
static struct exits find_exits(const struct members *members, const struct bounds *before)
{
    struct exits exits = {.members = before->holders, .gone_faults = before->faults};
    EACH (member, members->list, members->count) {
        if (member->now->id)
            note_listed(&exits, member);
        if (member->is_counted && member->now->counters.has_memory)
            holders_add(&exits.members, member, -1);
        else if (member->is_counted)
            exits.member = member;
    }
    return exits;
}

static struct exited_process grower_of(const struct member *member, const struct bounds *before,
                                       int64_t faulted_bytes)
{
    struct exited_process grower = {0};
    /* It may have mapped shared memory that the others already held. */
    int64_t grown_bytes = excess(faulted_bytes, excess(before->certain_bytes[KIND_SHMEM],
                                                       member->was.held_bytes[KIND_SHMEM]));
    if (grown_bytes == 0 || !member_faults_are_growth(member))
        return grower;
    memcpy(grower.name, member->name, sizeof grower.name);
    grower.counted_bytes = member_counted_bytes(member) + grown_bytes;
    grower.rss_bytes = counters_rss(&member->was) + grown_bytes;
    return grower;
}

/* One member has exited: how many of the reaped faults were its own? All, if nobody was born
 * meanwhile, or if births are unknown and its parent waited only once. If some were born they may
 * have been its children, and it is allowed at most to double. */
static int64_t lone_members_part(const struct exits *exits, int64_t births, int64_t reaped_bytes)
{
    if (births > 0)
        return exits->waits <= 1 ? min_i64(reaped_bytes, exits->members.growing_bytes) : 0;
    return births == 0 || exits->waits <= 1 ? reaped_bytes : 0;
}

/* How many of the exited may have run at once. Unseen ones are taken to have followed one another
 * in the place of members that exited; but unless a surviving parent waited for more children than
 * those members, one may have been a member's own child, and so beside it. */
static int64_t at_once(const struct exits *exits, int64_t unseen)
{
    const struct holders *members = &exits->members;
    if (unseen == 0)
        return max_i64(members->count, 1);
    bool may_be_children =
        members->large_count > 0 && (exits->waits <= members->count || exits->waits >= ANY_NUMBER);
    return max_i64(members->large_count, may_be_children ? 2 : 1);
}

struct exited exited_since(struct reaping *reaping, const struct members *members,
                           const struct bounds *before, const struct tick *tick,
                           const struct fault_sizes *sizes)
{
    int64_t page_bytes = sizes->page_bytes;
    struct exits exits = find_exits(members, before);
    /* How often an orphan's reaper waited is not known, so a parent's count comes first. */
    if (tick->orphan_faults > reaping->orphan_faults) {
        exits.reaped_faults += tick->orphan_faults - reaping->orphan_faults;
        exits.waits = exits.waits > 0 ? exits.waits : ANY_NUMBER;
    }
    int64_t reaped_faults = excess(exits.reaped_faults, reaping->late_faults);
    *reaping = (struct reaping){tick->orphan_faults, excess(exits.gone_faults, reaped_faults)};

    reaped_faults = excess(reaped_faults, exits.gone_faults);
    int64_t faults = reaped_faults + exits.zombie_faults;
    int64_t faulted_bytes = faults * page_bytes + faults_huge_bytes(sizes, faults);
    /* Births are counted over the whole machine, so the waits are often the better limit. */
    int64_t unseen = min_i64(or_zero(tick->unseen_births), exits.waits) + exits.unseen_zombies;
    struct exited exited = {
        .held_bytes = exits.members.counted_bytes,
        /* However many share the faults, the members that we saw growing may have doubled. */
        .growth_bytes = clamp_i64(exits.members.growing_bytes, faulted_bytes / max_i64(unseen, 1),
                                  faulted_bytes),
        .at_once = at_once(&exits, unseen),
    };
    if (exits.members.count == 1 && exits.member) {
        int64_t last_bytes =
            !exits.member->now->id
                ? lone_members_part(&exits, tick->unseen_births, reaped_faults * page_bytes)
                : excess(exits.member->now->counters.faults, exits.member->was.faults) * page_bytes;
        exited.grower = grower_of(exits.member, before, last_bytes);
    }
    return exited;
}
