#include "peakmem/text/part_table.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "peakmem/base/array.h"
#include "peakmem/base/duration.h"
#include "peakmem/base/escape.h"
#include "peakmem/base/size.h"
#include "peakmem/base/words.h"
#include "peakmem/text/layout.h"

enum { TOOL_COLUMNS = 24 };
static const int64_t SMALL_BYTES = 16 * MIB;
static const double SMALL_SHARE = 0.02;
static const double LONG_SHARE = 0.1;
static const double BRIEF_S = 1;

/* Runs that are briefer than this can pass between two samples, and so go uncounted. */
static const double SURELY_SEEN_S = 0.1;

bool part_matters(const struct part *part, const struct part *heaviest, int64_t peak_bytes,
                  double elapsed_s)
{
    double beside_s =
        min_f64(part->end_s, heaviest->end_s) - max_f64(part->start_s, heaviest->start_s);
    double apart_s = part->elapsed_s - clamp_f64(beside_s, 0, heaviest->elapsed_s);
    return part->failed > 0 ||
           part->together_bytes >= max_i64(SMALL_BYTES, scale(peak_bytes, SMALL_SHARE)) ||
           (part == heaviest && part->elapsed_s >= BRIEF_S) ||
           apart_s >= max_f64(BRIEF_S, elapsed_s * LONG_SHARE);
}

int parts_heavier_first(const void *a, const void *b)
{
    const struct part *first = *(const struct part *const *)a;
    const struct part *second = *(const struct part *const *)b;
    return first->together_bytes != second->together_bytes
               ? ORDER_OF(second->together_bytes, first->together_bytes)
               : ORDER_OF(first, second);
}

static struct phrase name_phrase(const struct part *part)
{
    struct phrase tool = escaped_phrase(part->tool, TOOL_COLUMNS);
    bool may_be_more =
        part->elapsed_s * (double)part->at_once < SURELY_SEEN_S * (double)part->count;
    return part->count > 1
               ? phrase_of("%" PRId64 "%s x %s", part->count, may_be_more ? "+" : "", tool.text)
               : tool;
}

static struct phrase time_phrase(const struct part *part)
{
    struct phrase span = part->elapsed_s < 0.05   ? phrase_of("a moment")
                         : part->elapsed_s < 9.95 ? phrase_of("%.1f s", part->elapsed_s)
                                                  : clock_phrase(part->elapsed_s);
    return phrase_of("from %s for %s", clock_phrase(part->start_s).text, span.text);
}

static int width_of(const char *string)
{
    return (int)columns_of(string, strlen(string));
}

/* What holds for all its runs together, or is in doubt, goes on a line of its own. */
static void add_row(struct text *out, const char *label, const struct part *part, int name_columns,
                    int time_columns)
{
    struct phrase name = name_phrase(part);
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
    struct phrase others =
        phrase_of("%zu other%s", count - shown, plural((int64_t)(count - shown), "s"));
    int name_columns = shown < count ? width_of(others.text) : 0;
    int time_columns = 0;
    for (size_t i = 0; i < shown; i++) {
        name_columns = (int)max_i64(name_columns, width_of(name_phrase(parts[i]).text));
        time_columns = (int)max_i64(time_columns, width_of(time_phrase(parts[i]).text));
    }
    for (size_t i = 0; i < shown; i++)
        add_row(out, i ? "" : "parts", parts[i], name_columns, time_columns);
    if (shown < count && known(parts[shown]->together_bytes))
        layout_entry(out, "", "%-*s  %8s%s", name_columns, others.text,
                     size_phrase(parts[shown]->together_bytes).text,
                     count - shown > 1 ? "  or less" : "");
}

/* Memory runs out at the peak, and the script may go on; anything else stops it where it is. */
static void add_stopped(struct text *out, const struct record *record, const struct part **parts)
{
    bool is_memory =
        record->killed_for == KILLED_FOR_OOM || record->killed_for == KILLED_FOR_KILL_ABOVE;
    const struct part *found = NULL;
    for (size_t i = 0; i < record->part_count && !found; i++)
        if (is_memory ? parts[i]->at_peak > 0 : parts[i]->running > 0)
            found = parts[i];
    if (found)
        layout_entry(out, "during", "%s %s",
                     escaped_phrase(found->tool, 2 * (size_t)TOOL_COLUMNS).text,
                     is_memory ? "was running when memory ran out" : "had not finished");
}

bool layout_parts(struct text *out, const struct record *record, size_t most_rows)
{
    const struct part *parts[PARTS_MAX];
    size_t count = record->part_count;
    for (size_t i = 0; i < count; i++)
        parts[i] = &record->parts[i];
    qsort((void *)parts, count, sizeof(const struct part *), parts_heavier_first);

    /* Those that matter move to the front, and both kinds keep their order. */
    const struct part *heaviest = count ? parts[0] : NULL;
    size_t shown = 0;
    int64_t at_peak_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        const struct part *part = parts[i];
        at_peak_bytes += part->at_peak > 0 ? or_zero(part->together_bytes) : 0;
        if (most_rows < PARTS_MAX &&
            !part_matters(part, heaviest, record->peak_bytes, record->elapsed_s))
            continue;
        memmove((void *)&parts[shown + 1], (void *)&parts[shown],
                (i - shown) * sizeof(const struct part *));
        parts[shown++] = part;
    }
    bool has_table = shown > 1;
    if (has_table)
        add_rows(out, parts, count > most_rows && shown >= most_rows ? most_rows - 1 : shown,
                 count);
    add_stopped(out, record, parts);
    return has_table && at_peak_bytes >= record->peak_bytes / 2;
}
