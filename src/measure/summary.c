#include "peakmem/measure/summary.h"

/* A walk that finds this much of the most that has been mapped speaks for the peak, and one that
 * finds this much more starts afresh. */
static const double NEAR_MOST_MAPPED = 0.9;
static const double MORE_MAPPED = 1.02;

/* The share is too high while peers have yet to map the same pages, and once they have left. */
static void note_share(struct summary *summary, int64_t share_bytes, int64_t mapped_bytes)
{
    int64_t before_bytes = summary->walked_mapped_bytes;
    if (!known(share_bytes) || mapped_bytes < scale(before_bytes, NEAR_MOST_MAPPED))
        return;
    double share = min_f64(ratio(share_bytes, mapped_bytes), 1);
    if (mapped_bytes > scale(before_bytes, MORE_MAPPED)) {
        summary->walked_mapped_bytes = mapped_bytes;
        summary->mapped_share = share;
    }
    summary->mapped_share = min_f64(summary->mapped_share, share);
}

static void note_data(struct summary *summary, const struct estimate *estimate)
{
    const struct mapped_data *data = &estimate->mapped_data;
    int64_t resident_bytes = min_i64(snapshot_mapped(&estimate->high), data->bytes);
    if (resident_bytes > summary->resident_data_bytes) {
        if (data->id != summary->data.id)
            summary->beside_data_bytes = snapshot_total(&summary->estimate.peak);
        summary->data = *data;
        summary->resident_data_bytes = resident_bytes;
    }
    summary->beside_data_bytes = max_i64(summary->beside_data_bytes,
                                         snapshot_total(&estimate->high) -
                                             (data->id == summary->data.id ? resident_bytes : 0));
}

/* A tree whose last process is exiting shows no memory, though it has yet to free it. */
static void plot(struct timeline *timeline, const struct estimate *estimate, int64_t now_bytes,
                 int64_t high_bytes)
{
    if (estimate->certain.processes == 0)
        now_bytes = max_i64(now_bytes, timeline->latest_bytes);
    timeline_add(timeline, estimate->at_s, now_bytes, high_bytes);
}

/* ru_maxrss, which comes with the last tick, tells how high a process went but not when. Timelines
 * get added up, so that height is also drawn at the exit likeliest to have hidden it. */
static void note_exit(struct summary *summary, const struct estimate *estimate)
{
    const struct estimate *before = &summary->estimate;
    struct exit_interval *highest = &summary->highest_exit;
    int64_t reach_bytes = snapshot_total(&before->corroborated) + estimate->exited_growth_bytes;
    if (estimate->exited_growth_bytes > 0 && reach_bytes > highest->bytes)
        *highest = (struct exit_interval){before->at_s, estimate->at_s, reach_bytes};
    int64_t high_bytes = snapshot_total(&estimate->high);
    if (!estimate->is_last || high_bytes <= snapshot_total(&before->peak))
        return;
    int64_t bytes = min_i64(high_bytes, highest->bytes);
    timeline_raise(&summary->total, highest->from_s, highest->to_s, bytes);
    timeline_raise(&summary->unmapped, highest->from_s, highest->to_s,
                   bytes - snapshot_mapped(&estimate->high));
}

void summary_update(struct summary *summary, const struct estimate *estimate)
{
    const struct snapshot *now = &estimate->corroborated;
    const struct snapshot *high = &estimate->high;
    int64_t peak_bytes = snapshot_total(&estimate->peak);
    if (peak_bytes < snapshot_total(&summary->estimate.peak)) {
        series_cap(&summary->total.series, peak_bytes);
        series_cap(&summary->unmapped.series, peak_bytes);
    }
    note_data(summary, estimate);
    note_share(summary, estimate->walked_share_bytes, estimate->walked_mapped_bytes);
    plot(&summary->total, estimate, snapshot_total(now), snapshot_total(high));
    plot(&summary->unmapped, estimate, snapshot_total(now) - snapshot_mapped(now),
         snapshot_total(high) - snapshot_mapped(high));
    note_exit(summary, estimate);
    summary->estimate = *estimate;
}

static int64_t pss_of(const struct summary *summary, int64_t total_bytes, int64_t mapped_bytes)
{
    return total_bytes -
           scale(min_i64(mapped_bytes, summary->walked_mapped_bytes), 1 - summary->mapped_share);
}

