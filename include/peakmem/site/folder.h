/* The folder in which a site keeps every job's records:
 *
 *     uid-1000/2026-12/2026-12-26/JOB.json            the batch script's
 *     uid-1000/2026-12/2026-12-26/JOB/STEP.TASK.json  each task's
 *
 * The day is that on which the job began. The user comes first, because whoever makes a folder can
 * replace all that is in it. Any call here but the first may hang with its file system. */
#pragma once

#include "peakmem/env/environment.h"
#include "peakmem/record/record.h"

/* A task, as its records are named. */
struct site_task {
    bool is_batch;
    struct phrase job;  /* "1234", or after a requeue "1234-1" */
    struct phrase part; /* "STEP.TASK" */
};

struct site_task site_task_of(environment variables, bool is_batch);

/* Makes our own private folder in `site` the working directory, so that no later change to a path
 * can redirect us. Creates it if need be. Returns 0 or a negative errno. */
int site_folder_enter(const char *site);

/* The rest work in the folder that was entered. */
int site_folder_save(const struct site_task *task, const struct record *record);

typedef void (*record_taker)(void *state, const struct record *record);

/* The last record of the job's batch script, if it began in the weeks before `now`. */
void site_folder_read_batch(const struct site_task *task, double now, record_taker take,
                            void *state);

/* The records of the steps of a job that ran between the two moments, or began a day before. */
void site_folder_read_steps(const struct site_task *task, double from, double to, record_taker take,
                            void *state);
