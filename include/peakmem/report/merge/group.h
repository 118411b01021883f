/* Runs that share one request, and what they have to say together. Pure. */
#pragma once

#include "peakmem/record/fields.h"
#include "peakmem/report/merge/job_run.h"

struct group {
    const char *name;
    struct job_run **runs; /* by start */
    int64_t run_count;
    int64_t failed_runs;
    int64_t median_bytes;
    int64_t p95_bytes; /* the smallest peak that 95% are no larger than */
    int64_t max_bytes;
    int64_t usual_limit_bytes;
    double reserved_gib_h;
    double unused_gib_h;
    int64_t baseline_peak_bytes;
    double change_percent;
    const char *rerun_tasks;
    const char *rerun_request;
    int64_t rerun_request_s;
    const struct job_run *heaviest;
    struct job_run *deciding; /* the run whose request covers them all */

    bool has_telling_run; /* one that has a request, and did not fail for some other reason */
};

/* A group's own fields, beside those of its record. */
extern const struct field_table GROUP_FIELDS;

/* Sets the rest of a group that has its name and runs. */
void group_sum_up(struct group *group, const struct policy *policy);

/* A kill that a later success has settled says no more than what the run was seen to hold. Nor
 * does a failure that has nothing to do with memory, beside a run that shows the need. */
bool group_sets_aside(const struct group *group, const struct job_run *run);

/* What one of its runs asks of the group. Fills `record` with the run. */
struct advice group_run_advice(const struct group *group, const struct job_run *run,
                               const struct policy *policy, struct record *record);
struct request group_run_request(const struct group *group, const struct job_run *run,
                                 const struct policy *policy);

/* The group as one record, with its request and notes. */
struct advice group_advise(const struct group *group, const struct policy *policy,
                           struct record *record);

/* Sorts runs into groups by one key or several. Pure. */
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
