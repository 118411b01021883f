#include "peakmem/kernel/gpu.h"

struct gpu_reading *gpu_readings_at(struct gpu_readings *readings, const char *id, const char *name)
{
    for (size_t i = 0; i < readings->count; i++)
        if (strncmp(readings->devices[i].id, id, GPU_ID_SIZE - 1) == 0)
            return &readings->devices[i];
    if (readings->count == GPUS_MAX)
        return NULL;
    struct gpu_reading *device = &readings->devices[readings->count++];
    *device =
        (struct gpu_reading){.job_bytes = UNKNOWN, .device_bytes = UNKNOWN, .total_bytes = UNKNOWN};
    snprintf(device->id, sizeof device->id, "%.*s", GPU_ID_SIZE - 1, id);
    snprintf(device->name, sizeof device->name, "%.*s", GPU_NAME_SIZE - 1, name);
    return device;
}

int64_t gpu_peaks_observe(struct gpu_peaks *peaks, const struct gpu_readings *readings)
{
    int64_t fullest_bytes = UNKNOWN;
    EACH (now, readings->devices, readings->count) {
        struct gpu_reading *high = gpu_readings_at(&peaks->highs, now->id, now->name);
        fullest_bytes = max_i64(fullest_bytes, now->job_bytes);
        if (!high)
            continue;
        high->job_bytes = max_i64(high->job_bytes, now->job_bytes);
        high->device_bytes = max_i64(high->device_bytes, now->device_bytes);
        high->total_bytes = max_i64(high->total_bytes, now->total_bytes);
        high->is_surely_used = high->is_surely_used || now->is_surely_used;
    }
    return fullest_bytes;
}

void gpu_peaks_report(const struct gpu_peaks *peaks, struct record *record)
{
    const struct gpu_readings *highs = &peaks->highs;
    record->gpu_fault = peaks->fault;
    for (size_t i = 0; i < highs->count; i++)
        record->gpu_peak_bytes = max_i64(record->gpu_peak_bytes, highs->devices[i].job_bytes);
    EACH (high, highs->devices, highs->count) {
        /* Once the driver has named our processes anywhere, the others' devices are not ours. */
        if (!high->is_surely_used && known(record->gpu_peak_bytes))
            continue;
        record->gpus[record->gpu_count++] = (struct gpu_use){
            .id = high->id,
            .name = high->name,
            .peak_bytes = high->job_bytes,
            .device_peak_bytes = high->device_bytes,
            .total_bytes = high->total_bytes,
            .scope = known(high->job_bytes) ? GPU_SCOPE_JOB : GPU_SCOPE_DEVICE,
        };
    }
}
