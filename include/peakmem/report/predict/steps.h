/* A job is predicted step by step, so that a fixed step cannot hide a growing one. Pure. */
#pragma once

#include "peakmem/report/merge/collection.h"
#include "peakmem/report/predict/sample.h"

/* A part of a script, or a command that was recorded by itself, as it ran in one test. */
struct step {
    double start_s;
    double end_s;
    bool has_gaps; /* it ran several times in that span */
    double seen_bytes;
    struct forecast memory;
};

void forecast_raise(struct forecast *forecast, struct forecast other);

/* Adds it that many times. One that was refused leaves the sum refused. */
void forecast_add(struct forecast *sum, struct forecast other, double times);

/* The most that the steps need at one moment, with whatever else `whole_bytes` held in the test. */
struct forecast steps_together(const struct step *steps, size_t count, double whole_bytes);

/* The groups that are commands of one job: each test was a job, or ran them all in turn. */
struct job_steps {
    size_t count;                            /* 0, or at least 2 */
    const struct group *groups[PARTS_MAX];   /* in the collection's order */
    const struct job_run *latest[PARTS_MAX]; /* each one's last run in the job */
    const struct group *lead;                /* the first whose input differs from test to test */
};

struct job_steps job_steps_of(const struct collection *collection);
