/* Asks the cluster's scheduler about jobs, and reads its answers as inputs. */
#pragma once

#include "peakmem/report/inputs.h"

/* Of Slurm, PBS, Torque or Grid Engine, with commas between. */
void ask_for_jobs(struct inputs *inputs, const char *ids);

bool ask_has_slurm(void);

/* The user's own Slurm jobs. `until` may be 0. */
void ask_for_period(struct inputs *inputs, double since, double until);
