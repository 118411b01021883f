#include "peakmem/report/render/part_facts.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "peakmem/base/array.h"
#include "peakmem/base/escape.h"
#include "peakmem/base/size.h"
#include "peakmem/base/words.h"
#include "peakmem/text/layout.h"
#include "peakmem/text/part_table.h"

static void add_spreads(struct text *out, struct part_spreads spreads, int64_t run_count)
{
    size_t shown = spreads.count > PART_ROWS ? PART_ROWS - 1 : spreads.count;
    size_t columns = 0;
    for (size_t i = 0; i < shown; i++) {
        struct phrase tool = escaped_phrase(spreads.list[i].tool, PART_TOOL_COLUMNS);
        columns =
            (size_t)max_i64((int64_t)columns, (int64_t)columns_of(tool.text, strlen(tool.text)));
    }
    for (size_t i = 0; i < shown; i++) {
        const struct part_spread *part = &spreads.list[i];
        struct phrase tool = escaped_phrase(part->tool, PART_TOOL_COLUMNS);
        struct phrase runs =
            phrase_of(" (%" PRId64 " run%s)", part->run_count, plural(part->run_count, "s"));
        layout_entry(out, i ? "" : "parts", "%s%*s  median %8s, maximum %8s, for %s%s", tool.text,
                     (int)(columns - columns_of(tool.text, strlen(tool.text))), "",
                     size_phrase(part->median_bytes).text, size_phrase(part->max_bytes).text,
                     part_time_phrase(part->mean_elapsed_s).text,
                     part->run_count < run_count ? runs.text : "");
    }
    if (shown < spreads.count)
        layout_entry(out, "", "and %zu more, up to %s; --by=part shows them", spreads.count - shown,
                     size_phrase(spreads.list[shown].max_bytes).text);
}

void facts_add_parts(struct text *out, const struct group *group, const struct record *record)
{
    if (group->run_count == 1) {
        layout_parts(out, record, PART_ROWS);
        return;
    }
    struct arena arena = {0};
    struct part_spreads spreads = part_spreads_of(&arena, group);
    if (spreads.count > 1)
        add_spreads(out, spreads, group->run_count);
    arena_free(&arena);
    layout_stopped_part(out, record);
}

static int by_start(const void *a, const void *b)
{
    return ORDER_OF(((const struct band *)a)->part, ((const struct band *)b)->part);
}

struct bands bands_of(const struct job_run *run)
{
    struct bands bands = {0};
    const struct entry *script = job_run_script(run);
    if (!script || run->elapsed_s <= 0)
        return bands;
    const struct part *parts[PARTS_MAX];
    size_t count = parts_that_matter(script->detail->parts, script->detail->part_count,
                                     script->elapsed_s, parts);
    double offset_s = max_f64(script->start - run->start, 0);
    for (; bands.count < count && bands.count < BANDS_MAX; bands.count++) {
        const struct part *part = parts[bands.count];
        double from = clamp_f64((offset_s + part->start_s) / run->elapsed_s, 0, 1);
        bands.list[bands.count] = (struct band){
            part, from, clamp_f64((offset_s + part->end_s) / run->elapsed_s, from, 1)};
    }
    qsort(bands.list, bands.count, sizeof *bands.list, by_start);
    return bands;
}

/* The name starts where its band does, or in the right half ends there. */
void bands_add_rows(struct text *out, const struct bands *bands)
{
    for (const struct band *band = bands->list; band < bands->list + bands->count; band++) {
        const struct part *part = band->part;
        bool is_left = band->from < 1 - band->to;
        bool has_gaps = part->elapsed_s < 0.8 * (part->end_s - part->start_s);
        text_printf(out, "<div class=\"part%s\"><p style=\"%s:%.1f%%\">",
                    part->failed > 0 ? " bad" : "",
                    is_left ? "padding-left" : "text-align:right;padding-right",
                    100 * (is_left ? band->from : 1 - band->to));
        escape_html(out, part_name_phrase(part).text);
        text_printf(out, " <span class=\"faint\">%s%s%s</span></p>",
                    size_phrase(part->together_bytes).text, has_gaps ? ", on and off" : "",
                    part->failed > 0 ? ", failed" : "");
        text_printf(out, "<div style=\"margin-left:%.1f%%;width:%.1f%%%s\"></div></div>\n",
                    100 * band->from, 100 * (band->to - band->from), has_gaps ? ";opacity:.4" : "");
    }
}
