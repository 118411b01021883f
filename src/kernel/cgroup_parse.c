#include "peakmem/kernel/cgroup.h"

const struct cgroup_stats CGROUP_STATS_UNKNOWN = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN,
                                                  UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN,
                                                  UNKNOWN, UNKNOWN, UNKNOWN};

/* The start of a later field of the line; its end, if there are too few. */
static const char *skip_fields(const char *line, int count, const char *separator_and_newline)
{
    while (count-- > 0) {
        line += strcspn(line, separator_and_newline);
        line += *line && *line != '\n';
    }
    return line;
}

/* In a list with commas, such as "rw,cpu,memory". */
static bool lists_memory(const char *list)
{
    while (!is_listed_part(list, strcspn(list, ",: \n"), "memory"))
        if (*(list += strcspn(list, ",: \n")) != ',' || !*++list)
            return false;
    return true;
}

/* mountinfo writes a space as \040, and a backslash as \134. */
static void add_mount_field(struct text *out, const char *at)
{
    for (; !strchr(" \n", *at); at++) {
        bool is_escape = *at == '\\' && strspn(at + 1, "01234567") >= 3;
        text_add_char(out,
                      (char)(is_escape ? (at[1] & 3) << 6 | (at[2] & 7) << 3 | (at[3] & 7) : *at));
        at += is_escape ? 3 : 0;
    }
}

/* "ID PARENT DEVICE ROOT POINT OPTIONS... - TYPE SOURCE OPTIONS". In a container ROOT is only a
 * subtree. Returns the rest of `path` below it, or NULL if the mount does not show that cgroup. */
static const char *path_below_mount(const char *line, enum cgroup_version version, const char *path)
{
    const char *type = version == CGROUP_V2 ? " - cgroup2 " : " - cgroup ";
    const char *found = memmem(line, strcspn(line, "\n"), type, strlen(type));
    if (!found || (version == CGROUP_V1 && !lists_memory(skip_fields(found, 4, " \n"))))
        return NULL;
    SCOPED(text) root = {0};
    add_mount_field(&root, skip_fields(line, 3, " \n"));
    size_t length = strcmp(text_string(&root), "/") == 0 ? 0 : root.length;
    bool is_inside = strncmp(path, text_string(&root), length) == 0 && strchr("/\n", path[length]);
    return is_inside && !starts_with(path + length, "/..") ? path + length : NULL;
}

enum cgroup_version cgroup_locate(const char *membership, const char *mountinfo,
                                  struct text *folder, size_t *mount_length)
{
    const char *path = NULL;
    enum cgroup_version version = CGROUP_NONE;
    /* "ID:CONTROLLERS:PATH" */
    for (const char *line = membership; line && version != CGROUP_V1; line = next_line(line)) {
        bool has_memory = lists_memory(skip_fields(line, 1, ":\n"));
        if (has_memory || starts_with(line, "0:")) {
            version = has_memory ? CGROUP_V1 : CGROUP_V2;
            path = skip_fields(line, 2, ":\n");
        }
    }
    size_t prefix_length = folder->length;
    bool found = false;
    /* A later mount hides an earlier one at the same place, so the last that fits wins. */
    for (const char *line = mountinfo; line && path; line = next_line(line)) {
        const char *below = path_below_mount(line, version, path);
        if (!below)
            continue;
        text_truncate(folder, prefix_length);
        add_mount_field(folder, skip_fields(line, 4, " \n"));
        *mount_length = folder->length;
        size_t length = strcspn(below, "\n");
        text_add_bytes(folder, below, length > 1 ? length : 0);
        found = !folder->failed;
    }
    return found ? version : CGROUP_NONE;
}

static size_t through_component(const char *path, const char *inside)
{
    return (size_t)(inside - path) + strcspn(inside, "/");
}

/* The job's number as a whole, so that job 100 is not found in job 1000. */
static const char *find_job_number(const char *path, const char *job_id)
{
    size_t digits = strspn(job_id, "0123456789");
    for (const char *at = path; digits > 0 && *at; at++)
        if (strncmp(at, job_id, digits) == 0 && !isdigit((unsigned char)at[digits]) &&
            (at == path || !isdigit((unsigned char)at[-1])))
            return at;
    return NULL;
}

