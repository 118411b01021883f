/* Records to commands to jobs to groups. Pure. */
#pragma once

#include "peakmem/report/merge/group.h"

/* Start one as {.now = ...}. */
struct collection {
    double now;
    struct group_keys by;

    /* Only jobs that started from `since` and before `until` are added. 0 sets no bound. */
    double since;
    double until;
    bool keeps_undated; /* a scheduler has chosen the jobs of the period */
    int64_t undated;    /* records left out since they have no start */
    int64_t skipped;    /* inputs that could not be read, for the report to say */

    struct arena arena;
    struct entry_store store;
    struct lookup job_numbers;
    struct lookup waiting_arrays;
    struct lookup job_dates;
    struct entry **entries;
    size_t entry_count;
    size_t entry_capacity;
    const char *user; /* of the latest entry that has one */
    bool has_several_users;

    /* The rest is set by collection_merge. Runs are in order of start. */
    struct policy advice;
    bool adds_whole_jobs;  /* as it does when no keys were asked for */
    struct job_run **jobs; /* a command outside a job counts as one */
    size_t job_count;
    struct job_run **runs; /* what is grouped: the commands, or for some keys the jobs */
    size_t run_count;
    struct group *groups; /* ordered as in a grouping */
    size_t group_count;

    const struct comparison *comparison; /* with a baseline, or NULL */
    const char *rerun_lines;             /* for killed array tasks, or NULL */
};

void collection_add(struct collection *collection, const struct record *record);

/* After the last record: drops the commands whose job turned out to begin in another period. */
void collection_close(struct collection *collection);

/* Some of that array's tasks have not started. */
void collection_add_waiting_array(struct collection *collection, const char *array_job_id);

/* A step of collection_merge. Sets `jobs` and `runs`, and counts no entry that was given twice. */
void collection_make_runs(struct collection *all, size_t last_job);

/* Once, after at least one record. */
void collection_merge(struct collection *collection, const struct policy *advice);
void collection_free(struct collection *collection);

/* The group as one record, with its request and notes. Where its commands were part of jobs, the
 * record also has the request that covers those. */
struct advice group_report(const struct collection *collection, const struct group *group,
                           struct record *record);
