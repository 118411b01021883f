/* The folder in which a site keeps every job's records:
 *
 *     uid-1000/2026-12/2026-12-26/JOB.json            the batch script's
 *     uid-1000/2026-12/2026-12-26/JOB/STEP.TASK.json  each task's
 *
 * The day is that on which the job began. The user comes first, because whoever makes a folder can
 * replace all that is in it. Entering and saving may hang with its file system. */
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

/* In the folder that was entered. */
int site_folder_save(const struct site_task *task, const struct record *record);

enum site_records { BATCH_RECORD, STEP_RECORDS };

/* Enters the folder and reads records of the job, in a child that can be left behind. Returns false
 * if that took too long. All signals must be blocked. */
bool site_folder_read(const char *site, const struct site_task *task, enum site_records which,
                      void (*take)(void *state, const struct record *record), void *state);
