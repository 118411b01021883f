/* The batch job around us, as its scheduler's variables describe it. */
#pragma once

#include "peakmem/env/environment.h"
#include "peakmem/record/record.h"

/* Fills the user, the scheduler, and what it tells of the job and the step: ids, names, times, CPUs
 * and the memory asked for. `cpus`, if the record has them already, stand. Nonsense in a variable
 * leaves that one field unknown. The record's strings point into `variables`. */
void scheduler_describe(environment variables, struct record *record);

/* Tells apart the starts of a job that is requeued under one id. 0 where nothing does. */
uint32_t scheduler_attempt(environment variables);
