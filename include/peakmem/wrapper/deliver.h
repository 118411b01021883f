/* Gets the findings out, in the form that the plan asks for. */
#pragma once

#include "peakmem/watch/run.h"

void deliver_opening(struct run *run);

/* Concludes the run, writes the final record, log row and report, and leaves the job's file. No
 * failure here changes the exit status. */
void deliver_final(struct run *run, struct findings *findings);

/* The report so far, for a job that is about to be killed. A script that reads -f or --json
 * expects one result, so it gets none of this; nor does it get the warning. */
void deliver_last_words(struct run *run);
void deliver_near_limit_warning(struct run *run);

/* Warns, and returns true, if memory is on course to reach its limit before the time is up. */
bool deliver_growth_warning(struct run *run);

/* Last words have a tenth of a second, too little to fetch their code from a network file system.
 * This makes them once and throws them away. */
void deliver_rehearse(struct run *run);
