#include "peakmem/kernel/gpu.h"
#include <dlfcn.h>

enum { NVML_SUCCESS = 0, NVML_INSUFFICIENT_SIZE = 7, NVML_TEXT_SIZE = 96 };
enum { COMPUTE_LIST, GRAPHICS_LIST, MPS_LIST, LIST_COUNT };

/* A process entry starts with these in every version: 16 bytes in the first, 24 in _v2. The size
 * of _v3 differs between drivers, so it is not used. Room for 32 guards against overrun. */
struct process_entry {
    unsigned pid;
    unsigned long long used_bytes;
};
enum { ENTRY_V1_BYTES = 16, ENTRY_V2_BYTES = 24, ENTRY_ROOM_BYTES = 32, MOST_ENTRIES = 1 << 16 };

struct memory_v1 {
    unsigned long long total, free, used;
};

struct memory_v2 {
    unsigned version;
    unsigned long long total, reserved, free, used;
};

typedef void *handle;

struct device {
    handle handle;
    struct phrase id;
    struct phrase name;
};

static struct nvml {
    int (*init)(void);
    int (*count)(unsigned *);
    int (*by_index)(unsigned, handle *);
    int (*name)(handle, char *, unsigned);
    int (*uuid)(handle, char *, unsigned);
    int (*memory_v1)(handle, struct memory_v1 *);
    int (*memory_v2)(handle, struct memory_v2 *);
    int (*mig_mode)(handle, unsigned *, unsigned *);
    int (*mig_slots)(handle, unsigned *);
    int (*mig_by_index)(handle, unsigned, handle *);
    struct list_call {
        int (*call)(handle, unsigned *, void *);
        size_t entry_bytes;
    } lists[LIST_COUNT];

    size_t device_count;
    struct device devices[GPUS_MAX];
    char *entries;
    unsigned entry_capacity;
} nvml;

#ifdef PEAKMEM_STATIC
#define dlopen(library, flags) ((void)(library), NULL)
#define dlsym(library, symbol) ((void)(library), (void)(symbol), NULL)
#endif

