#include "peakmem/text/layout.h"

static const int64_t SMALL_BYTES = 16 * MIB;
static const double SMALL_SHARE = 0.02;
static const double LONG_SHARE = 0.1;
static const double BRIEF_S = 1;

/* Runs that are briefer than this can pass between two samples, and so go uncounted. */
static const double SURELY_SEEN_S = 0.1;

static bool matters(const struct part *part, const struct part *heaviest, double elapsed_s)
{
    double beside_s =
        min_f64(part->end_s, heaviest->end_s) - max_f64(part->start_s, heaviest->start_s);
    double apart_s =
        part->elapsed_s - (part == heaviest ? 0 : clamp_f64(beside_s, 0, heaviest->elapsed_s));
    return part->failed > 0 ||
           part->together_bytes >=
               max_i64(SMALL_BYTES, scale(heaviest->together_bytes, SMALL_SHARE)) ||
           apart_s >= max_f64(BRIEF_S, elapsed_s * LONG_SHARE);
}

static int heavier_first(const void *a, const void *b)
{
    const struct part *first = *(const struct part *const *)a;
    const struct part *second = *(const struct part *const *)b;
    return first->together_bytes != second->together_bytes
               ? ORDER_OF(second->together_bytes, first->together_bytes)
               : ORDER_OF(first, second);
}

size_t parts_that_matter(const struct part *parts, size_t count, double elapsed_s,
                         const struct part **sorted)
{
    const struct part *by_size[PARTS_MAX];
    for (size_t i = 0; i < count; i++)
        by_size[i] = &parts[i];
    qsort((void *)by_size, count, sizeof(const struct part *), heavier_first);
    size_t mattering = 0;
    for (size_t i = 0; i < count; i++)
        if (matters(by_size[i], by_size[0], elapsed_s))
            sorted[mattering++] = by_size[i];
    for (size_t i = 0, placed = mattering; i < count; i++)
        if (!matters(by_size[i], by_size[0], elapsed_s))
            sorted[placed++] = by_size[i];
    return mattering;
}

struct phrase part_name_phrase(const struct part *part)
{
    struct phrase tool = escaped_phrase(part->tool, PART_TOOL_COLUMNS);
    bool may_be_more =
        part->elapsed_s * (double)part->at_once < SURELY_SEEN_S * (double)part->count;
    return part->count > 1
               ? phrase_of("%" PRId64 "%s x %s", part->count, may_be_more ? "+" : "", tool.text)
               : tool;
}

struct phrase part_time_phrase(double seconds)
{
    return seconds < 0.05   ? phrase_of("a moment")
           : seconds < 9.95 ? phrase_of("%.1f s", seconds)
                            : clock_phrase(seconds);
}

static struct phrase time_phrase(const struct part *part)
{
    return phrase_of("from %s for %s", clock_phrase(part->start_s).text,
                     part_time_phrase(part->elapsed_s).text);
}

static int width_of(const char *string)
{
    return (int)columns_of(string, strlen(string));
}

/* What holds for all its runs together, or is in doubt, goes on a line of its own. */
static void add_row(struct text *out, const char *label, const struct part *part, int name_columns,
                    int time_columns)
{
    struct phrase name = part_name_phrase(part);
    const char *mark = part->failed > 0 ? "failed" : part->at_peak > 0 ? "at the peak" : "";
    layout_entry(out, label, "%s%*s  %8s  %-*s%s", name.text, name_columns - width_of(name.text),
                 "", size_phrase(part->peak_bytes).text, *mark ? time_columns + 2 : 0,
                 time_phrase(part).text, mark);
    int64_t notable_bytes = max_i64(SMALL_BYTES, part->together_bytes / 10);
    if (part->at_once > 1 && part->together_bytes - part->peak_bytes >= notable_bytes)
        layout_entry(out, "", "%*s  %8s  with %" PRId64 " at once", name_columns, "",
                     size_phrase(part->together_bytes).text, part->at_once);
    else if (part->ceiling_bytes - part->together_bytes >= notable_bytes)
        layout_entry(out, "", "%*s  %8s  at most", name_columns, "",
                     size_phrase(part->ceiling_bytes).text);
}

static void add_rows(struct text *out, const struct part **parts, size_t shown, size_t count)
{
    struct phrase others = counted((int64_t)(count - shown), "other");
    int name_columns = shown < count ? width_of(others.text) : 0;
    int time_columns = 0;
    for (size_t i = 0; i < shown; i++) {
        name_columns = (int)max_i64(name_columns, width_of(part_name_phrase(parts[i]).text));
        time_columns = (int)max_i64(time_columns, width_of(time_phrase(parts[i]).text));
    }
    for (size_t i = 0; i < shown; i++)
        add_row(out, i ? "" : "parts", parts[i], name_columns, time_columns);
    int64_t most_bytes = UNKNOWN;
    for (size_t i = shown; i < count; i++)
        most_bytes = max_i64(most_bytes, parts[i]->together_bytes);
    if (known(most_bytes))
        layout_entry(out, "", "%-*s  %8s%s", name_columns, others.text,
                     size_phrase(most_bytes).text, count - shown > 1 ? "  or less" : "");
}

/* Memory runs out at the peak, and the script may go on; anything else stops it where it is. */
void layout_stopped_part(struct text *out, const struct record *record)
{
    bool is_memory = record_ran_out(record);
    const struct part *found = NULL;
    EACH (part, record->parts, record->part_count)
        if ((is_memory ? part->at_peak : part->running) > 0 &&
            (!found || part->together_bytes > found->together_bytes))
            found = part;
    if (found)
        layout_entry(out, "during", "%s %s", escaped_phrase(found->tool, PART_TOOL_COLUMNS).text,
                     is_memory ? "was running when memory ran out" : "had not finished");
}

bool layout_parts(struct text *out, const struct record *record, size_t most_rows)
{
    const struct part *parts[PARTS_MAX];
    size_t count = record->part_count;
    size_t shown = parts_that_matter(record->parts, count, record->elapsed_s, parts);
    if (most_rows == PARTS_MAX)
        shown = count;
    if (shown > 1)
        add_rows(out, parts, count > most_rows && shown >= most_rows ? most_rows - 1 : shown,
                 count);
    layout_stopped_part(out, record);
    int64_t at_peak_bytes = 0;
    EACH (part, record->parts, count)
        at_peak_bytes += part->at_peak > 0 ? or_zero(part->together_bytes) : 0;
    return shown > 1 && at_peak_bytes >= record->peak_bytes / 2;
}
