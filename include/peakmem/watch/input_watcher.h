/* The helper that measures the run's input. It alone looks at those files, since their file system
 * may hang. */
#pragma once

#include "peakmem/watch/run.h"

/* Just before the command starts, and only where the result would be kept or shown. */
void input_watcher_start(struct run *run);

/* Has it look once more for files that the run wrote, briefly, and ends it. */
void input_watcher_finish(struct run *run);

/* What it has found so far. */
void input_watcher_fetch(struct run *run, struct input_sum *sum);

void input_watcher_main(struct run *run);
