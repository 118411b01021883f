#include "peakmem/kernel/kfd.h"

#include <inttypes.h>

#include "peakmem/base/file.h"
#include "peakmem/kernel/keyed.h"

static const char *content_of(struct procfs *kfd, struct phrase path)
{
    return file_read(kfd->dir, path.text, &kfd->buffer) == 0 ? kfd->buffer.data : "";
}

/* The PCI address, by which DRM knows the same device. */
static struct phrase device_id(struct procfs *kfd, int node, int64_t gpu_id)
{
    int64_t domain;
    int64_t location;
    const struct key keys[] = {{"domain", &domain}, {"location_id", &location}};
    keyed_parse(content_of(kfd, phrase_of("topology/nodes/%d/properties", node)), keys,
                COUNT_OF(keys));
    if (!known(location))
        return phrase_of("kfd-%" PRId64, gpu_id);
    return phrase_of("%04x:%02x:%02x.%x", (unsigned)or_zero(domain), (unsigned)location >> 8 & 0xff,
                     (unsigned)location >> 3 & 0x1f, (unsigned)location & 7);
}

static void read_node(struct procfs *kfd, int node, const struct pid_list *pids,
                      struct gpu_readings *readings)
{
    int64_t gpu_id = keyed_value(content_of(kfd, phrase_of("topology/nodes/%d/gpu_id", node)));
    int64_t job_bytes = 0;
    for (size_t i = 0; i < pids->count && gpu_id > 0; i++)
        job_bytes += or_zero(keyed_value(
            content_of(kfd, phrase_of("proc/%d/vram_%" PRId64, pids->pids[i], gpu_id))));
    struct gpu_reading *reading =
        job_bytes > 0 ? gpu_readings_at(readings, device_id(kfd, node, gpu_id).text, "amdgpu")
                      : NULL;
    if (!reading)
        return;
    reading->job_bytes = max_i64(reading->job_bytes, job_bytes);
    reading->is_surely_used = true;
    if (!known(reading->total_bytes))
        keyed_parse(content_of(kfd, phrase_of("topology/nodes/%d/mem_banks/0/properties", node)),
                    &(struct key){"size_in_bytes", &reading->total_bytes}, 1);
}

void kfd_read(const char *sys, const struct pid_list *pids, struct gpu_readings *readings)
{
    struct text root = {0};
    struct procfs kfd;
    struct pid_list nodes = {0};
    text_printf(&root, "%s/class/kfd/kfd", sys);
    if (procfs_open(&kfd, text_string(&root)))
        procfs_numbers_in(&kfd, "topology/nodes", &nodes);
    for (size_t i = 0; i < nodes.count; i++)
        read_node(&kfd, nodes.pids[i], pids, readings);
    pid_list_free(&nodes);
    procfs_close(&kfd);
    text_free(&root);
}
