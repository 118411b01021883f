#include "peakmem/advice/growth.h"
#include "peakmem/advice/request.h"
#include "peakmem/job/need.h"

/* The run is cut into parts, and the later half of them is judged. */
enum { PARTS = 10, PARTS_JUDGED = 5 };

/* Each part must rise by this share of the mean rise: a step or a plateau does not. */
static const double STEADY_SHARE = 1.0 / 3;

/* Less than this is an allocator settling in. */
static const double LEAST_RISE_OF_PEAK = 0.05;
static const int64_t LEAST_RISE_BYTES = 8 * MIB;

/* A job whose time limit is unknown may well run this many times as long again. */
static const double LIKELY_TIMES_SO_FAR = 3;

/* `droppable_bytes` of the rise may be mapped files. */
static int64_t rate_of(const struct timeline *timeline, int64_t peak_bytes, int64_t droppable_bytes)
{
    const struct series *series = &timeline->series;
    int64_t level_bytes = series_high(series, PARTS - PARTS_JUDGED - 1, PARTS);
    int64_t rise_bytes = series_high(series, PARTS - 1, PARTS) - level_bytes;
    if (rise_bytes - droppable_bytes <
        max_i64(scale(peak_bytes, LEAST_RISE_OF_PEAK), LEAST_RISE_BYTES))
        return UNKNOWN;
    for (size_t part = PARTS - PARTS_JUDGED; part < PARTS; part++) {
        int64_t next_bytes = series_high(series, part, PARTS);
        if (next_bytes - level_bytes < scale(rise_bytes, STEADY_SHARE / PARTS_JUDGED))
            return UNKNOWN;
        level_bytes = next_bytes;
    }
    double judged_s = timeline->bucket_s * (double)series->count * PARTS_JUDGED / PARTS;
    return round_up((double)rise_bytes / judged_s);
}

/* Reading through a mapped file climbs too, and needs no more memory for it. */
int64_t growth_rate(const struct summary *summary)
{
    const struct snapshot *peak = &summary->estimate.peak;
    if (summary->estimate.at_s < SHORTEST_TELLING_RUN_S || summary->total.series.count < PARTS)
        return UNKNOWN;
    return max_i64(rate_of(&summary->unmapped, snapshot_total(peak), 0),
                   rate_of(&summary->total, snapshot_total(peak), peak->bytes[KIND_FILE]));
}

double growth_to_limit_s(const struct record *record)
{
    if (record->growth_bytes_per_s <= 0 || !known(record->limit_bytes))
        return UNKNOWN;
    return ratio(excess(record->limit_bytes, nonfile_need_of(record)), record->growth_bytes_per_s);
}

bool growth_beats_time_limit(const struct record *record)
{
    double left_s = growth_to_limit_s(record);
    if (record->job_start < 0 || !known(record->time_limit_s))
        return left_s >= 0 && left_s < LIKELY_TIMES_SO_FAR * record->elapsed_s;
    return left_s >= 0 &&
           record->updated + left_s < record->job_start + (double)record->time_limit_s;
}

struct phrase growth_phrase(int64_t bytes_per_s)
{
    if (bytes_per_s >= MIB)
        return phrase_of("%s a second", size_phrase(bytes_per_s).text);
    if (bytes_per_s * 60 >= MIB)
        return phrase_of("%s a minute", size_phrase(bytes_per_s * 60).text);
    return phrase_of("%s an hour", size_phrase(bytes_per_s * 3600).text);
}
