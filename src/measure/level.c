#include "peakmem/measure/level.h"

struct range {
    int64_t certain, corroborated, ceiling;
};

/* Doubt is corroborated as far as the cgroup has risen since there last was none. */
static void corroborate(struct range *range, int64_t total_bytes, int64_t others_bytes)
{
    if (known(total_bytes) && known(others_bytes))
        range->corroborated = clamp_i64(total_bytes - others_bytes, range->certain, range->ceiling);
}

static void cap(struct range *range, int64_t total_bytes)
{
    range->ceiling = clamp_i64(total_bytes, range->corroborated, range->ceiling);
}

static void raise_to(struct range *range, int64_t certain_bytes)
{
    range->certain = max_i64(range->certain, certain_bytes);
    range->corroborated = max_i64(range->corroborated, certain_bytes);
    range->ceiling = max_i64(range->ceiling, certain_bytes);
}

static void lower_to(struct range *range, int64_t ceiling_bytes)
{
    range->ceiling = clamp_i64(ceiling_bytes, range->certain, range->ceiling);
    range->corroborated = min_i64(range->corroborated, range->ceiling);
}

/* In a cgroup of our own the rise since launch is the tree's, processes too brief to see included.
 * Returns false where the rise is less than the processes prove, and so not the whole story. */
static bool take_own_cgroup(struct range *anon, const struct cgroup_view *cgroup, int64_t noise)
{
    int64_t rise_bytes = cgroup->own_anon_bytes;
    if (!known(rise_bytes) ||
        rise_bytes + 2 * (noise + cgroup->lag_bytes) + cgroup->rss_lag_bytes < anon->certain)
        return false;
    /* A little more than the processes can hold is peakmem itself. */
    if (rise_bytes <= anon->ceiling + noise)
        rise_bytes = min_i64(rise_bytes, anon->ceiling);
    raise_to(anon, rise_bytes - cgroup->lag_bytes);
    anon->corroborated = max_i64(anon->corroborated, rise_bytes);
    anon->ceiling = max_i64(anon->ceiling, rise_bytes);
    return true;
}

/* Returns whether the cgroup gave the figure. */
static bool weigh(struct range *ranges, const struct cgroup_view *cgroup, int64_t noise)
{
    const int64_t *total = cgroup->total_bytes;
    const int64_t *others = cgroup->others_bytes;
    int64_t lag_bytes = cgroup->lag_bytes;
    corroborate(&ranges[KIND_ANON], total[KIND_ANON], others[KIND_ANON]);
    corroborate(&ranges[KIND_SHMEM], total[KIND_SHMEM], others[KIND_SHMEM]);
    corroborate(&ranges[KIND_FILE], total[KIND_FILE] - ranges[KIND_SHMEM].corroborated,
                others[KIND_FILE]);
    bool is_from_cgroup = take_own_cgroup(&ranges[KIND_ANON], cgroup, noise);
    if (is_from_cgroup || cgroup_view_holds_tree(cgroup, KIND_ANON))
        cap(&ranges[KIND_ANON], total[KIND_ANON] + lag_bytes);
    if (cgroup_view_holds_tree(cgroup, KIND_SHMEM))
        cap(&ranges[KIND_SHMEM], total[KIND_SHMEM] + lag_bytes);
    return is_from_cgroup;
}

/* Mapped pages are no more than the files that they are from. Programs and libraries are nearly
 * always shared, and the kernel can drop them, so doubt about them raises no ceiling. Returns that
 * doubt, which still asks for a page walk. */
static int64_t cap_mapped(struct range *ranges, const struct bounds *bounds)
{
    int64_t before_bytes = ranges[KIND_SHMEM].ceiling + ranges[KIND_FILE].ceiling;
    int64_t most_bytes = bounds->mapped_data_bytes + bounds->library_bytes;
    lower_to(&ranges[KIND_FILE], most_bytes - ranges[KIND_SHMEM].ceiling);
    lower_to(&ranges[KIND_SHMEM], most_bytes - ranges[KIND_FILE].certain);
    return excess(min_i64(before_bytes, bounds->mapped_data_bytes + bounds->all_library_bytes),
                  ranges[KIND_SHMEM].ceiling + ranges[KIND_FILE].ceiling);
}

