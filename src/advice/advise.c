#include "peakmem/advice/advise.h"

#include "peakmem/advice/ending.h"
#include "peakmem/advice/notes.h"
#include "peakmem/advice/request.h"
#include "peakmem/base/words.h"

/* The part of the margin that the present limit must still have, to be advised again. */
static const double MARGIN_KEPT = 0.85;

/* A scheduler's figure that is this near the limit is page cache, which fills any limit. */
static const double CACHE_FILLS_WITHIN = 0.03;

static int64_t whole_mebibytes(int64_t bytes)
{
    return divide_up(bytes, MIB) * MIB;
}

static bool is_cache_at_limit(const struct record *record)
{
    static const char *const ACCOUNTING[] = {"sacct", "seff", "qstat", NULL};
    double share = ratio(need_of(record), record->limit_bytes);
    return record->source && find_word(record->source, ACCOUNTING) &&
           share > 1 - CACHE_FILLS_WITHIN && share < 1 + CACHE_FILLS_WITHIN;
}

/* Mapped files fill whatever room there is, so counting them beyond the present limit would make
 * each request larger than the last. Nor is a limit raised over the little by which one run
 * differs from the next. */
static int64_t measured_request(const struct record *record)
{
    int64_t request_bytes = request_for(need_of(record), record->margin_percent);
    int64_t limit_bytes = record->limit_bytes / MIB * MIB;
    if (!known(record->limit_bytes) || request_bytes <= limit_bytes)
        return request_bytes;
    int64_t firm_bytes = nonfile_need_of(record);
    bool suffices = is_cache_at_limit(record) ||
                    (double)limit_bytes >=
                        (double)firm_bytes * (100 + record->margin_percent * MARGIN_KEPT) / 100;
    return suffices ? max_i64(limit_bytes, SMALLEST_REQUEST_BYTES)
                    : request_for(firm_bytes, record->margin_percent);
}

static enum basis basis_of(const struct record *record)
{
    if (ran_out_of_memory(record))
        return BASIS_GUESS;
    bool partial = record->coverage > COVERAGE_WHOLE || record->unread_processes > 0;
    bool would_be_cut = record->growth_bytes_per_s > 0 && limit_was_asked_for(record) &&
                        measured_request(record) < record->limit_bytes;
    if (record_failed(record) || record->state != STATE_EXITED || partial || would_be_cut)
        return BASIS_LOWER_BOUND;
    return has_wide_ceiling(record) ? BASIS_CEILING : BASIS_MEASURED;
}

static int64_t time_request_s(const struct record *record)
{
    if (record->killed_for == KILLED_FOR_TIME_LIMIT) {
        /* A scheduler takes up to a minute to notice, which is no reason for an odd figure. */
        double had_s =
            known(record->time_limit_s) ? (double)record->time_limit_s : record->elapsed_s;
        return had_s < 0 ? UNKNOWN : request_time_s(2 * had_s, 0);
    }
    /* A figure that is only incomplete still comes from a run that took its full time. */
    bool ran_through = record->state == STATE_EXITED && !record_failed(record) &&
                       record->coverage != COVERAGE_ATTACHED;
    return ran_through && !was_swapping(record) && record->elapsed_s >= 0
               ? request_time_s(record->elapsed_s, record->margin_percent)
               : UNKNOWN;
}

void advise_size_as(struct record *record, double margin_percent, enum basis at_best)
{
    record->margin_percent = margin_percent;
    /* An accounting database often has no figure for a job that was killed before its first sample.
     */
    bool has_figure = known(record->peak_bytes) ||
                      (record->killed_for == KILLED_FOR_OOM && known(record->limit_bytes));
    if (!has_figure || record->outside_via || record_is_rank(record))
        return;
    record->request_basis = basis_of(record) > at_best ? basis_of(record) : at_best;
    record->request_bytes = measured_request(record);
    int64_t limit_bytes = whole_mebibytes(or_zero(record->limit_bytes));
    if (record->request_basis == BASIS_GUESS) {
        int64_t twice_bytes = limit_bytes ? 2 * limit_bytes : request_for(2 * need_of(record), 0);
        record->request_bytes = max_i64(record->request_bytes, twice_bytes);
    } else if (record->request_basis == BASIS_LOWER_BOUND) {
        record->request_bytes = max_i64(record->request_bytes, limit_bytes);
    }
    record->request_s = time_request_s(record);
}