/* ISO C has no cast from dlsym's result to a function pointer. */
static bool look_up(void *library, const char *symbol, void *function)
{
    void *address = dlsym(library, symbol);
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

static bool look_up_all(void *library)
{
    static const char *const LISTS[] = {"Compute", "Graphics", "MPSCompute"};
    for (size_t i = 0; i < LIST_COUNT; i++) {
        struct list_call *list = &nvml.lists[i];
        struct phrase plain = phrase_of("nvmlDeviceGet%sRunningProcesses", LISTS[i]);
        bool has_v2 = look_up(library, phrase_of("%s_v2", plain.text).text, &list->call);
        list->entry_bytes = has_v2 ? ENTRY_V2_BYTES : ENTRY_V1_BYTES;
        if (!has_v2)
            look_up(library, plain.text, &list->call);
    }
    look_up(library, "nvmlDeviceGetName", &nvml.name);
    look_up(library, "nvmlDeviceGetUUID", &nvml.uuid);
    look_up(library, "nvmlDeviceGetMemoryInfo", &nvml.memory_v1);
    look_up(library, "nvmlDeviceGetMemoryInfo_v2", &nvml.memory_v2);
    if (look_up(library, "nvmlDeviceGetMaxMigDeviceCount", &nvml.mig_slots) &&
        look_up(library, "nvmlDeviceGetMigDeviceHandleByIndex", &nvml.mig_by_index))
        look_up(library, "nvmlDeviceGetMigMode", &nvml.mig_mode);
    return look_up(library, "nvmlInit_v2", &nvml.init) &&
           look_up(library, "nvmlDeviceGetCount_v2", &nvml.count) &&
           look_up(library, "nvmlDeviceGetHandleByIndex_v2", &nvml.by_index);
}

static struct phrase text_from(int (*call)(handle, char *, unsigned), handle device,
                               struct phrase otherwise)
{
    char text[NVML_TEXT_SIZE + 1] = "";
    return call && call(device, text, NVML_TEXT_SIZE) == NVML_SUCCESS ? phrase_of("%s", text)
                                                                      : otherwise;
}

static void add_device(handle device)
{
    if (nvml.device_count == GPUS_MAX)
        return;
    struct phrase numbered = phrase_of("nvidia-%zu", nvml.device_count);
    nvml.devices[nvml.device_count++] =
        (struct device){device, text_from(nvml.uuid, device, numbered),
                        text_from(nvml.name, device, phrase_of("NVIDIA GPU"))};
}

/* A GPU split by MIG answers only through its instances. Empty slots give an error. */
static void add_gpu(handle gpu)
{
    unsigned mode = 0;
    unsigned pending = 0;
    unsigned slots = 0;
    if (!nvml.mig_mode || nvml.mig_mode(gpu, &mode, &pending) != NVML_SUCCESS || mode != 1 ||
        nvml.mig_slots(gpu, &slots) != NVML_SUCCESS) {
        add_device(gpu);
        return;
    }
    for (unsigned slot = 0; slot < slots; slot++) {
        handle instance = NULL;
        if (nvml.mig_by_index(gpu, slot, &instance) == NVML_SUCCESS)
            add_device(instance);
    }
}

bool nvml_open(const char *library)
{
    void *opened = dlopen(library, RTLD_LAZY | RTLD_LOCAL);
    unsigned count = 0;
    free(nvml.entries);
    nvml = (struct nvml){0};
    if (!opened || !look_up_all(opened) || nvml.init() != NVML_SUCCESS ||
        nvml.count(&count) != NVML_SUCCESS)
        return false;
    /* The count includes devices that this job may not open. */
    for (unsigned index = 0; index < count; index++) {
        handle gpu = NULL;
        if (nvml.by_index(index, &gpu) == NVML_SUCCESS)
            add_gpu(gpu);
    }
    return true;
}

/* The count is capacity in and entries out; when too small, it comes back as what is needed. */
static int64_t fetch_list(const struct list_call *list, handle device)
{
    for (int attempt = 0; attempt < 4 && list->call; attempt++) {
        unsigned count = nvml.entry_capacity;
        int result = list->call(device, &count, nvml.entries);
        if (result == NVML_SUCCESS)
            return min_i64(count, nvml.entry_capacity);
        if (result != NVML_INSUFFICIENT_SIZE || count > MOST_ENTRIES)
            break;
        free(nvml.entries);
        unsigned capacity = 2 * count + 16;
        nvml.entries = calloc(capacity, ENTRY_ROOM_BYTES);
        nvml.entry_capacity = nvml.entries ? capacity : 0;
    }
    return UNKNOWN;
}

static int64_t plausible(unsigned long long bytes)
{
    return bytes <= (unsigned long long)QUANTITY_MAX ? (int64_t)bytes : UNKNOWN;
}

struct census {
    bool listed;
    bool has_processes;
    bool has_ours;
    int64_t job_bytes; /* or UNKNOWN */
};

/* A process may be on several lists, and counts once, with its largest figure. */
static struct census take_census(handle device, const struct pid_list *pids)
{
    struct census census = {0};
    int64_t *used_bytes = calloc(pids->count + 1, sizeof *used_bytes);
    for (size_t which = 0; which < LIST_COUNT && used_bytes; which++) {
        const struct list_call *list = &nvml.lists[which];
        int64_t count = fetch_list(list, device);
        census.listed = census.listed || (which == COMPUTE_LIST && known(count));
        census.has_processes = census.has_processes || count > 0;
        for (int64_t i = 0; i < count; i++) {
            struct process_entry entry;
            memcpy(&entry, nvml.entries + (size_t)i * list->entry_bytes, sizeof entry);
            int64_t bytes = plausible(entry.used_bytes);
            size_t at = pid_list_place(pids, (pid_t)entry.pid);
            if (at == pids->count)
                continue;
            census.has_ours = true;
            census.job_bytes = known(census.job_bytes) && known(bytes)
                                   ? census.job_bytes + excess(bytes, used_bytes[at])
                                   : UNKNOWN;
            used_bytes[at] = max_i64(bytes, used_bytes[at]);
        }
    }
    free(used_bytes);
    return census;
}

/* Version 1 counts the driver's own reserve as used. */
static struct memory_v1 read_memory(handle device)
{
    struct memory_v2 second = {.version = 2U << 24 | (unsigned)sizeof second};
    struct memory_v1 first = {0};
    if (nvml.memory_v2 && nvml.memory_v2(device, &second) == NVML_SUCCESS)
        return (struct memory_v1){second.total, second.free, second.used};
    bool has_first = nvml.memory_v1 && nvml.memory_v1(device, &first) == NVML_SUCCESS;
    return has_first ? first : (struct memory_v1){.total = ~0ULL, .used = ~0ULL};
}

bool nvml_read(const struct pid_list *pids, bool pids_may_differ, struct gpu_readings *readings)
{
    /* Less than any process's context takes. */
    static const int64_t IDLE_BYTES = 64 * MIB;
    bool answered = false;
    EACH (device, nvml.devices, nvml.device_count) {
        struct census census = take_census(device->handle, pids);
        if (census.listed && !census.has_ours && !pids_may_differ) {
            answered = true;
            continue;
        }
        struct memory_v1 memory = read_memory(device->handle);
        int64_t used_bytes = plausible(memory.used);
        answered = answered || census.listed || known(used_bytes);
        if (!census.has_ours && !census.has_processes && used_bytes < IDLE_BYTES)
            continue;
        struct gpu_reading *reading = gpu_readings_at(readings, device->id.text, device->name.text);
        if (!reading)
            break;
        reading->is_surely_used = census.has_ours;
        reading->device_bytes = used_bytes;
        reading->total_bytes = plausible(memory.total);
        /* Some drivers say 0 in a container, where no context is that small. */
        if (census.job_bytes > 0)
            reading->job_bytes = census.job_bytes;
    }
    return answered;
}
