#include "peakmem/advice/advise.h"

#include <inttypes.h>

#include "peakmem/advice/notes.h"
#include "peakmem/advice/request.h"

/* The part of the margin that the present limit must still have, to be advised again. */
static const double MARGIN_KEPT = 0.85;

static int64_t whole_mebibytes(int64_t bytes)
{
    return divide_up(bytes, MIB) * MIB;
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
    int64_t firm_bytes = excess(need_of(record), or_zero(record->file_bytes));
    bool suffices = (double)limit_bytes >=
                    (double)firm_bytes * (100 + record->margin_percent * MARGIN_KEPT) / 100;
    return suffices ? max_i64(limit_bytes, SMALLEST_REQUEST_BYTES)
                    : request_for(firm_bytes, record->margin_percent);
}

static enum basis basis_of(const struct record *record)
{
    if (record->killed_for == KILLED_FOR_OOM)
        return BASIS_GUESS;
    bool partial = record->coverage > COVERAGE_WHOLE || record->unread_processes > 0;
    if (record_failed(record) || record->state != STATE_EXITED || partial)
        return BASIS_LOWER_BOUND;
    return has_wide_ceiling(record) ? BASIS_CEILING : BASIS_MEASURED;
}

void advise_size(struct record *record, double margin_percent)
{
    record->margin_percent = margin_percent;
    if (!known(record->peak_bytes) || record->outside_via || record_is_rank(record))
        return;
    record->request_basis = basis_of(record);
    record->request_bytes = measured_request(record);
    int64_t limit_bytes = whole_mebibytes(or_zero(record->limit_bytes));
    if (record->request_basis == BASIS_GUESS) {
        int64_t twice_bytes = limit_bytes ? 2 * limit_bytes : request_for(2 * need_of(record), 0);
        record->request_bytes = max_i64(record->request_bytes, twice_bytes);
    } else if (record->request_basis == BASIS_LOWER_BOUND) {
        record->request_bytes = max_i64(record->request_bytes, limit_bytes);
    }
    /* A figure that is only incomplete still comes from a run that took its full time. */
    bool ran_through = record->state == STATE_EXITED && !record_failed(record) &&
                       record->coverage != COVERAGE_ATTACHED;
    if (ran_through && !was_swapping(record) && record->elapsed_s >= 0)
        record->request_s = request_time_s(record->elapsed_s, record->margin_percent);
}

void advise(struct record *record, const struct advice_options *options)
{
    const struct syntax *syntax = options->syntax;
    if (!syntax)
        syntax = syntax_find(record->scheduler);
    if (!syntax)
        syntax = options->fallback ? options->fallback : syntax_find("slurm");
    record->syntax = syntax_name(syntax);
    advise_size(record, options->margin_percent);
    if (known(record->request_bytes)) {
        record->request = record_keep(record, "%" PRId64 "M", record->request_bytes / MIB);
        record->directive =
            record_keep(record, "%s", syntax_write(record, options->reach).memory.line.text);
    }
    notes_add(record);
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
                                   ? "a lower bound: the present limit"
                                   : "a lower bound");
    if (of_virtual_size) {
        need_bytes = record->virtual_bytes;
        request_bytes = request_for(need_bytes, record->margin_percent);
    }
    if (request_bytes == SMALLEST_REQUEST_BYTES &&
        ratio(request_bytes, need_bytes) > 1.05 + record->margin_percent / 100)
        return phrase_of("the floor: less is never advised");
    if (of_virtual_size)
        return margin_over("virtual size", request_bytes, need_bytes);
    if (ratio(request_bytes, need_bytes) < 0.98 + record->margin_percent * MARGIN_KEPT / 100)
        return phrase_of("mapped files counted only up to the limit");
    if (has_notable_other(record))
        return margin_over("whole job", request_bytes, need_bytes);
    if (has_wide_ceiling(record))
        return margin_over("ceiling", request_bytes, need_bytes);
    return margin_over("peak", request_bytes, record->peak_bytes);
}
