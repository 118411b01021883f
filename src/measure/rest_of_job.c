#include "peakmem/measure/rest_of_job.h"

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