struct level level_of(const struct bounds *bounds, const struct cgroup_view *cgroup, double at_s)
{
    struct range ranges[KIND_COUNT];
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        ranges[kind] = (struct range){bounds->certain_bytes[kind], bounds->certain_bytes[kind],
                                      bounds->ceiling_bytes[kind]};
    bool is_from_cgroup = weigh(ranges, cgroup, noise_bytes(kinds_total(bounds->certain_bytes)));
    int64_t library_doubt_bytes = cap_mapped(ranges, bounds);
    if (cgroup->latest.is_ours)
        raise_to(&ranges[KIND_SHMEM], cgroup->tree_shmem_bytes);
    int64_t kernel_bytes = excess(cgroup->own_kernel_bytes, bounds->page_table_bytes);

    int64_t swap_bytes = max_i64(bounds->swap_bytes, is_from_cgroup ? cgroup->own_swap_bytes : 0);
    struct snapshot snapshot = {
        .at_s = at_s,
        .swap_bytes = min_i64(swap_bytes, ranges[KIND_ANON].certain),
        .page_table_bytes = bounds->page_table_bytes,
        .kernel_bytes = kernel_bytes > noise_bytes(0) ? kernel_bytes : 0,
        .processes = bounds->holders.count,
        .source = is_from_cgroup              ? SOURCE_CGROUP
                  : bounds->holders.count > 1 ? SOURCE_TREE
                                              : SOURCE_PROCESS,
    };
    struct level level = {
        .certain = snapshot,
        .corroborated = snapshot,
        .unmapped_bytes = excess(cgroup->most_shmem_bytes, ranges[KIND_SHMEM].ceiling),
        .mappable_bytes = excess(bounds->mapped_data_bytes + bounds->library_bytes,
                                 ranges[KIND_SHMEM].ceiling + ranges[KIND_FILE].ceiling),
        .beyond_processes_bytes =
            excess(ranges[KIND_ANON].ceiling, bounds->ceiling_bytes[KIND_ANON]),
    };
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        level.certain.bytes[kind] = ranges[kind].certain;
        level.corroborated.bytes[kind] = ranges[kind].corroborated;
        level.doubt_bytes += ranges[kind].ceiling - ranges[kind].certain;
    }
    level.ceiling_bytes = snapshot_total(&level.certain) + level.doubt_bytes + level.unmapped_bytes;
    level.nonfile_bytes = level.ceiling_bytes - ranges[KIND_FILE].ceiling;
    level.doubt_bytes += library_doubt_bytes;
    return level;
}

/* The job's figure leaves out what the kernel can reclaim, so the tree's must too. */
static int64_t beyond_tree(int64_t job_bytes, const struct snapshot *tree, int64_t ceiling_bytes)
{
    return excess(job_bytes, ceiling_bytes - (snapshot_total(tree) - snapshot_charged(tree)));
}

int64_t rest_of_job_update(struct rest_of_job *rest, int64_t job_bytes, const struct snapshot *tree,
                           int64_t ceiling_bytes)
{
    /* A process that is exiting has left our count but not yet the job's. So the rest rises only
     * with the job, and only as far as two readings agree. */
    if (known(job_bytes)) {
        int64_t most_bytes =
            or_zero(rest->latest_bytes) + excess(job_bytes, or_zero(rest->job_bytes));
        *rest = (struct rest_of_job){
            max_i64(rest->job_high_bytes, job_bytes), job_bytes,
            min_i64(beyond_tree(job_bytes, tree, ceiling_bytes), most_bytes), rest->latest_bytes};
    }
    return min_i64(rest->latest_bytes, rest->before_bytes);
}

int64_t rest_of_job_high(const struct rest_of_job *rest, const struct snapshot *peak,
                         int64_t ceiling_bytes)
{
    if (!known(rest->job_high_bytes))
        return UNKNOWN;
    return max_i64(beyond_tree(rest->job_high_bytes, peak, ceiling_bytes), peak->rest_of_job_bytes);
}
