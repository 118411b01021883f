/* The task number that peak_memusage prints. */
#pragma once

#include "peakmem/env/environment.h"

/* By that tool's own list of variables, which takes a plain batch script for task 0. */
int64_t memusage_task(environment variables);
