/* What a command, a step or a whole job used: all that a request is worked out from. Pure. */
#pragma once

#include "peakmem/record/record.h"

/* Each holds for the whole if it holds for any part. */
enum {
    USAGE_SUCCEEDED = 1 << 0,
    USAGE_FAILED = 1 << 1,    /* with nothing that points to memory or time */
    USAGE_CANCELLED = 1 << 2, /* a job, from outside */
    USAGE_CUT_SHORT = 1 << 3, /* unfinished, or failed where memory may be the cause */
    USAGE_OUT_OF_MEMORY = 1 << 4,
    USAGE_OUT_OF_TIME = 1 << 5,
    USAGE_END_UNKNOWN = 1 << 6, /* it may as well have crashed early */
    USAGE_ENDINGS = (1 << 7) - 1,

    USAGE_PARTIAL = 1 << 7, /* some of it was not measured */
    USAGE_GROWING = 1 << 8, /* at the end, under a limit that was asked for */
    USAGE_UNTIMED = 1 << 9, /* its time says nothing of another run's */
    USAGE_HAS_RANGE = 1 << 10,
    USAGE_MAY_BE_CACHE = 1 << 11, /* a scheduler's figure, which page cache may have raised */
    USAGE_SEVERAL_TASKS = 1 << 12,
    USAGE_WHOLE_JOB = 1 << 13,
    USAGE_PREDICTED = 1 << 14,

    /* Work that left the process tree, and what caught it. */
    USAGE_LEFT_GROWING = 1 << 15,
    USAGE_SENT_AWAY = 1 << 16, /* to another job, host or container */
    USAGE_LAUNCHED = 1 << 17,  /* as steps or ranks of this job */
    USAGE_STEPS_MEASURED = 1 << 18,
    USAGE_STEPS_IN_CGROUP = 1 << 19, /* the job's, on its only node */

    USAGE_RUNNING_LIMIT_UNKNOWN = 1 << 20, /* any request might be less than the job has now */
};

/* Each figure is the highest of any part, so parts can be added in any order. 0 is unknown, and
 * {0} has used nothing. Sizes are for one node. */
struct usage {
    int64_t flags;
    int64_t peak_bytes; /* of any one command */
    int64_t need_bytes;
    int64_t nonfile_bytes; /* the need without mapped files, which can be dropped and reread */
    int64_t process_bytes;
    int64_t virtual_bytes;
    int64_t per_cpu_bytes; /* where a step or a small node has only its CPUs' share of memory */
    int64_t per_gpu_bytes;
    int64_t unmeasured_bytes; /* the most that commands run without peakmem can have held */
    int64_t killed_at_bytes;
    int64_t elapsed_ms;
    int64_t measured_ms; /* the part of that in which measured commands ran */
    int64_t busiest_millicpus;

    int64_t limit_bytes;
    int64_t limit_per_gpu_bytes;
    int64_t node_bytes;
    int64_t time_limit_s;
    int64_t cpus;
    int64_t nodes;
};

/* The run by itself, under its own limit. */
struct usage usage_of(const struct record *record);

/* What the run shows of its whole job: under the job's limit, and since the job began. */
struct usage usage_in_job(const struct record *record);

/* Of a command inside another measured one, whose figures include it. */
struct usage usage_of_nested(const struct record *record);

void usage_add(struct usage *total, const struct usage *part);

/* A record carries what its job had used on its node by then, so that whoever reads it later comes
 * to the same request. These put that in and take it out. */
void usage_report_job(const struct usage *job, struct record *record);
struct usage usage_reported_for_job(const struct record *record);

/* Whether work left the process tree and nothing else measured it. */
bool usage_misses_work(const struct usage *usage);

/* Whether it failed or was cancelled, and nothing points to memory or time. */
bool usage_failed_unrelated(const struct usage *usage);

/* Of a run that finished and had that need, spread as this one's over nodes, processes and CPUs. It
 * has no limit and no time. */
struct usage usage_scaled(const struct usage *usage, int64_t need_bytes);

/* The same figures, as of a run that finished. */
struct usage usage_as_finished(struct usage usage);

/* A step with a limit of its own gets only the memory of its own CPUs or GPUs: notes what each
 * needs. */
void usage_share_step(struct usage *usage, const struct record *record);
