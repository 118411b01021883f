/* Sorts runs into groups by one key or several. Pure. */
#pragma once

#include "peakmem/report/merge/group.h"

enum group_key {
    BY_PROGRAM, /* the label, else the program */
    BY_TOOL,
    BY_PART, /* the tool, with each script taken apart */
    BY_JOB,  /* an array's tasks go together */
    BY_USER,
    BY_ACCOUNT,
    BY_PARTITION,
    BY_JOB_NAME,
    GROUP_KEY_COUNT
};

extern const char *const GROUP_KEY_NAMES[GROUP_KEY_COUNT];

/* No key comes twice. None at all stands for BY_TOOL, with a request for each whole job. */
struct group_keys {
    size_t count;
    enum group_key keys[GROUP_KEY_COUNT];
    bool parts_users; /* whose work is not the same for having one name */
};

#define ONE_KEY(key) ((struct group_keys){1, {key}})

/* Adds those of a list such as "user,tool". False if one is unknown. */
bool group_keys_parse(const char *list, struct group_keys *keys);
void group_keys_add(struct group_keys *keys, enum group_key key);
bool group_keys_have(const struct group_keys *keys, enum group_key key);

/* Whether the groups hold whole jobs, and not single commands. */
bool group_keys_take_jobs(const struct group_keys *keys);

/* Whether the groups are ranked by what they left unused. */
bool group_keys_rank_waste(const struct group_keys *keys);

/* A run's value of a key, or NULL. */
const char *group_key_value(enum group_key key, const struct job_run *run);

struct grouping {
    struct group *groups; /* the most wasteful first where that is asked, else by latest run */
    size_t count;
};

/* `runs` are in order of start. */
struct grouping grouping_of(struct arena *arena, struct job_run *const *runs, size_t count,
                            const struct group_keys *keys, const struct policy *policy);
