/* Everything that was found out about a run, and the record that it makes. Pure. */
#pragma once

#include "peakmem/advice/advise.h"
#include "peakmem/kernel/gpu.h"
#include "peakmem/measure/summary.h"
#include "peakmem/tree/cgroup_watch.h"
#include "peakmem/watch/input_sum.h"
#include "peakmem/watch/part_watch.h"
#include "peakmem/watch/runtime_watch.h"
#include <sys/resource.h>

/* What the observer hands on at each tick. */
struct observation {
    struct summary summary;
    struct estimator_state estimator; /* for the front to finish */
    struct row row;                   /* the log's row that is still open */
    struct ancestry ancestry;
    struct busiest busiest;
    struct runtime_watch runtime;
};

struct outcome {
    enum state state;
    bool was_reaped; /* so `wait_status` and `usage` hold */
    bool has_status; /* `wait_status` holds, although another process reaped it */
    bool never_ran;
    bool was_killed_above;
    bool was_told_to_stop; /* by SIGTERM, or by the end of the job script */
    bool was_timed_out;    /* the scheduler said so */
    int wait_status;
    struct rusage usage;
    double elapsed_s;
    double epoch_s;
    enum coverage coverage;
    int64_t oom_kills;
    int64_t cgroup_peak_bytes;
    int64_t left_running;
    int64_t left_growing;
};

struct findings {
    struct outcome outcome;
    struct observation observation;
    struct gpu_peaks gpus;
    struct input_sum input;
    struct job_view job;
    struct parts_seen parts;
};

/* Completes the observer's last word with the tick that the front made at the end. */
void findings_close(struct findings *findings, const struct tick *last);

/* `context` holds what was known at launch. The record points into it and into `findings`. */
struct offer findings_record(const struct findings *findings, const struct record *context,
                             const struct policy *policy, struct record *record);
