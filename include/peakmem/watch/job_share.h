/* One command's part in its job's file. All of this is safe to call where there is no such file. */
#pragma once

#include "peakmem/watch/run.h"

/* Before the command starts, so that a peakmem inside it finds this one. */
void job_share_join(struct run *run);

/* Finds the peakmem around this one, and when the job began. The command need not wait for this. */
void job_share_look_around(struct run *run);

/* Finds the peakmem around this one where there is no file to ask, as outside a job. */
void job_share_find_outer_by_name(struct run *run, int generations);

/* Notes what the job has put in tmpfs, unless its cgroup shows that. */
void job_share_count_staged(struct run *run);

/* Tells the other commands what this one holds now, and raises the job's highs by the sum. */
void job_share_publish(const struct run *run, const struct observation *seen);

void job_share_read(const struct run *run, struct job_view *view);

/* Adds the finished command's record to the job's use. */
void job_share_add(const struct run *run, const struct record *record, int64_t staged_bytes);

/* Gives those that leave the request to us a moment to print, so that it comes last. */
void job_share_await_covered(const struct run *run);

void job_share_leave(const struct run *run);
