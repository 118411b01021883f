#include "peakmem/measure/roster.h"

#include <stdlib.h>
#include <string.h>

#include "peakmem/base/array.h"

static size_t slot_mask(const struct roster *roster)
{
    return 2 * roster->capacity - 1;
}

/* Pids come in runs, which a multiplier scatters. */
static size_t first_slot(const struct roster *roster, pid_t pid)
{
    return ((uint32_t)pid * 2654435761U >> 8) & slot_mask(roster);
}

static void index_member(struct roster *roster, size_t position)
{
    size_t slot = first_slot(roster, roster->members[position].pid);
    while (roster->slots[slot])
        slot = (slot + 1) & slot_mask(roster);
    roster->slots[slot] = (uint32_t)position + 1;
}

static void index_all(struct roster *roster)
{
    memset(roster->slots, 0, 2 * roster->capacity * sizeof *roster->slots);
    for (size_t i = 0; i < roster->count; i++)
        index_member(roster, i);
}

static bool grow(struct roster *roster)
{
    size_t capacity = roster->capacity;
    struct member *members = array_grow(roster->members, roster->count, &capacity, sizeof *members);
    if (!members)
        return false;
    roster->members = members;
    uint32_t *slots = realloc(roster->slots, 2 * capacity * sizeof *slots);
    if (!slots)
        return false;
    roster->slots = slots;
    roster->capacity = capacity;
    index_all(roster);
    return true;
}

struct member *roster_add(struct roster *roster, pid_t pid, pid_t parent)
{
    if (roster->count == roster->capacity && !grow(roster))
        return NULL;
    roster->members[roster->count] = (struct member){.pid = pid, .parent = parent};
    index_member(roster, roster->count);
    return &roster->members[roster->count++];
}

struct member *roster_find(const struct roster *roster, pid_t pid)
{
    if (roster->count == 0)
        return NULL;
    for (size_t slot = first_slot(roster, pid); roster->slots[slot];
         slot = (slot + 1) & slot_mask(roster)) {
        struct member *member = &roster->members[roster->slots[slot] - 1];
        if (member->pid == pid && !member->gone)
            return member;
    }
    return NULL;
}

void roster_drop_gone(struct roster *roster)
{
    size_t kept = 0;
    for (size_t i = 0; i < roster->count; i++) {
        if (roster->members[i].gone)
            continue;
        if (kept != i)
            roster->members[kept] = roster->members[i];
        kept++;
    }
    if (kept != roster->count) {
        roster->count = kept;
        index_all(roster);
    }
}

void roster_free(struct roster *roster)
{
    free(roster->members);
    free(roster->slots);
    *roster = (struct roster){0};
}
