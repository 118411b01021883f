/* The helper processes of the front, which is the process that the user started.
 * Each has a name of its own, and dies with the front. */
#pragma once

#include "peakmem/watch/run.h"

/* Starts those that the plan calls for, other than the witness. */
void helpers_start_measuring(struct run *run);

/* Failure is noted in the helper's state, and is never fatal. */
void helper_start(struct run *run, enum helper helper);

/* A new helper first takes its name and arranges to die with the front. */
void helper_enlist(const struct run *run, enum helper helper);

/* Then it replaces the command line that ps shows, and closes the output files. */
void helper_finish_start(const struct run *run, enum helper helper);

/* Notes a status from wait. False if that pid is no helper's. */
bool helper_changed(struct run *run, pid_t pid, int wait_status);

/* Takes every status that there is, for a front whose only children are its helpers. */
void helpers_reap(struct run *run);

/* Gives the writer the last findings, and wakes or starts it. It writes the last record too, so
 * that an older one cannot land on top of that. */
void helper_hand_to_writer(struct run *run, const struct findings *findings);

/* A helper that is killed is gone within this long, unless it is starved of CPU or stuck. */
#define HELPER_DEATH_WAIT_S 0.05
void helper_kill(struct run *run, enum helper helper);

/* Whether it ended, and was reaped, before the deadline on the monotonic clock. */
bool helper_await(struct run *run, enum helper helper, double deadline_s);

/* Waits that long for it to end, and then kills it. Returns whether it ended by itself. */
bool helper_end(struct run *run, enum helper helper, double patience_s);

/* The run's lineage, with our own processes marked as no part of it. */
struct lineage helper_lineage(const struct run *run);

bool run_has_writer_work(const struct run *run);

/* Each helper's whole life. */
void writer_main(struct run *run);
void gpu_watcher_main(struct run *run);
void input_watcher_main(struct run *run);
void observer_main(struct run *run);

/* The helper that measures the run's input. It alone looks at those files, since their file system
 * may hang. */

/* Just before the command starts, and only where the result would be kept or shown. */
void input_watcher_start(struct run *run);

/* Has it look once more for files that the run wrote, briefly, and ends it. */
void input_watcher_finish(struct run *run);

/* What it has found so far. */
void input_watcher_fetch(struct run *run, struct input_sum *sum);
