#include "peakmem/measure/estimate.h"

enum { NAMES_MAX = 48 };

struct group {
    const char *name;
    int64_t processes;
    int64_t certain_bytes;
    int64_t doubt_bytes;
};

/* With more names than places, a newcomer takes the smallest group's if it is larger. */
static void add(struct group *groups, size_t *count, struct group one)
{
    struct group *smallest = groups;
    EACH (group, groups, *count) {
        if (strcmp(group->name, one.name) == 0) {
            group->processes++;
            group->certain_bytes += one.certain_bytes;
            group->doubt_bytes += one.doubt_bytes;
            return;
        }
        if (group->certain_bytes < smallest->certain_bytes)
            smallest = group;
    }
    if (*count < NAMES_MAX)
        groups[(*count)++] = one;
    else if (one.certain_bytes > smallest->certain_bytes)
        *smallest = one;
}

static int larger_first(const void *a, const void *b)
{
    return ORDER_OF(((const struct group *)b)->certain_bytes,
                    ((const struct group *)a)->certain_bytes);
}

struct top top_of(const struct members *members, const struct exited_process *exited,
                  int64_t total_bytes)
{
    struct group groups[NAMES_MAX];
    size_t count = 0;
    struct group all = {0};
    if (exited) {
        all.certain_bytes = exited->counted_bytes;
        add(groups, &count, (struct group){exited->name, 1, all.certain_bytes, 0});
    }
    EACH (member, members->list, members->count) {
        if (!member->is_counted)
            continue;
        struct group one = {member->name, 1,
                            member->was.page_table_bytes + member_counted_bytes(member),
                            member->spike_bytes};
        EACH (each, member->accounts, KIND_COUNT)
            one.doubt_bytes += excess(each->exclusive_bytes, each->counted_bytes);
        all.certain_bytes += one.certain_bytes;
        all.doubt_bytes += one.doubt_bytes;
        add(groups, &count, one);
    }
    /* What is left beyond that belongs to no process, as a file in tmpfs does. */
    int64_t rest_bytes = min_i64(excess(total_bytes, all.certain_bytes), all.doubt_bytes);
    for (size_t i = 0; i < count; i++)
        groups[i].certain_bytes += scale(rest_bytes, ratio(groups[i].doubt_bytes, all.doubt_bytes));
    qsort(groups, count, sizeof *groups, larger_first);

    struct top top = {.count = count < TOP_MAX ? count : TOP_MAX};
    for (size_t i = 0; i < top.count; i++) {
        memcpy(top.programs[i].name, groups[i].name, PROCESS_NAME_SIZE);
        top.programs[i].processes = groups[i].processes;
        top.programs[i].share =
            ratio(groups[i].certain_bytes, max_i64(total_bytes, all.certain_bytes));
    }
    return top;
}
