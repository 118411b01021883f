/* The process that Slurm is about to turn into a task, as its watcher sees it. */
#pragma once

#include <sys/types.h>

#include "peakmem/record/record.h"

/* 0 where it cannot be read. */
int64_t site_task_rss_bytes(pid_t task);

/* Until then the process is a copy of slurmstepd. Also returns when it has ended. Makes the
 * record's command the tool's name alone: the arguments go no further than this. */
void site_task_await_exec(pid_t task, struct record *context);
