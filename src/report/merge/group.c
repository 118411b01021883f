#include "peakmem/report/merge/group.h"

#include <math.h>

#include "peakmem/base/array.h"
#include "peakmem/report/merge/settled.h"
#include "peakmem/report/merge/spread.h"
#include "peakmem/report/merge/waste.h"

static const struct field FIELDS[] = {
    {FIELD_OF(struct group, name, FIELD_STRING)},
    {FIELD_OF(struct group, run_count, FIELD_INTEGER)},
    {FIELD_OF(struct group, failed_runs, FIELD_INTEGER)},
    {FIELD_OF(struct group, median_bytes, FIELD_BYTES)},
    {FIELD_OF(struct group, p95_bytes, FIELD_BYTES)},
    {FIELD_OF(struct group, max_bytes, FIELD_BYTES)},
    {FIELD_OF(struct group, usual_limit_bytes, FIELD_BYTES)},
    {FIELD_OF(struct group, reserved_gib_h, FIELD_DECIMAL)},
    {FIELD_OF(struct group, unused_gib_h, FIELD_DECIMAL)},
    {FIELD_OF(struct group, baseline_peak_bytes, FIELD_BYTES)},
    {FIELD_OF(struct group, change_percent, FIELD_SIGNED)},
    {FIELD_OF(struct group, rerun_tasks, FIELD_STRING)},
    {FIELD_OF(struct group, rerun_request, FIELD_STRING)},
    {FIELD_OF(struct group, rerun_request_s, FIELD_INTEGER)},
};

const struct field_table GROUP_FIELDS = {FIELDS, COUNT_OF(FIELDS)};

bool group_sets_aside(const struct group *group, const struct job_run *run)
{
    return run->is_settled || (group->has_telling_run && run->failed_unrelated);
}

struct advice group_run_advice(const struct group *group, const struct job_run *run,
                               const struct policy *policy, struct record *record)
{
    job_run_report(run, record);
    struct usage usage = job_run_usage(run, record);
    if (group_sets_aside(group, run))
        usage = usage_as_finished(usage);
    return advice_for(&usage, policy);
}

struct request group_run_request(const struct group *group, const struct job_run *run,
                                 const struct policy *policy)
{
    struct record record;
    return group_sets_aside(group, run) ? group_run_advice(group, run, policy, &record).request
                                        : run->request;
}

static void find_deciding(struct group *group, const struct policy *policy)
{
    struct request most = {0};
    for (int64_t i = 0; i < group->run_count; i++) {
        struct job_run *run = group->runs[i];
        struct request request = group_run_request(group, run, policy);
        int order = i ? ORDER_OF(request.bytes, most.bytes) : 1;
        if (order == 0 && (request.basis >= BASIS_LOWER_BOUND || most.basis >= BASIS_LOWER_BOUND))
            order = ORDER_OF(request.basis, most.basis);
        if (order > 0 ||
            (order == 0 && node_need(run->nodes) > node_need(group->deciding->nodes))) {
            most = request;
            group->deciding = run;
        }
    }
}

static void add_up_waste(struct group *group, int64_t *limits)
{
    size_t count = 0;
    group->reserved_gib_h = group->unused_gib_h = UNKNOWN;
    for (int64_t i = 0; i < group->run_count; i++) {
        const struct job_run *run = group->runs[i];
        add_known(&group->reserved_gib_h, run->reserved_gib_h);
        add_known(&group->unused_gib_h, run->unused_gib_h);
        limits[count] = waste_limit_bytes(run);
        count += known(limits[count]);
    }
    /* Not the mean of the middle two, which nobody has asked for. */
    group->usual_limit_bytes = count ? nth_smallest(limits, count, count / 2) : UNKNOWN;
}

void group_sum_up(struct group *group, const struct policy *policy, int64_t *scratch)
{
    group->baseline_peak_bytes = group->rerun_request_s = UNKNOWN;
    group->change_percent = NAN;
    settled_mark(group->runs, (size_t)group->run_count);
    for (int64_t i = 0; i < group->run_count && !group->has_telling_run; i++)
        group->has_telling_run =
            known(group->runs[i]->request.bytes) && !group->runs[i]->failed_unrelated;
    group->heaviest = group->runs[0];
    size_t count = 0;
    for (int64_t i = 0; i < group->run_count; i++) {
        const struct job_run *run = group->runs[i];
        int64_t peak_bytes = run->nodes[0].peak_bytes;
        if (known(peak_bytes) && !group_sets_aside(group, run))
            scratch[count++] = peak_bytes;
        if (peak_bytes > group->heaviest->nodes[0].peak_bytes)
            group->heaviest = run;
        group->failed_runs += job_run_failed(run);
    }
    struct spread spread = spread_of(scratch, count);
    group->median_bytes = spread.median_bytes;
    group->p95_bytes = spread.p95_bytes;
    group->max_bytes = group->heaviest->nodes[0].peak_bytes;
    find_deciding(group, policy);
    add_up_waste(group, scratch);
}
