#include "peakmem/measure/top.h"

#include <stdlib.h>
#include <string.h>

#include "peakmem/base/array.h"

enum { NAMES_MAX = 48 };

struct group {
    const char *name;
    int64_t processes;
    int64_t sure_bytes;
    int64_t unsure_bytes;
};

static struct group weigh(const struct member *member)
{
    struct group group = {member->trail.stat.name, 1, member->was.page_table_bytes,
                          member->spike_bytes};
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        const struct account *account = &member->accounts[kind];
        group.sure_bytes += account->own_bytes;
        group.unsure_bytes += excess(account->exclusive_bytes, account->own_bytes);
    }
    return group;
}

/* With more names than places, a newcomer takes the smallest group's if it is larger. */
static void add(struct group *groups, size_t *count, struct group one)
{
    struct group *smallest = groups;
    for (struct group *group = groups; group < groups + *count; group++) {
        if (strcmp(group->name, one.name) == 0) {
            group->processes++;
            group->sure_bytes += one.sure_bytes;
            group->unsure_bytes += one.unsure_bytes;
            return;
        }
        if (group->sure_bytes < smallest->sure_bytes)
            smallest = group;
    }
    if (*count < NAMES_MAX)
        groups[(*count)++] = one;
    else if (one.sure_bytes > smallest->sure_bytes)
        *smallest = one;
}

static int larger_first(const void *a, const void *b)
{
    return ORDER_OF(((const struct group *)b)->sure_bytes, ((const struct group *)a)->sure_bytes);
}

struct top top_of(const struct ledger *ledger, int64_t total_bytes)
{
    struct group groups[NAMES_MAX];
    size_t count = 0;
    struct group all = {0};
    const struct leaver *leaver = &ledger->bounds.interval.leaver;
    if (leaver->tree_bytes >= total_bytes) {
        all.sure_bytes = leaver->own_bytes - (leaver->tree_bytes - total_bytes);
        add(groups, &count, (struct group){leaver->name, 1, all.sure_bytes, 0});
    }
    EACH_MEMBER (member, &ledger->roster) {
        if (!member->booked)
            continue;
        struct group one = weigh(member);
        all.sure_bytes += one.sure_bytes;
        all.unsure_bytes += one.unsure_bytes;
        add(groups, &count, one);
    }
    /* What is left beyond that belongs to no process, as a file in tmpfs does. */
    int64_t rest_bytes = min_i64(excess(total_bytes, all.sure_bytes), all.unsure_bytes);
    for (size_t i = 0; i < count; i++)
        groups[i].sure_bytes += scale(rest_bytes, ratio(groups[i].unsure_bytes, all.unsure_bytes));
    qsort(groups, count, sizeof *groups, larger_first);

    struct top top = {.count = count < TOP_MAX ? count : TOP_MAX};
    for (size_t i = 0; i < top.count; i++) {
        memcpy(top.programs[i].name, groups[i].name, PROCESS_NAME_SIZE);
        top.programs[i].processes = groups[i].processes;
        top.programs[i].share = ratio(groups[i].sure_bytes, max_i64(total_bytes, all.sure_bytes));
    }
    return top;
}
