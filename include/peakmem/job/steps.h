/* What the records of a job's steps add up to, over all its nodes. Pure. */
#pragma once

#include "peakmem/job/slots.h"

/* Start one as {0}. */
struct step_totals {
    struct usage usage;
    char heaviest_host[JOB_TOOL_SIZE];
    int64_t last_step;
    double whole_steps; /* each task adds its share of its step */
    int64_t records;
};

void steps_add(struct step_totals *totals, const struct record *step);

/* Partial where a step or a task is missing. */
struct usage steps_usage(const struct step_totals *totals);
