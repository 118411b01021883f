#include "peakmem/kernel/drm.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "peakmem/base/array.h"
#include "peakmem/base/file.h"
#include "peakmem/base/words.h"
#include "peakmem/kernel/keyed.h"
#include "peakmem/kernel/kfd.h"

static struct phrase word_after(const char *line, const char *key)
{
    line += strlen(key);
    line += strspn(line, " \t");
    return phrase_of("%.*s", (int)min_i64((int64_t)strcspn(line, BLANKS "/"), 32), line);
}

/* Adds the line's amount if it is `key` followed by a region on the device. */
static void add_region(const char *line, const char *key, int64_t *total_bytes)
{
    if (!starts_with(line, key))
        return;
    const char *region = line + strlen(key);
    const char *colon = region + strcspn(region, ":\n");
    if (*colon == ':' && (starts_with(region, "vram") || starts_with(region, "local")))
        *total_bytes =
            min_i64(or_zero(*total_bytes) + or_zero(keyed_value(colon + 1)), QUANTITY_MAX);
}

bool parse_drm_fdinfo(const char *text, struct drm_client *client)
{
    /* Names for the same memory, best first: one is used, never two. */
    static const char *const KEYS[] = {"drm-resident-", "drm-memory-", "drm-total-"};
    int64_t bytes[] = {UNKNOWN, UNKNOWN, UNKNOWN};
    *client = (struct drm_client){.id = UNKNOWN, .device_memory_bytes = UNKNOWN};
    for (const char *line = text; line; line = next_line(line)) {
        if (starts_with(line, "drm-driver:"))
            client->driver = word_after(line, "drm-driver:");
        else if (starts_with(line, "drm-pdev:"))
            client->device = word_after(line, "drm-pdev:");
        keyed_parse_line(line, &(struct key){"drm-client-id", &client->id}, 1);
        for (size_t i = 0; i < COUNT_OF(KEYS); i++)
            add_region(line, KEYS[i], &bytes[i]);
    }
    for (size_t i = 0; i < COUNT_OF(KEYS) && !known(client->device_memory_bytes); i++)
        client->device_memory_bytes = bytes[i];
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

struct client_list {
    struct drm_client *clients;
    size_t count;
    size_t capacity;
};

/* Duplicated and inherited descriptors repeat one client. */
static void add_once(struct client_list *list, const struct drm_client *client)
{
    for (size_t i = 0; i < list->count && known(client->id); i++)
        if (list->clients[i].id == client->id &&
            strcmp(list->clients[i].device.text, client->device.text) == 0)
            return;
    struct drm_client *clients =
        array_grow(list->clients, list->count, &list->capacity, sizeof *clients);
    if (clients) {
        list->clients = clients;
        clients[list->count++] = *client;
    }
}

static void look_through(struct procfs *procfs, pid_t pid, struct gpu_openings *openings,
                         struct client_list *list)
{
    struct pid_list fds = {0};
    procfs_numbers_in(procfs, phrase_of("%d/fd", pid).text, &fds);
    for (size_t i = 0; i < fds.count; i++) {
        char target[32] = "";
        if (readlinkat(procfs->dir, phrase_of("%d/fd/%d", pid, fds.pids[i]).text, target,
                       sizeof target - 1) < 0)
            continue;
        openings->nvidia = openings->nvidia || starts_with(target, "/dev/nvidia");
        openings->kfd = openings->kfd || strcmp(target, "/dev/kfd") == 0;
        struct drm_client client;
        if (starts_with(target, "/dev/dri/") &&
            procfs_read(procfs, pid, phrase_of("fdinfo/%d", fds.pids[i]).text) &&
            parse_drm_fdinfo(procfs->buffer.data, &client) && client.device_memory_bytes > 0)
            add_once(list, &client);
    }
    pid_list_free(&fds);
}

/* Only amdgpu tells its size. */
static int64_t device_size(const char *sys, const char *address)
{
    struct text path = {0};
    struct text content = {0};
    text_printf(&path, "%s/bus/pci/devices/%s/mem_info_vram_total", sys, address);
    file_read(AT_FDCWD, text_string(&path), &content);
    int64_t bytes = keyed_value(text_string(&content));
    text_free(&path);
    text_free(&content);
    return bytes;
}

struct gpu_openings drm_read(struct procfs *procfs, const char *sys, const struct pid_list *pids,
                             bool pids_may_differ, struct gpu_readings *readings)
{
    struct gpu_openings openings = {0};
    struct client_list list = {0};
    for (size_t i = 0; i < pids->count; i++)
        look_through(procfs, pids->pids[i], &openings, &list);
    for (size_t i = 0; i < list.count; i++) {
        const struct drm_client *client = &list.clients[i];
        const char *id = client->device.text[0] ? client->device.text : client->driver.text;
        struct gpu_reading *reading = gpu_readings_at(readings, id, client->driver.text);
        if (!reading)
            break;
        reading->job_bytes = or_zero(reading->job_bytes) + client->device_memory_bytes;
        reading->is_surely_used = openings.drm = true;
        reading->total_bytes = device_size(sys, id);
    }
    free(list.clients);
    if (openings.kfd && !pids_may_differ)
        kfd_read(sys, pids, readings);
    return openings;
}
