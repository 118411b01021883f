#include "peakmem/advice/notes.h"

static const double WORTH_SAVING_SHARE = 0.5;
static const double WORTH_SAVING_BYTE_S = 8.0 * (double)GIB * 3600;

/* The time from the first to the last of all parts above some size. */
struct stretch {
    const struct part *heaviest;
    int64_t parts;
    double start_s;
    double end_s;
    int64_t rest_bytes; /* the request for the time before and after */
    double saved_byte_s;
};

static bool overlap(const struct part *a, const struct part *b)
{
    return a == b || min_f64(a->end_s, b->end_s) > max_f64(a->start_s, b->start_s);
}

static bool is_outside(const struct stretch *stretch, double start_s, double end_s)
{
    return start_s < stretch->start_s || end_s > stretch->end_s;
}

/* The timeline also shows what belongs to no part, such as files in tmpfs. */
static int64_t rest_need_bytes(const struct record *record, const struct stretch *stretch)
{
    int64_t need_bytes = 0;
    EACH (part, record->parts, record->part_count) {
        int64_t bytes = 0;
        EACH (other, record->parts, record->part_count)
            if (overlap(part, other) && is_outside(stretch, other->start_s, other->end_s))
                bytes += or_zero(other->ceiling_bytes);
        need_bytes = max_i64(need_bytes, bytes);
    }
    /* A rise is drawn from the sample before it, so the buckets next to the stretch are its own. */
    double bucket_s = record->timeline_bucket_s;
    for (size_t i = 0; i < record->timeline.count; i++)
        if ((double)(i + 2) * bucket_s < stretch->start_s ||
            ((double)i - 1) * bucket_s > stretch->end_s)
            need_bytes = max_i64(need_bytes, record->timeline.bytes[i]);
    return need_bytes + or_zero(record->other_bytes);
}

static struct stretch stretch_above(const struct record *record, const struct advice *offered,
                                    const struct part *lightest)
{
    struct stretch stretch = {lightest, 0, lightest->start_s, lightest->end_s};
    EACH (part, record->parts, record->part_count) {
        if (part->ceiling_bytes < lightest->ceiling_bytes)
            continue;
        stretch.parts++;
        stretch.start_s = min_f64(stretch.start_s, part->start_s);
        stretch.end_s = max_f64(stretch.end_s, part->end_s);
        if (part->ceiling_bytes > stretch.heaviest->ceiling_bytes)
            stretch.heaviest = part;
    }
    stretch.rest_bytes = request_size(rest_need_bytes(record, &stretch), offered->policy);
    stretch.saved_byte_s = (double)(offered->request.bytes - stretch.rest_bytes) *
                           (record->elapsed_s - (stretch.end_s - stretch.start_s));
    return stretch;
}

void split_job_add_note(struct record *record, const struct advice *offered)
{
    /* The request must be the script's own doing, and no part's work be elsewhere. */
    if (record->outside_via || record->peak_bytes < offered->usage.need_bytes / 2)
        return;
    struct stretch best = {0};
    EACH (part, record->parts, record->part_count) {
        if (part->ceiling_bytes < record->peak_bytes / 10)
            continue;
        struct stretch stretch = stretch_above(record, offered, part);
        best = stretch.saved_byte_s > best.saved_byte_s ? stretch : best;
    }
    double reserved_byte_s = (double)offered->request.bytes * record->elapsed_s;
    if (!best.heaviest ||
        best.saved_byte_s < max_f64(WORTH_SAVING_BYTE_S, WORTH_SAVING_SHARE * reserved_byte_s) ||
        best.heaviest->at_peak == 0)
        return;
    /* A minute or two at either end can stay with the stretch. */
    bool is_in_middle = best.start_s > 120 && record->elapsed_s - best.end_s > 120;
    struct phrase needs = best.parts > 1 ? phrase_of("and %" PRId64 " more need", best.parts - 1)
                                         : phrase_of("needs");
    NOTE(record, "split_job",
         "%s %s %s for %.0f of %.0f minutes; the rest needs %s. As %s jobs this reserves %.0f%% "
         "less.",
         escaped_phrase(best.heaviest->tool, 24).text, needs.text,
         request_size_phrase(offered->request.bytes).text,
         max_f64((best.end_s - best.start_s) / 60, 1), record->elapsed_s / 60,
         request_size_phrase(best.rest_bytes).text, is_in_middle ? "three" : "two",
         min_f64(100 * best.saved_byte_s / reserved_byte_s, 99));
}
