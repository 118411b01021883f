/* What a job holds on its GPUs, and how each vendor's driver is asked. */
#pragma once

#include "peakmem/kernel/procfs.h"
#include "peakmem/record/record.h"

/* GPUs at one instant, and at their highest. Pure. */
enum { GPU_ID_SIZE = 64, GPU_NAME_SIZE = 64 };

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
    struct gpu_reading devices[GPUS_MAX];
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

/* Which GPU devices a tree has open, and what AMD's and Intel's drivers say that it holds. */
struct drm_client {
    struct phrase driver;
    struct phrase device; /* the PCI address */
    int64_t id;
    int64_t device_memory_bytes; /* UNKNOWN for a GPU that has no memory of its own */
};

/* False unless this is a DRM file's /proc/PID/fdinfo/FD. Pure. */
bool parse_drm_fdinfo(const char *text, struct drm_client *client);

struct gpu_openings {
    bool nvidia;
    bool kfd;
    bool drm;
};

/* Whether the machine has a GPU that a job could open. `dev` is "/dev" or a copy. */
bool gpu_devices_exist(const char *dev);

/* Looks through the processes' descriptors, and adds what DRM and KFD report. `sys_root` is "/sys"
 * or a copy. KFD numbers processes as the host does, so it is left out if `pids_may_differ`. */
struct gpu_openings drm_read(struct procfs *procfs, const char *sys_root,
                             const struct pid_list *pids, bool pids_may_differ,
                             struct gpu_readings *readings);

/* NVIDIA GPUs through libnvidia-ml.so.1, opened at run time. Any call may hang or crash. */

/* False where the library is missing, or will not start. It stays open until the process ends. */
bool nvml_open(const char *library);

/* Adds each device that one of `pids` uses, or may use. `pids_may_differ` says that the driver
 * may number processes otherwise, as in a container. False if no device could be asked. */
bool nvml_read(const struct pid_list *pids, bool pids_may_differ, struct gpu_readings *readings);
