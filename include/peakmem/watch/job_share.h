/* What a command learns of its job, and tells it. All of this is safe to call without a slot. */
#pragma once

#include "peakmem/watch/job_slot.h"

/* Finds the peakmem around this one, when the job began, and what its cgroup shows of earlier
 * work. The command need not wait for this. */
void job_share_look_around(struct run *run);

/* Finds the peakmem around this one where there is no file to ask, as outside a job. */
void job_share_find_outer_by_name(struct run *run, int generations);

/* Tells the other commands what this one holds now, and adds the sum to the job's use. */
void job_share_publish(const struct run *run, const struct observation *seen);

/* Sets `findings->job`. */
void job_share_read(const struct run *run, struct findings *findings);

/* Adds the finished command's record to the job's use. */
void job_share_add(struct run *run, const struct record *record);

/* Gives those that leave the request to us a moment to print, so that it comes last. */
void job_share_await_covered(const struct run *run);

/* Last of all, since it notes what this peakmem has cost. */
void job_share_leave(const struct run *run);
