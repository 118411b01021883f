/* GPUs at one instant, and at their highest. Pure. */
#pragma once

#include "peakmem/record/record.h"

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

/* Each GPU's highest figures so far. Start one as {0}. */
struct gpu_peaks {
    enum gpu_fault fault;
    struct gpu_readings highs;
};

/* Returns the job's use of its fullest device in these readings, or UNKNOWN. */
int64_t gpu_peaks_observe(struct gpu_peaks *peaks, const struct gpu_readings *readings);

/* The record's strings point into the peaks. */
void gpu_peaks_report(const struct gpu_peaks *peaks, struct record *record);