void advise_size(struct record *record, double margin_percent)
{
    advise_size_as(record, margin_percent, BASIS_MEASURED);
}

void advise_request(struct record *record, const struct advice_options *options)
{
    const struct syntax *syntax = options->syntax;
    if (!syntax)
        syntax = syntax_find(record->scheduler);
    if (!syntax)
        syntax = options->fallback ? options->fallback : syntax_find("slurm");
    record->syntax = syntax_name(syntax);
    record->request_cpus = UNKNOWN;
    advise_size(record, options->margin_percent);
    if (!known(record->request_bytes))
        return;
    record->request = request_text(record, record->request_bytes);
    /* A script takes this one line, so it must suit the CPUs that the job has now. */
    record->directive =
        record_keep(record, "%s", syntax_write(record, options->reach).memory.line.text);
    record->request_cpus = request_cpus_for(record);
}

void advise(struct record *record, const struct advice_options *options)
{
    advise_request(record, options);
    notes_add(record, advice_has_line(record) ? record : NULL);
}

bool advice_has_line(const struct record *record)
{
    return known(record->request_bytes) && !failed_far_from_limit(record);
}

static struct phrase margin_over(const char *what, int64_t request_bytes, int64_t base_bytes)
{
    return phrase_of("%s + %.0f%%", what, 100 * ratio(request_bytes - base_bytes, base_bytes));
}

struct phrase advice_reason(const struct record *record, bool of_virtual_size)
{
    int64_t need_bytes = need_of(record);
    int64_t request_bytes = record->request_bytes;
    if (record->request_basis == BASIS_GUESS)
        return phrase_of("a guess: twice the %s",
                         known(record->limit_bytes) && !of_virtual_size ? "limit" : "peak");
    if (record->request_basis == BASIS_LOWER_BOUND)
        return phrase_of("%s", request_bytes > measured_request(record) && !of_virtual_size
                                   ? "as now, since it may need more"
                                   : "at least; it may need more");
    if (of_virtual_size) {
        need_bytes = record->virtual_bytes;
        request_bytes = virtual_request_for(need_bytes, record->margin_percent);
    }
    if (request_bytes == SMALLEST_REQUEST_BYTES &&
        ratio(request_bytes, need_bytes) > 1.05 + record->margin_percent / 100)
        return phrase_of("the smallest safe request");
    if (of_virtual_size)
        return margin_over("virtual size", request_bytes, need_bytes);
    if (record->request_basis == BASIS_PREDICTED)
        return phrase_of("predicted: covers the range");
    if (is_cache_at_limit(record) && request_bytes <= record->limit_bytes)
        return phrase_of("as now, which was enough");
    if (ratio(request_bytes, need_bytes) < 0.98 + record->margin_percent * MARGIN_KEPT / 100)
        return request_bytes > record->limit_bytes
                   ? margin_over("without mapped files,", request_bytes, nonfile_need_of(record))
                   : phrase_of("as now: mapped files can make do with it");
    struct phrase reason = margin_over("peak", request_bytes, record->peak_bytes);
    if (has_notable_other(record) || record->job_need_bytes == need_bytes)
        reason = margin_over("whole job", request_bytes, need_bytes);
    else if (has_wide_ceiling(record))
        reason = margin_over("top of the range", request_bytes, need_bytes);
    if (request_bytes < request_for(need_bytes, record->margin_percent))
        return phrase_of("%s: as now, which is enough", reason.text);
    return reason;
}
