#include "peakmem/report/merge/waste.h"

static const double BYTE_SECONDS_IN_GIB_H = (double)GIB * 3600;

/* A command too brief to be timed still gets a part. */
static const double SHORTEST_S = 1e-3;

int64_t waste_limit_bytes(const struct job_run *run)
{
    return run->has_asked_limit ? run->nodes[0].limit_bytes : UNKNOWN;
}

/* A node that has no figure of its own is taken to be like the heaviest. */
static void assess_job(struct job_run *job)
{
    job->reserved_gib_h = job->unused_gib_h = UNKNOWN;
    if (!known(waste_limit_bytes(job)) || job->elapsed_s < 0)
        return;
    double reserved_bytes = 0;
    double unused_bytes = 0;
    for (int32_t i = 0; i < job->node_count; i++) {
        const struct node *node = &job->nodes[i];
        double count = i == 0 ? (double)(job_run_nodes(job) - job->node_count + 1) : 1;
        int64_t limit_bytes =
            known(node->limit_bytes) ? node->limit_bytes : job->nodes->limit_bytes;
        int64_t peak_bytes = known(node->peak_bytes) ? node->peak_bytes : job->nodes->peak_bytes;
        reserved_bytes += count * (double)limit_bytes;
        unused_bytes += count * (double)excess(limit_bytes, peak_bytes);
    }
    job->reserved_gib_h = (float)(reserved_bytes * job->elapsed_s / BYTE_SECONDS_IN_GIB_H);
    /* There is no request where the work was not measured. */
    if ((known(job->request.bytes) || job->failed_unrelated) && known(job->nodes->peak_bytes))
        job->unused_gib_h = (float)(unused_bytes * job->elapsed_s / BYTE_SECONDS_IN_GIB_H);
}

static float part_of(float whole, double share)
{
    return whole < 0 ? whole : (float)(whole * share);
}

void waste_assess(struct job_run *job, struct job_run *const *commands, size_t count)
{
    assess_job(job);
    double total_s = 0;
    for (size_t i = 0; i < count; i++)
        total_s += commands[i]->is_nested ? 0 : max_f64(commands[i]->elapsed_s, SHORTEST_S);
    for (size_t i = 0; i < count; i++) {
        if (commands[i]->is_nested)
            continue;
        double share = max_f64(commands[i]->elapsed_s, SHORTEST_S) / total_s;
        commands[i]->reserved_gib_h = part_of(job->reserved_gib_h, share);
        commands[i]->unused_gib_h = part_of(job->unused_gib_h, share);
    }
}
