#include "peakmem/measure/between.h"

static struct snapshot nearest_snapshot(const struct between *between)
{
    const struct snapshot *now = &between->now.certain;
    const struct snapshot *before = &between->before.certain;
    struct snapshot nearest = snapshot_charged(before) > snapshot_charged(now) ? *before : *now;
    nearest.at_s = now->at_s;
    return nearest;
}

struct snapshot between_spike_to(const struct between *between, int64_t total_bytes)
{
    struct snapshot nearest = nearest_snapshot(between);
    bool fits = snapshot_total(&nearest) <= total_bytes;
    return snapshot_lifted_to(fits ? nearest : between->now.certain, total_bytes);
}

/* The cgroup's high mark says nothing of files, so only those mapped throughout count. */
static struct snapshot cgroup_spike(const struct between *between)
{
    struct snapshot spike = nearest_snapshot(between);
    spike.bytes[KIND_FILE] =
        excess(between->before.certain.bytes[KIND_FILE], between->freed_file_bytes);
    spike.source = SOURCE_CGROUP;
    return snapshot_lifted_to(spike, snapshot_total(&spike) + between->cgroup.spike_bytes);
}

struct snapshot between_certain_spike(const struct between *between)
{
    struct snapshot spike = {0};
    int64_t table_bytes =
        max_i64(between->before.certain.page_table_bytes, between->now.certain.page_table_bytes);
    if (between->living.spike_bytes > 0)
        spike = between_spike_to(between, between->living.spike_bytes + table_bytes);
    if (between->cgroup.spike_bytes > 0) {
        struct snapshot in_cgroup = cgroup_spike(between);
        snapshot_raise(&spike, &in_cgroup);
    }
    return spike;
}

/* Processes that exited are taken to have done so before the newcomers grew. One that is still
 * exiting has its memory in our cgroup and its faults counted too, so that part is left out. */
struct interval_ceiling between_ceiling(const struct between *between)
{
    const struct level *before = &between->before;
    const struct level *now = &between->now;
    const struct level *higher = before->ceiling_bytes > now->ceiling_bytes ? before : now;
    int64_t spike_bytes = between->living.spike_doubt_bytes + between->cgroup.faultless_bytes +
                          min_i64(between->living.spike_in_files_bytes, now->mappable_bytes);
    int64_t older_bytes = now->ceiling_bytes - between->living.newcomer_bytes -
                          excess(now->beyond_processes_bytes, before->beyond_processes_bytes);
    int64_t exited_bytes =
        max_i64(before->ceiling_bytes, older_bytes) + between->exited.growth_bytes;
    int64_t nonfile_bytes = max_i64(before->nonfile_bytes, now->nonfile_bytes);
    int64_t passed_bytes = spike_bytes + excess(exited_bytes, higher->ceiling_bytes);
    /* The cgroup's high mark says nothing of when files were mapped. */
    int64_t file_bytes = max_i64(before->ceiling_bytes - before->nonfile_bytes,
                                 now->ceiling_bytes - now->nonfile_bytes);
    if (known(between->cgroup.headroom_bytes))
        passed_bytes = min_i64(passed_bytes, nonfile_bytes + between->cgroup.headroom_bytes +
                                                 file_bytes - higher->ceiling_bytes);

    int64_t doubt_bytes = higher->ceiling_bytes - snapshot_total(&higher->corroborated);
    enum doubt cause = 2 * higher->unmapped_bytes > doubt_bytes ? DOUBT_UNMAPPED : DOUBT_SHARING;
    return (struct interval_ceiling){
        .ceiling = {higher->ceiling_bytes + passed_bytes, nonfile_bytes + passed_bytes,
                    higher->unmapped_bytes, passed_bytes > doubt_bytes ? DOUBT_UNSEEN : cause},
        .survivor_bytes =
            max_i64(before->ceiling_bytes - between->exited.held_bytes, older_bytes) + spike_bytes,
        .exited_count = between->exited.at_once,
        .seen_bytes = higher->ceiling_bytes,
        .unseen_bytes = spike_bytes + between->exited.growth_bytes,
        .grown_bytes = between->living.grown_bytes,
        .freed_bytes = between->freed_bytes,
    };
}
