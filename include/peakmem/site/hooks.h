/* What Slurm's TaskProlog and TaskEpilog run, where a site measures every job. Neither has a
 * failure to report: whatever goes wrong costs a record or a report, and never the job. */
#pragma once

#include "peakmem/advice/advise.h"
#include "peakmem/site/folder.h"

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
