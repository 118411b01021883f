#include "peakmem/kernel/gpu.h"
#include <dirent.h>

/* AMD's compute driver, which ROCm allocates through. */
#define KFD "class/kfd/kfd"

static struct phrase word_after(const char *text, const char *key)
{
    const char *rest = text_after(text, key);
    return phrase_of("%.32s",
                     rest ? phrase_until(rest + strspn(rest, " \t"), BLANKS "/").text : "");
}

/* The sum of the lines that have `key` followed by a region on the device, or UNKNOWN. */
static int64_t on_device_bytes(const char *text, const char *key)
{
    int64_t bytes = UNKNOWN;
    for (const char *line = text; line; line = next_line(line)) {
        const char *region = text_past(line, key);
        const char *colon = line + strcspn(line, ":\n");
        if (region && *colon == ':' &&
            (starts_with(region, "vram") || starts_with(region, "local")))
            bytes = min_i64(or_zero(bytes) + or_zero(keyed_value(colon + 1)), QUANTITY_MAX);
    }
    return bytes;
}

bool parse_drm_fdinfo(const char *text, struct drm_client *client)
{
    /* Names for the same memory, best first: one is used, never two. */
    static const char *const KEYS[] = {"drm-resident-", "drm-memory-", "drm-total-"};
    *client = (struct drm_client){word_after(text, "drm-driver:"), word_after(text, "drm-pdev:"),
                                  keyed_find(text, "drm-client-id"), UNKNOWN};
    for (size_t i = 0; i < COUNT_OF(KEYS) && !known(client->device_memory_bytes); i++)
        client->device_memory_bytes = on_device_bytes(text, KEYS[i]);
    return client->driver.text[0] != '\0';
}

bool gpu_devices_exist(const char *dev)
{
    if (access(phrase_of("%s/nvidiactl", dev).text, F_OK) == 0 ||
        access(phrase_of("%s/kfd", dev).text, F_OK) == 0)
        return true;
    /* A server's console chip has a card but no render node. */
    DIR *nodes = opendir(phrase_of("%s/dri", dev).text);
    bool renders = false;
    for (const struct dirent *node; nodes && !renders && (node = readdir(nodes));)
        renders = starts_with(node->d_name, "renderD");
    if (nodes)
        closedir(nodes);
    return renders;
}

/* Empty where the file cannot be read. */
static const char *content_of(struct procfs *sys, struct phrase path)
{
    return file_read(sys->dir, path.text, &sys->buffer) == 0 ? sys->buffer.data : "";
}

/* Duplicated and inherited descriptors repeat one client, so `seen` has a line for each. */
static void add_client(const struct drm_client *client, struct text *seen, struct procfs *sys,
                       struct gpu_readings *readings)
{
    const char *id = client->device.text[0] ? client->device.text : client->driver.text;
    struct phrase line = phrase_of("<%s %" PRId64 ">\n", id, client->id);
    struct gpu_reading *reading = gpu_readings_at(readings, id, client->driver.text);
    if (!reading || (known(client->id) && strstr(text_string(seen), line.text)))
        return;
    text_add(seen, line.text);
    reading->job_bytes = or_zero(reading->job_bytes) + client->device_memory_bytes;
    reading->is_surely_used = true;
    /* Only amdgpu tells its size. */
    reading->total_bytes =
        keyed_value(content_of(sys, phrase_of("bus/pci/devices/%s/mem_info_vram_total", id)));
}

static const char *kfd_node_file(struct procfs *sys, int node, const char *name)
{
    return content_of(sys, phrase_of(KFD "/topology/nodes/%d/%s", node, name));
}

/* A device that DRM has reported already gets the larger figure: both may describe one buffer. */
static void add_kfd_node(struct procfs *sys, int node, const struct pid_list *pids,
                         struct gpu_readings *readings)
{
    int64_t gpu_id = keyed_value(kfd_node_file(sys, node, "gpu_id"));
    int64_t job_bytes = 0;
    for (size_t i = 0; i < pids->count && gpu_id > 0; i++)
        job_bytes += or_zero(keyed_value(
            content_of(sys, phrase_of(KFD "/proc/%d/vram_%" PRId64, pids->pids[i], gpu_id))));
    if (job_bytes == 0)
        return;
    /* DRM knows the device by its PCI address. */
    const char *properties = kfd_node_file(sys, node, "properties");
    int64_t location = keyed_find(properties, "location_id");
    struct phrase id =
        known(location)
            ? phrase_of("%04x:%02x:%02x.%x", (unsigned)or_zero(keyed_find(properties, "domain")),
                        (unsigned)location >> 8 & 0xff, (unsigned)location >> 3 & 0x1f,
                        (unsigned)location & 7)
            : phrase_of("kfd-%" PRId64, gpu_id);
    struct gpu_reading *reading = gpu_readings_at(readings, id.text, "amdgpu");
    if (!reading)
        return;
    reading->job_bytes = max_i64(reading->job_bytes, job_bytes);
    reading->is_surely_used = true;
    if (!known(reading->total_bytes))
        reading->total_bytes =
            keyed_find(kfd_node_file(sys, node, "mem_banks/0/properties"), "size_in_bytes");
}

struct gpu_openings drm_read(struct procfs *procfs, const char *sys_root,
                             const struct pid_list *pids, bool pids_may_differ,
                             struct gpu_readings *readings)
{
    struct gpu_openings openings = {0};
    SCOPED(text) seen = {0};
    SCOPED(pid_list) numbers = {0};
    struct procfs sys;
    procfs_open(&sys, sys_root);
    for (size_t each = 0; each < pids->count; each++, numbers.count = 0) {
        pid_t pid = pids->pids[each];
        procfs_numbers_in(procfs, phrase_of("%d/fd", pid).text, &numbers);
        for (size_t i = 0; i < numbers.count; i++) {
            char target[32] = "";
            struct drm_client client;
            if (readlinkat(procfs->dir, phrase_of("%d/fd/%d", pid, numbers.pids[i]).text, target,
                           sizeof target - 1) < 0)
                continue;
            openings.nvidia = openings.nvidia || starts_with(target, "/dev/nvidia");
            openings.kfd = openings.kfd || strcmp(target, "/dev/kfd") == 0;
            if (starts_with(target, "/dev/dri/") &&
                procfs_read(procfs, pid, phrase_of("fdinfo/%d", numbers.pids[i]).text) &&
                parse_drm_fdinfo(procfs->buffer.data, &client) && client.device_memory_bytes > 0)
                add_client(&client, &seen, &sys, readings);
        }
    }
    openings.drm = seen.length > 0;
    if (openings.kfd && !pids_may_differ)
        procfs_numbers_in(&sys, KFD "/topology/nodes", &numbers);
    for (size_t i = 0; i < numbers.count; i++)
        add_kfd_node(&sys, numbers.pids[i], pids, readings);
    procfs_close(&sys);
    return openings;
}
