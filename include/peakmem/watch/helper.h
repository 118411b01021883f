/* The front's helper processes. Each has a name of its own, and dies with the front. */
#pragma once

#include "peakmem/watch/run.h"

/* Starts those that the plan calls for, other than the witness. */
void helpers_start_measuring(struct run *run);

/* Failure is noted in the helper's state, and is never fatal. */
void helper_start(struct run *run, enum helper helper);

/* What a new helper does first: the least that ties it to the front, and then the rest. */
void helper_enlist(const struct run *run, enum helper helper);
void helper_finish_start(const struct run *run, enum helper helper);

/* Notes a status from wait. False if that pid is no helper's. */
bool helper_changed(struct run *run, pid_t pid, int wait_status);

void helper_kill(struct run *run, enum helper helper);

/* Whether it ended, and was reaped, before the deadline on the monotonic clock. */
bool helper_await(struct run *run, enum helper helper, double deadline_s);

/* The run's lineage, with our own processes marked as no part of it. */
struct lineage helper_lineage(const struct run *run);

bool run_has_writer_work(const struct run *run);

/* Each helper's whole life. */
void writer_main(struct run *run);
void gpu_watcher_main(struct run *run);
void observer_main(struct run *run);
