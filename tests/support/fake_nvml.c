/* A stand-in for libnvidia-ml.so.1. It answers from the file that $FAKE_NVML names, read anew at
 * each call. Devices are numbered from 0, and MIG instances of device D from 100 * (D + 1):
 *
 *     count N                          device D TOTAL_MIB USED_MIB
 *     mig D SLOTS                      compute|graphics|mps D PID MIB     (-1 MiB: not available)
 *     fail CALL CODE [D]               hang CALL            crash CALL
 *
 * Built with -DOLD_DRIVER it has only the first version of each call. */
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum { INVALID_ARGUMENT = 2, NOT_FOUND = 6, INSUFFICIENT_SIZE = 7, VERSION_MISMATCH = 25 };

/* The numbers on the `which`th line that starts with `prefix`; those it lacks are -1. */
static bool find(const char *prefix, long *numbers, unsigned which)
{
    FILE *file = fopen(getenv("FAKE_NVML"), "r");
    char line[128];
    bool found = false;
    while (file && !found && fgets(line, sizeof line, file))
        found = strncmp(line, prefix, strlen(prefix)) == 0 && which-- == 0;
    char *at = line + strlen(prefix);
    for (int i = 0; found && i < 2; i++) {
        char *start = at;
        numbers[i] = strtol(start, &at, 10);
        numbers[i] = at == start ? -1 : numbers[i];
    }
    if (file)
        fclose(file);
    return found;
}

static bool find_for(const char *word, long device, long *numbers, unsigned which)
{
    char prefix[64];
    snprintf(prefix, sizeof prefix, "%s %ld ", word, device);
    return find(prefix, numbers, which);
}

static bool is_told_to(const char *verb, const char *call, long *numbers)
{
    char prefix[64];
    snprintf(prefix, sizeof prefix, "%s %s", verb, call);
    return find(prefix, numbers, 0);
}

/* Leaves a file behind for each kind of call, so that a test can wait for it. */
static int outcome(const char *call, long device)
{
    long numbers[2];
    char name[64];
    snprintf(name, sizeof name, "called-%s", call);
    FILE *mark = fopen(name, "a");
    if (mark) {
        fputc('\n', mark);
        fclose(mark);
    }
    while (is_told_to("hang", call, numbers))
        pause();
    if (is_told_to("crash", call, numbers))
        kill(getpid(), SIGKILL);
    bool fails = is_told_to("fail", call, numbers) && (numbers[1] < 0 || numbers[1] == device);
    return fails ? (int)numbers[0] : 0;
}

static char devices[10000];

static long number_of(const char *handle)
{
    return handle - devices;
}

int nvmlInit_v2(void)
{
    return outcome("init", -1);
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    long numbers[2];
    *count = find("count ", numbers, 0) ? (unsigned)numbers[0] : 0;
    return outcome("count", -1);
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, char **handle)
{
    *handle = devices + index;
    return outcome("handle", index);
}

int nvmlDeviceGetName(char *handle, char *name, unsigned size)
{
    snprintf(name, size, "Stand-in %ld", number_of(handle));
    return outcome("name", number_of(handle));
}

int nvmlDeviceGetUUID(char *handle, char *uuid, unsigned size)
{
    snprintf(uuid, size, "GPU-%ld", number_of(handle));
    return outcome("uuid", number_of(handle));
}

static int memory(char *handle, uint64_t *total, uint64_t *used)
{
    long numbers[2];
    if (!find_for("device", number_of(handle), numbers, 0))
        return INVALID_ARGUMENT;
    *total = (uint64_t)numbers[0] << 20;
    *used = (uint64_t)numbers[1] << 20;
    return outcome("memory", number_of(handle));
}

static int processes(const char *list, char *handle, unsigned *count, char *entries, size_t stride)
{
    long numbers[2];
    int status = outcome("list", number_of(handle));
    unsigned capacity = *count;
    for (*count = 0; !status && find_for(list, number_of(handle), numbers, *count); ++*count) {
        if (*count >= capacity)
            continue;
        char *entry = memset(entries + *count * stride, 0xff, stride);
        memcpy(entry, &(uint32_t){(uint32_t)numbers[0]}, 4);
        memcpy(entry + 8, &(uint64_t){numbers[1] < 0 ? UINT64_MAX : (uint64_t)numbers[1] << 20}, 8);
    }
    return *count > capacity && !status ? INSUFFICIENT_SIZE : status;
}

#define LIST(name, word, stride)                                                                   \
    int name(char *handle, unsigned *count, char *entries)                                         \
    {                                                                                              \
        return processes(word, handle, count, entries, stride);                                    \
    }

LIST(nvmlDeviceGetComputeRunningProcesses, "compute", 16)
LIST(nvmlDeviceGetGraphicsRunningProcesses, "graphics", 16)

int nvmlDeviceGetMemoryInfo(char *handle, uint64_t *fields)
{
    return memory(handle, &fields[0], &fields[2]);
}

#ifndef OLD_DRIVER
LIST(nvmlDeviceGetComputeRunningProcesses_v2, "compute", 24)
LIST(nvmlDeviceGetGraphicsRunningProcesses_v2, "graphics", 24)
LIST(nvmlDeviceGetMPSComputeRunningProcesses_v2, "mps", 24)
LIST(nvmlDeviceGetComputeRunningProcesses_v3, "compute", 32)

int nvmlDeviceGetMemoryInfo_v2(char *handle, uint64_t *fields)
{
    return (uint32_t)fields[0] == 0x02000028 ? memory(handle, &fields[1], &fields[4])
                                             : VERSION_MISMATCH;
}

int nvmlDeviceGetMigMode(char *handle, unsigned *current, unsigned *pending)
{
    long numbers[2];
    *current = *pending = find_for("mig", number_of(handle), numbers, 0);
    return 0;
}

int nvmlDeviceGetMaxMigDeviceCount(char *handle, unsigned *count)
{
    long numbers[2];
    *count = find_for("mig", number_of(handle), numbers, 0) ? (unsigned)numbers[0] : 0;
    return 0;
}

int nvmlDeviceGetMigDeviceHandleByIndex(char *handle, unsigned slot, char **instance)
{
    long numbers[2];
    *instance = devices + 100 * (number_of(handle) + 1) + slot;
    return find_for("device", number_of(*instance), numbers, 0) ? 0 : NOT_FOUND;
}
#endif