size_t cgroup_job_length(const char *path, const char *job_id)
{
    /* Slurm 26.05 gives the job an opaque name, so it is found as the parent of a step. */
    const char *step = strstr(path, "/step_");
    if (step)
        return (size_t)(step - path);
    if (strstr(path, "kubepods"))
        return strlen(path);
    const char *condor = strstr(path, "condor");
    const char *slot = condor ? strstr(condor, "slot") : NULL;
    if (slot)
        return through_component(path, slot);

    static const char *const SCHEDULERS[] = {"pbs", "torque", "lsf", "uge", "sge", "slurm"};
    for (size_t i = 0; i < COUNT_OF(SCHEDULERS) && job_id; i++) {
        const char *scheduler = strcasestr(path, SCHEDULERS[i]);
        const char *number = scheduler ? find_job_number(scheduler, job_id) : NULL;
        if (number)
            return through_component(path, number);
    }
    return 0;
}

/* What the statistics are worked out from. */
struct parts {
    int64_t active, inactive, locked; /* the reclaim lists of anonymous and shared memory */
    int64_t swap, swap_total, swap_free, swap_cached;
    int64_t kernel, reclaimable, sockets, stacks, page_tables, slab, per_cpu;
};

void parse_memory_stat(const char *text, enum cgroup_version version, int64_t swap_bytes,
                       struct cgroup_stats *stats)
{
    struct parts parts = {.swap = swap_bytes};
    const struct {
        const char *names[3]; /* in meminfo, v1 and v2 */
        int64_t *value;
    } rows[] = {
        {{"AnonPages", "total_rss", "anon"}, &stats->anon_bytes},
        {{"Shmem", "total_shmem", "shmem"}, &stats->shmem_bytes},
        {{"Mapped", "total_mapped_file", "file_mapped"}, &stats->mapped_bytes},
        {{NULL, "total_pgfault", "pgfault"}, &stats->faults},
        {{NULL, NULL, "thp_fault_alloc"}, &stats->huge_faults},
        {{"Active(anon)", "total_active_anon", "active_anon"}, &parts.active},
        {{"Inactive(anon)", "total_inactive_anon", "inactive_anon"}, &parts.inactive},
        {{"Unevictable", "total_unevictable", "unevictable"}, &parts.locked},
        {{NULL, "total_swap", NULL}, &parts.swap},
        {{"SwapTotal", NULL, NULL}, &parts.swap_total},
        {{"SwapFree", NULL, NULL}, &parts.swap_free},
        {{"SwapCached", NULL, "swapcached"}, &parts.swap_cached},
        {{NULL, NULL, "kernel"}, &parts.kernel},
        {{NULL, NULL, "slab_reclaimable"}, &parts.reclaimable},
        {{NULL, NULL, "sock"}, &parts.sockets},
        {{NULL, NULL, "kernel_stack"}, &parts.stacks},
        {{NULL, NULL, "pagetables"}, &parts.page_tables},
        {{NULL, NULL, "slab_unreclaimable"}, &parts.slab},
        {{NULL, NULL, "percpu"}, &parts.per_cpu},
    };
    struct key keys[COUNT_OF(rows)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (rows[i].names[version])
            keys[count++] = (struct key){rows[i].names[version], rows[i].value};
    keyed_parse(text, keys, count);

    /* No counter has them, but lazily freed pages are the anonymous ones on none of those lists. */
    if (known(stats->shmem_bytes) && known(parts.active))
        stats->lazy_free_bytes = excess(stats->anon_bytes + stats->shmem_bytes,
                                        parts.active + parts.inactive + or_zero(parts.locked));
    if (version == CGROUP_NONE)
        parts.swap = excess(parts.swap_total, or_zero(parts.swap_free));
    /* Pages in the swap cache are both in swap and in memory, except in v1's counts. */
    stats->swap_bytes =
        known(parts.swap) ? excess(parts.swap, or_zero(parts.swap_cached)) : UNKNOWN;
    if (known(stats->anon_bytes))
        stats->anon_bytes += or_zero(stats->swap_bytes);
    /* Pipes are in none of the parts, only in the total, which came with Linux 5.18. */
    if (version == CGROUP_V2)
        stats->kernel_bytes =
            or_zero(parts.sockets) + max_i64(parts.kernel - or_zero(parts.reclaimable),
                                             or_zero(parts.stacks) + or_zero(parts.page_tables) +
                                                 or_zero(parts.slab) + or_zero(parts.per_cpu));
}

int64_t cgroup_held_bytes(const struct cgroup_stats *stats)
{
    if (!known(stats->anon_bytes))
        return UNKNOWN;
    return stats->anon_bytes + or_zero(stats->shmem_bytes) + or_zero(stats->kernel_bytes);
}
