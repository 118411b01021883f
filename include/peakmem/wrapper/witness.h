/* Sits in our process group and notes each signal that reaches it. Nobody knows its pid, so those
 * are the ones sent to the whole group. It waits on nothing but the front. */
#pragma once

#include "peakmem/watch/run.h"

/* The witness has to come after the command's process and before the command, or a signal to the
 * group in between would be lost or doubled. So that process calls this, just before its exec. */
void witness_start(struct run *run);
