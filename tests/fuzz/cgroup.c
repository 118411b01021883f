#include "peakmem/kernel/cgroup.h"

#include "fuzz.h"

static void try_input(char *text, size_t length)
{
    struct text folder = {0};
    size_t mount_length = 0;
    if (cgroup_locate(text, text, &folder, &mount_length) != CGROUP_NONE)
        MUST(mount_length <= folder.length);
    text_free(&folder);
    MUST(cgroup_job_length(text, "4711.server") <= length);

    struct cgroup_stats stats = CGROUP_STATS_UNKNOWN;
    parse_memory_stat(text, length % 2 ? CGROUP_V1 : CGROUP_V2, keyed_value(text), &stats);
    MUST(cgroup_held_bytes(&stats) >= UNKNOWN);
    parse_memory_stat(text, CGROUP_NONE, UNKNOWN, &stats);
}
