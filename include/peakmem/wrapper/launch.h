/* Starts the command with everything just as our caller left it. */
#pragma once

#include "peakmem/watch/run.h"
#include "peakmem/watch/signals.h"

/* Forks the command's process, which starts the witness and then waits at a gate. Where no
 * process is to be had, becomes the command instead. */
void launch_prepare(struct run *run, const struct signal_state *inherited);

void launch_open_gate(struct run *run);
void launch_cancel(struct run *run);
