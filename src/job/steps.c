#include "peakmem/job/slots.h"

static const double ROUNDING = 1e-6;

void steps_add(struct step_totals *totals, const struct record *step)
{
    struct usage usage = usage_in_job(step);
    struct usage node = usage_reported_for_job(step);
    usage_add(&usage, &node);
    if (usage.need_bytes > totals->usage.need_bytes)
        snprintf(totals->heaviest_host, sizeof totals->heaviest_host, "%s",
                 step->host ? step->host : "");
    usage_add(&totals->usage, &usage);
    /* Without the job's slots or its cgroup, a task knows nothing of the others on its node. */
    if (node.need_bytes || known(step->other_bytes))
        totals->whole_steps += 1 / (double)max_i64(step->ranks, 1);
    totals->last_step = max_i64(totals->last_step, parse_count(step->step_id));
    totals->records++;
}

/* Slurm numbers a job's steps from 0. */
struct usage steps_usage(const struct step_totals *totals)
{
    struct usage usage = totals->usage;
    if (totals->records > 0 && totals->whole_steps < (double)totals->last_step + 1 - ROUNDING)
        usage.flags |= USAGE_PARTIAL;
    return usage;
}
