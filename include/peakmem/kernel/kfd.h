/* AMD's compute driver, which ROCm allocates through. */
#pragma once

#include "peakmem/kernel/gpu.h"
#include "peakmem/kernel/procfs.h"

/* A device that DRM has reported already gets the larger figure: both may describe one buffer. */
void kfd_read(const char *sys, const struct pid_list *pids, struct gpu_readings *readings);
