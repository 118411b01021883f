/* One GPU at one instant. */
#pragma once

#include "peakmem/base/quantity.h"

enum { GPU_ID_SIZE = 64, GPU_NAME_SIZE = 64, GPU_READINGS_MAX = 64 };

struct gpu_reading {
    char id[GPU_ID_SIZE];
    char name[GPU_NAME_SIZE];
    int64_t job_bytes; /* UNKNOWN where only the whole device's use is known */
    int64_t device_bytes;
    int64_t total_bytes;
    bool is_surely_used; /* by this job */
};

struct gpu_readings {
    size_t count;
    struct gpu_reading devices[GPU_READINGS_MAX];
};

/* The device with that id, added with all unknown if it is new. NULL when there is no room. */
struct gpu_reading *gpu_readings_at(struct gpu_readings *readings, const char *id,
                                    const char *name);
