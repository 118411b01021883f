#include "peakmem/report/merge/group.h"

#include <math.h>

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
};

const struct field_table GROUP_FIELDS = {FIELDS, COUNT_OF(FIELDS)};

bool group_sets_aside(const struct group *group, const struct job_run *run)
{
    return group->has_telling_run && run->failed_unrelated;
}

void group_report_run(const struct group *group, const struct job_run *run, struct record *record)
{
    job_run_report(run, record);
    if (group_sets_aside(group, run)) {
        record->state = STATE_EXITED;
        record->exit_code = 0;
        record->signal = UNKNOWN;
    }
}

/* What a run asks of its group. */
struct claim {
    int64_t bytes;
    enum basis basis;
    int64_t need_bytes;
};

static struct claim claim_of(const struct group *group, const struct job_run *run,
                             double margin_percent)
{
    if (!group_sets_aside(group, run))
        return (struct claim){run->request_bytes, run->request_basis, node_need(run->nodes)};
    struct record record;
    group_report_run(group, run, &record);
    advise_size(&record, margin_percent);
    return (struct claim){record.request_bytes, record.request_basis, node_need(run->nodes)};
}

static bool asks_more(struct claim a, struct claim b)
{
    if (a.bytes != b.bytes)
        return a.bytes > b.bytes;
    if (a.basis != b.basis && (a.basis >= BASIS_LOWER_BOUND || b.basis >= BASIS_LOWER_BOUND))
        return a.basis > b.basis;
    return a.need_bytes > b.need_bytes;
}

static void find_deciding(struct group *group, double margin_percent)
{
    struct claim most = {0};
    struct reach *reach = &group->reach;
    for (int64_t i = 0; i < group->run_count; i++) {
        struct job_run *run = group->runs[i];
        struct claim claim = claim_of(group, run, margin_percent);
        if (i == 0 || asks_more(claim, most)) {
            most = claim;
            group->deciding = run;
        }
        int64_t nodes = job_run_nodes(run);
        reach->per_cpu_bytes =
            max_i64(reach->per_cpu_bytes, job_run_per_cpu_bytes(run, claim.bytes));
        if (run->is_job || entry_is_accounting(run->entries[0]))
            reach->per_cpu_bytes =
                max_i64(reach->per_cpu_bytes, job_run_steps_per_cpu_bytes(run, margin_percent));
        reach->per_job_bytes =
            max_i64(reach->per_job_bytes, min_i64(claim.bytes, QUANTITY_MAX / nodes) * nodes);
    }
    reach->nodes = job_run_nodes(group->deciding);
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

void group_sum_up(struct group *group, double margin_percent, int64_t *scratch)
{
    group->baseline_peak_bytes = UNKNOWN;
    group->change_percent = NAN;
    for (int64_t i = 0; i < group->run_count && !group->has_telling_run; i++) {
        const struct job_run *run = group->runs[i];
        group->has_telling_run =
            run->has_success || (known(run->request_bytes) && !run->failed_unrelated);
    }
    group->heaviest = group->runs[0];
    size_t count = 0;
    for (int64_t i = 0; i < group->run_count; i++) {
        const struct job_run *run = group->runs[i];
        int64_t peak_bytes = run->nodes[0].peak_bytes;
        if (known(peak_bytes) && (run->has_success || !group_sets_aside(group, run)))
            scratch[count++] = peak_bytes;
        if (peak_bytes > group->heaviest->nodes[0].peak_bytes)
            group->heaviest = run;
        group->failed_runs += job_run_failed(run);
    }
    struct spread spread = spread_of(scratch, count);
    group->median_bytes = spread.median_bytes;
    group->p95_bytes = spread.p95_bytes;
    group->max_bytes = group->heaviest->nodes[0].peak_bytes;
    find_deciding(group, margin_percent);
    add_up_waste(group, scratch);
}
