#include "peakmem/report/sources/trust.h"

#include "peakmem/job/need.h"

/* Page cache fills a limit to within this share. */
static const double AT_LIMIT = 0.97;

/* Slurm's default time between samples. */
static const double USUAL_INTERVAL_S = 30;

void trust_mark_brief_job(struct record *record)
{
    if (record->elapsed_s >= 0 && record->elapsed_s < USUAL_INTERVAL_S &&
        known(record->peak_bytes) && record->peak_bytes < IDLE_JOB_BYTES &&
        record->coverage <= COVERAGE_WHOLE)
        record->coverage = COVERAGE_UNSAMPLED;
}

bool trust_is_mean_of_nodes(const struct source *source, int64_t nodes)
{
    return source && source->is_mean_of_nodes && nodes > 1;
}

const char *trust_caveat(const struct record *record)
{
    const struct source *source = source_named(record->source);
    if (!source)
        return NULL;
    if (!known(record->peak_bytes))
        return source->when_unknown
                   ? source->when_unknown
                   : "There is no figure, so the peak is unknown: run it under peakmem.";
    if (record->coverage == COVERAGE_ONE_TASK || record->coverage == COVERAGE_GAPS)
        return source->when_partial ? source->when_partial
                                    : "Part of the job has no figure, so it may need more.";
    if (record->coverage == COVERAGE_UNSAMPLED)
        return "The samples missed much of the work, so the figure may be far too low: run it "
               "under peakmem.";
    if (trust_is_mean_of_nodes(source, record->nodes))
        return "The total is spread evenly over the nodes here, and one may have held more.";
    if (record_failed(record) || !source->can_hide)
        return NULL;
    if (source->is_sampled && known(record->exit_code) &&
        ratio(need_of(record), record->limit_bytes) >= AT_LIMIT)
        return "A figure at the limit, in a job that finished, may be mostly page cache: run it "
               "under peakmem.";
    if (record->state == STATE_EXITED && !known(record->exit_code))
        return "Nothing says how the job ended, so it is taken to have finished.";
    /* A job that finished within its limit cannot have hidden a peak above that. */
    bool is_limit_kept = known(record->limit_bytes) && record->request_bytes >= record->limit_bytes;
    return is_limit_kept ? NULL : source->can_hide;
}
