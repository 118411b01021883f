/* What Slurm's TaskProlog and TaskEpilog run, where a site measures every job. Neither has a
 * failure to report: whatever goes wrong costs a record or a report, and never the job. */
#pragma once

#include "peakmem/advice/advise.h"
#include "peakmem/site/folder.h"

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
