/* peakmem-site, which measures every job of a Slurm cluster. */
#pragma once

#include "peakmem/advice/advise.h"
#include "peakmem/env/environment.h"

/* The folder in which a site keeps every job's records:
 *
 *     uid-1000/2026-12/2026-12-26/JOB.json            the batch script's
 *     uid-1000/2026-12/2026-12-26/JOB/STEP.TASK.json  each task's
 *
 * The day is that on which the job began. The user comes first, because whoever makes a folder can
 * replace all that is in it. Entering and saving may hang with its file system. */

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

/* How a task's epilog finds its watcher: an abstract socket, which needs no file system and leaves
 * nothing behind. Anyone can take such a name, so each end checks the other's user. */

/* These return a descriptor that never blocks, or -1. */
int site_link_listen(environment variables);
int site_link_accept(int listener);
int site_link_connect(environment variables);

/* Each end sends one message. */
void site_link_send(int link, const char *message);
void site_link_receive(int link, struct text *message);

/* What a site prints at the end of a batch job's output. Pure. */

/* `view` is what the script's node knows, and `steps` what the records of the others add. */
void site_report_add(struct text *out, const struct record *script, const struct job_view *view,
                     const struct step_totals *steps, const struct policy *policy);

/* What Slurm's TaskProlog and TaskEpilog run, where a site measures every job. Neither has a
 * failure to report: whatever goes wrong costs a record or a report, and never the job. */

/* A file system that has been silent for this long is taken to hang. */
#define SITE_PATIENCE_S 2.0

struct site {
    const char *folder;
    bool is_quiet;
    const char *wait_status; /* from the plugin, else NULL. To a prolog, any value promises it */
    struct policy advice;
    struct site_task task;
    char *title; /* as in struct plan */
    size_t title_size;
};

/* Leaves a watcher behind, which measures the task and keeps its record. */
void site_prolog(const struct site *site);

/* Waits briefly for the watcher, since Slurm kills it next, and prints a batch job's report. */
void site_epilog(const struct site *site);

/* For either: a batch job's report, with what other nodes have left in the folder if `may_read`. */
void site_summary_add(struct text *out, const struct site *site, const struct record *script,
                      const struct job_view *view, bool may_read);
