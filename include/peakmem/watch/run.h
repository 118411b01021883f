/* One run, as the front sets it up. Each helper is a fork, and so has a copy. */
#pragma once

#include "peakmem/record/store.h"
#include "peakmem/watch/plan.h"
#include "peakmem/watch/shared_state.h"

/* This run's place among the commands of its job. */
struct job_part {
    bool has_slot;
    int fd; /* of the job's file */
    size_t slot;
    int64_t pid_namespace;
    bool is_first;
    bool is_covered;           /* by another peakmem, which prints the request */
    struct effort inherited;   /* of the children of a shell that became peakmem by exec */
    int64_t cgroup_peak_bytes; /* the job's, when this command began */
};

struct run {
    const struct plan *plan;
    environment variables; /* the command's */
    struct record context; /* what was known at launch */
    struct shared_state *shared;
    bool has_shared_memory;
    bool measures; /* false when only GNU time's own figures are wanted */

    pid_t front;
    struct lineage lineage;
    double started_s;
    bool missed_start; /* --pid came late */
    struct job_part job;

    struct cgroup cgroup;
    bool has_limit_read;
    bool has_baseline;
    bool oom_kills_group;
    int64_t oom_kills_before;
    struct cgroup_stats launch_stats;
    int64_t launch_job_bytes;
    int64_t launch_job_huge_faults;

    int output_fd;
    off_t error_bytes_before; /* in a job's log, these may be an earlier attempt's */
    int log_fd;
    bool keeps_record;
    struct store store;

    bool is_observed; /* until then, the shared state's larger parts are not worth a page fault */

    /* Only the front keeps these current. */
    struct helper_state {
        bool could_not_start;
        bool is_stopped;
        bool has_died; /* other than by its own choice or ours */
    } helper_states[HELPER_COUNT];
    int64_t orphan_largest_bytes;
    int64_t orphan_faults;
    struct request earlier_request; /* in last words; all zeros for none */
};

double run_elapsed_s(const struct run *run);

/* When the front last got SIGCONT: a helper that is late by then was stopped with the job. */
void run_note_continued(struct run *run);
double run_continued_s(const struct run *run);

/* As of before the first tick. */
void run_begin_observation(const struct run *run, struct observation *observation);

/* The findings so far, as of a run that goes on. */
void run_gather(struct run *run, struct findings *findings);

/* Stops the helpers that measure, and completes the findings. The caller has set the outcome's
 * state, its elapsed time and whatever wait4 gave. */
void run_conclude(struct run *run, struct findings *findings);

/* After the report, so that a helper that was slow to die is not left to our caller. */
void run_reap_stragglers(struct run *run);

/* All that happens before the command starts. Here a mistake is fatal; later nothing is. */

/* Describes the job that `variables` tell of. */
void setup_run(struct run *run, const struct plan *plan, environment variables);

/* These say what is wrong and return false. */
bool setup_outputs(struct run *run);
bool setup_log(struct run *run);

/* Finds the limit, and notes what the cgroup holds already. This doubles the time of start-up, so
 * it can wait until the command has started where only the usual report is wanted. */
bool setup_cgroup_can_wait(const struct run *run);
void setup_cgroup(struct run *run);

/* Reads only the limit and the job's use, which even the briefest command in a job reports. */
void setup_limit(struct run *run);

void setup_clock(struct run *run);

/* What the front can tell the estimator once the command has ended. */

/* Also sets the outcome's `left_running` and `left_growing`, which can take 0.2 s. */
struct tick last_tick_read(struct run *run, const struct observation *seen,
                           struct outcome *outcome);
