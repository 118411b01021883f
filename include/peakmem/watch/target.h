/* The process that --pid names: its command line and variables, as /proc shows them. */
#pragma once

#include "peakmem/watch/run.h"

/* Returns NULL, or why the process cannot be watched. The results last as long as we do. */
const char *target_read(pid_t pid, struct word_list *command, environment *variables);

/* For the front: posts the command line, if an exec has changed it. */
void target_follow_exec(struct run *run);

/* For whoever makes a record: takes the last one posted into the run's context. */
void target_refresh_command(struct run *run);