static void report_timelines(const struct summary *summary, struct record *record)
{
    struct series *total = &record->timeline;
    *total = summary->total.series;
    series_cap(total, record->peak_bytes);
    record->timeline_bucket_s = summary->total.bucket_s;
    /* A peak that was trimmed by a later walk may have left no bucket at exactly its height. */
    size_t at_peak = (size_t)(record->peak_at_s / record->timeline_bucket_s);
    if (series_high(total, 0, 1) < record->peak_bytes && at_peak < total->count)
        total->bytes[at_peak] = record->peak_bytes;
    if (!record_is_rank(record) || !known(record->pss_bytes))
        return;
    record->timeline_pss.count = total->count;
    for (size_t i = 0; i < total->count; i++)
        record->timeline_pss.bytes[i] = pss_of(
            summary, total->bytes[i], excess(total->bytes[i], summary->unmapped.series.bytes[i]));
}

static void report_data(const struct summary *summary, struct record *record)
{
    if (!record_is_rank(record) || summary->data.id == 0)
        return;
    record->mapped_data_id = record_keep(record, "%016" PRIx64, summary->data.id);
    record->mapped_data_bytes = summary->data.bytes;
    record->beside_data_bytes = summary->beside_data_bytes;
}

static void report_parts(const struct summary *summary, const struct snapshot *peak,
                         struct record *record)
{
    record->peak_at_s = peak->at_s;
    record->processes = max_i64(peak->processes, 1);
    record->anon_bytes = peak->bytes[KIND_ANON] - peak->swap_bytes;
    record->swap_bytes = peak->swap_bytes;
    record->page_table_bytes = peak->page_table_bytes;
    record->kernel_bytes = positive_or_unknown(peak->kernel_bytes);
    if (!summary->lacks_kinds) {
        record->shmem_bytes = peak->bytes[KIND_SHMEM];
        record->file_bytes = peak->bytes[KIND_FILE];
        record->hugetlb_bytes = peak->bytes[KIND_HUGETLB];
    }
    if (summary->walked_mapped_bytes > 0)
        record->pss_bytes = pss_of(summary, record->peak_bytes, snapshot_mapped(peak));
    record->top_count = summary->estimate.top.count;
    for (size_t i = 0; i < summary->estimate.top.count; i++) {
        const struct top_program *program = &summary->estimate.top.programs[i];
        record->top[i] =
            (struct program_use){record_keep(record, "%s", program->name), program->processes,
                                 scale(record->peak_bytes, program->share)};
    }
}

void summary_report(const struct summary *summary, struct record *record)
{
    const struct estimate *estimate = &summary->estimate;
    const struct snapshot *peak = &estimate->peak;
    if (snapshot_total(peak) == 0)
        return;
    struct ceiling ceiling = estimate->ceiling;
    record->peak_bytes = snapshot_total(peak);
    record->peak_source = peak->source;
    record->ceiling_bytes = ceiling.bytes;
    record->nonfile_high_bytes = ceiling.nonfile_bytes;
    record->ceiling_cause = ceiling.cause;
    record->unmapped_bytes = min_i64(ceiling.unmapped_bytes, ceiling.bytes - record->peak_bytes);
    record->largest_process_bytes = estimate->largest_process_bytes;
    record->other_bytes = estimate->other_bytes;
    if (!record->outside_via)
        record->outside_via = summary->outside.launcher;
    record->partly_via = record->outside_via ? NULL : summary->outside.sender;
    if (estimate->most_processes == 0)
        return;
    record->virtual_bytes = estimate->virtual_bytes;
    record->swap_high_bytes = estimate->swap_high_bytes;
    record->lazy_free_bytes = positive_or_unknown(estimate->lazy_free_bytes);
    record->unread_processes = summary->unread_processes;
    report_parts(summary, peak, record);
    report_data(summary, record);
    report_timelines(summary, record);
}

void row_observe(struct row *row, const struct estimate *estimate)
{
    row->high = *snapshot_higher(&row->high, &estimate->high);
}

struct row row_close(struct row *row, const struct estimate *estimate)
{
    struct row closed = *row;
    int64_t confirmed_bytes = snapshot_total(&estimate->confirmed_peak);
    closed.to_s = estimate->at_s;
    if (max_i64(snapshot_total(&row->high), confirmed_bytes) > row->logged_high_bytes)
        closed.high = estimate->confirmed_peak;
    *row = (struct row){.from_s = estimate->at_s,
                        .logged_high_bytes = confirmed_bytes,
                        .lacks_kinds = row->lacks_kinds};
    return closed;
}
