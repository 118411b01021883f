/* The members in the order they were found, so parents before children, with an index by pid. */
#pragma once

#include "peakmem/measure/member.h"

/* Start one as {0}. */
struct roster {
    struct member *members;
    size_t count;
    size_t capacity;
    uint32_t *slots; /* a member's position plus 1; twice the capacity of them */
};

#define EACH_MEMBER(each, roster)                                                                  \
    for (struct member * (each) = (roster)->members;                                               \
         (each) && (each) < (roster)->members + (roster)->count; (each)++)

/* May move the members. NULL when memory runs out. */
struct member *roster_add(struct roster *roster, pid_t pid, pid_t parent);

/* NULL also for one that is gone. */
struct member *roster_find(const struct roster *roster, pid_t pid);

void roster_drop_gone(struct roster *roster);
void roster_free(struct roster *roster);
