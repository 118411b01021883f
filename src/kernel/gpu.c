#include "peakmem/kernel/gpu.h"

#include <stdio.h>
#include <string.h>

struct gpu_reading *gpu_readings_at(struct gpu_readings *readings, const char *id, const char *name)
{
    for (size_t i = 0; i < readings->count; i++)
        if (strncmp(readings->devices[i].id, id, GPU_ID_SIZE - 1) == 0)
            return &readings->devices[i];
    if (readings->count == GPU_READINGS_MAX)
        return NULL;
    struct gpu_reading *device = &readings->devices[readings->count++];
    *device =
        (struct gpu_reading){.job_bytes = UNKNOWN, .device_bytes = UNKNOWN, .total_bytes = UNKNOWN};
    snprintf(device->id, sizeof device->id, "%.*s", GPU_ID_SIZE - 1, id);
    snprintf(device->name, sizeof device->name, "%.*s", GPU_NAME_SIZE - 1, name);
    return device;
}
