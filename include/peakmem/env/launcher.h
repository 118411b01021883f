/* Which rank of which parallel launch we are. */
#pragma once

#include "peakmem/env/environment.h"
#include "peakmem/record/record.h"

/* Fills rank, ranks and launch_id, all from one launcher's variables. */
void launcher_describe(environment variables, struct record *record);

/* Hydra names no launch in the environment, but every one of its proxies is given the same
 * "--control-port HOST:PORT". Returns that address from a proxy's /proc/PID/cmdline, or NULL. */
const char *hydra_control_port(const char *cmdline, size_t length);
