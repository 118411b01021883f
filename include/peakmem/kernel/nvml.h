/* NVIDIA GPUs through libnvidia-ml.so.1, opened at run time. Any call may hang or crash. */
#pragma once

#include "peakmem/kernel/gpu.h"
#include "peakmem/kernel/procfs.h"

/* False where the library is missing, or will not start. It stays open until the process ends. */
bool nvml_open(const char *library);

/* Adds each device that one of `pids` uses, or may use. `pids_may_differ` says that the driver
 * may number processes otherwise, as in a container. False if no device could be asked. */
bool nvml_read(const struct pid_list *pids, bool pids_may_differ, struct gpu_readings *readings);
