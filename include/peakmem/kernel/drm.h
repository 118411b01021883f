/* Which GPU devices a tree has open, and what AMD's and Intel's drivers say that it holds. */
#pragma once

#include "peakmem/kernel/gpu.h"
#include "peakmem/kernel/procfs.h"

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
