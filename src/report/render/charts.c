#include "peakmem/report/render/charts.h"
#include "peakmem/report/merge/parts.h"
#include "peakmem/report/render/table.h"
#include "peakmem/text/layout.h"

enum {
    WIDTH = 880,
    LEFT = 70,
    RIGHT = 20,
    TOP = 20,
    BOTTOM = 28,
    PLOT_WIDTH = WIDTH - LEFT - RIGHT
};
enum {
    TALL = 280,
    SHORT = 180,
    MOST_LINES = 48,
    MOST_BARS = 200,
    MOST_LABELS = 8,
    MOST_BANDS = 10
};

struct frame {
    int height;
    int64_t top_bytes;
};

static double y_of(const struct frame *frame, int64_t bytes)
{
    return frame->height - BOTTOM - (frame->height - TOP - BOTTOM) * ratio(bytes, frame->top_bytes);
}

/* 1, 2 or 5 times a power of ten, in the unit that the size would be shown in. */
static int64_t grid_step(int64_t high_bytes)
{
    static const int64_t MULTIPLES[] = {1, 2, 5, 10, 20, 50, 100, 200, 500};
    for (int64_t unit = KIB;; unit *= 1024)
        for (size_t i = 0; i < COUNT_OF(MULTIPLES); i++)
            if (high_bytes <= 5 * MULTIPLES[i] * unit)
                return MULTIPLES[i] * unit;
}

static void add_label(struct text *out, double x, double y, const char *class, const char *label)
{
    html_printf(out, "<text x=\"%.1f\" y=\"%.1f\" class=\"%s\">%s</text>", x, y, class, label);
}

static void add_rule(struct text *out, const char *class, double y)
{
    text_printf(out, "<path class=\"%s\" d=\"M%d %.1fh%d\"/>", class, LEFT, y, PLOT_WIDTH);
}

static struct frame open_frame(struct text *out, int height, int64_t high_bytes, const char *title)
{
    int64_t step_bytes = grid_step(high_bytes);
    struct frame frame = {height, max_i64(divide_up(high_bytes, step_bytes), 1) * step_bytes};
    text_printf(out, "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">", WIDTH, height,
                title);
    for (int64_t bytes = 0; bytes <= frame.top_bytes; bytes += step_bytes) {
        add_rule(out, "grid", y_of(&frame, bytes));
        add_label(out, LEFT - 8, y_of(&frame, bytes) + 4, "end",
                  bytes ? round_size_phrase(bytes).text : "0");
    }
    return frame;
}

/* A limit far above the data would flatten it, and is then only named. */
static int64_t with_limit(int64_t high_bytes, int64_t limit_bytes)
{
    return limit_bytes <= 8 * high_bytes ? max_i64(high_bytes, limit_bytes) : high_bytes;
}

static void close_frame(struct text *out, const struct frame *frame, int64_t limit_bytes)
{
    struct phrase label = phrase_of("limit %s", round_size_phrase(limit_bytes).text);
    if (limit_bytes > frame->top_bytes) {
        add_label(out, WIDTH - RIGHT, TOP - 6, "end bad",
                  phrase_of("%s, far above this scale", label.text).text);
    } else if (known(limit_bytes)) {
        add_rule(out, "limit", y_of(frame, limit_bytes));
        add_label(out, WIDTH - RIGHT, y_of(frame, limit_bytes) - 6, "end bad", label.text);
    }
    text_add(out, "</svg>\n");
}

static void add_time_axis(struct text *out, double span_s)
{
    static const double STEPS_S[] = {0.002, 0.01, 0.05, 0.1,  0.2,   0.5,   1,
                                     2,     5,    10,   30,   60,    120,   300,
                                     600,   1800, 3600, 7200, 21600, 43200, 86400};
    double step_s = STEPS_S[0];
    for (size_t i = 1; span_s > MOST_LABELS * step_s; i++)
        step_s = i < COUNT_OF(STEPS_S) ? STEPS_S[i] : 2 * step_s;
    for (int tick = 0; tick * step_s <= span_s; tick++) {
        double at_s = tick * step_s;
        add_label(out, LEFT + PLOT_WIDTH * at_s / span_s, TALL - 8, "middle",
                  (step_s < 1 ? phrase_of("%g s", at_s) : clock_phrase(at_s)).text);
    }
}

static void add_node_line(struct text *out, const struct frame *frame, const struct job_run *run,
                          const struct node *node, const char *class, double width)
{
    struct curve curve = {.from = run->start, .to = run->start + max_f64(run->elapsed_s, 0)};
    node_curve(node, run->entries, (size_t)run->entry_count, &curve);
    text_printf(out, "<path class=\"%s\" d=\"M%d %.1f", class, LEFT, y_of(frame, 0));
    for (size_t cell = 0; cell < CURVE_CELLS; cell++) {
        if (cell + 1 < CURVE_CELLS && curve.bytes[cell + 1] == curve.bytes[cell])
            continue;
        text_printf(out, "V%.1fH%.1f", y_of(frame, curve.bytes[cell]),
                    LEFT + width * (double)(cell + 1) / CURVE_CELLS);
    }
    html_printf(out, "V%.1f\"><title>%s: %s</title></path>", y_of(frame, 0),
                node->host ? node->host : "unknown host", size_phrase(node->peak_bytes).text);
}

/* Its name starts where the band does, or in the right half ends there. */
static void add_band(struct text *chart, struct text *rows, const struct part *part, double from,
                     double to)
{
    bool is_left = from < 1 - to;
    bool has_gaps = part->elapsed_s < 0.8 * (part->end_s - part->start_s);
    text_printf(chart, "<rect class=\"band\" x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\"/>",
                LEFT + PLOT_WIDTH * from, TOP, PLOT_WIDTH * (to - from), TALL - TOP - BOTTOM);
    html_printf(
        rows,
        "<div class=\"part%s\"><p style=\"%s:%.1f%%\">%s <span class=\"faint\">%s%s</span></p>",
        part->failed > 0 ? " bad" : "", is_left ? "padding-left" : "text-align:right;padding-right",
        100 * (is_left ? from : 1 - to), part_name_phrase(part).text,
        size_phrase(part->together_bytes).text,
        part->failed > 0 ? ", failed"
        : has_gaps       ? ", on and off"
                         : "");
    html_printf(rows, "<div style=\"margin-left:%.1f%%;width:%.1f%%%s\"></div></div>\n", 100 * from,
                100 * (to - from), has_gaps ? ";opacity:.4" : "");
}

/* The names go in `rows`, to stand under the chart, whose own words shrink with the page. */
static void add_bands(struct text *chart, struct text *rows, const struct job_run *run)
{
    const struct entry *script = job_run_script(run);
    if (!script || run->elapsed_s <= 0)
        return;
    const struct entry_detail *detail = script->detail;
    const struct part *sorted[PARTS_MAX];
    size_t count = parts_that_matter(detail->parts, detail->part_count, script->elapsed_s, sorted);
    double offset_s = max_f64(script->start - run->start, 0);
    EACH (part, detail->parts, detail->part_count) {
        double from = clamp_f64((offset_s + part->start_s) / run->elapsed_s, 0, 1);
        for (size_t i = 0; i < count && i < MOST_BANDS; i++)
            if (sorted[i] == part)
                add_band(chart, rows, part, from,
                         clamp_f64((offset_s + part->end_s) / run->elapsed_s, from, 1));
    }
}

void chart_add_nodes(struct text *out, const struct job_run *run)
{
    const struct node *heaviest = &run->nodes[0];
    int64_t high_bytes = 0;
    for (int64_t i = 0; i < run->node_count; i++)
        high_bytes = max_i64(high_bytes, run->nodes[i].peak_bytes);
    text_add(out, "<div class=\"curve\">");
    struct frame frame = open_frame(out, TALL, with_limit(high_bytes, heaviest->limit_bytes),
                                    "Memory over time on each node");
    add_time_axis(out, max_f64(run->elapsed_s, 1e-3));
    SCOPED(text) rows = {0};
    add_bands(out, &rows, run);
    /* With too many nodes to draw, every so many stand for the rest. The heaviest comes on top. */
    int64_t stride = divide_up(run->node_count, MOST_LINES);
    for (int64_t i = (run->node_count - 1) / stride * stride; i >= 0; i -= stride)
        add_node_line(out, &frame, run, &run->nodes[i], i ? "node" : "heaviest", PLOT_WIDTH);
    close_frame(out, &frame, heaviest->limit_bytes);
    text_printf(out, "<div style=\"margin:0 %.2f%% 0 %.2f%%\">\n%s</div></div>\n",
                100.0 * RIGHT / WIDTH, 100.0 * LEFT / WIDTH, text_string(&rows));
}

void chart_add_change(struct text *out, const struct job_run *before, const struct job_run *after)
{
    double span_s = max_f64(max_f64(before->elapsed_s, after->elapsed_s), 1e-3);
    struct frame frame =
        open_frame(out, TALL, max_i64(before->nodes->peak_bytes, after->nodes->peak_bytes),
                   "Memory over time, before and after");
    add_time_axis(out, span_s);
    add_node_line(out, &frame, after, after->nodes, "heaviest",
                  PLOT_WIDTH * max_f64(after->elapsed_s, 0) / span_s);
    add_node_line(out, &frame, before, before->nodes, "before",
                  PLOT_WIDTH * max_f64(before->elapsed_s, 0) / span_s);
    close_frame(out, &frame, UNKNOWN);
}

struct bar {
    int64_t bytes;
    bool is_bad;
    struct phrase label;
};

static struct bar bar_of(const struct group *group, bool is_rank, int64_t index)
{
    if (is_rank) {
        const struct entry *entry = group->deciding->entries[index];
        return (struct bar){entry->peak_bytes, entry->outcome >= OUTCOME_LOST,
                            phrase_of("rank %" PRId32, entry->rank)};
    }
    const struct job_run *run = group->runs[index];
    return (struct bar){run->nodes[0].peak_bytes, job_run_failed(run),
                        run->entries[0]->job_id ? run_cell(run, COLUMN_JOB)
                                                : phrase_of("run %" PRId64, index + 1)};
}

/* Of more items than there are bars, each bar shows the highest in its stretch. */
void chart_add_peaks(struct text *out, const struct group *group, bool of_ranks)
{
    int64_t count = of_ranks ? group->deciding->entry_count : group->run_count;
    int64_t high_bytes =
        of_ranks ? job_run_rank_spread(group->deciding).largest->peak_bytes : group->max_bytes;
    int64_t limit_bytes = of_ranks ? UNKNOWN : group->runs[0]->nodes[0].limit_bytes;
    for (int64_t i = 1; i < group->run_count; i++)
        if (group->runs[i]->nodes[0].limit_bytes != limit_bytes)
            limit_bytes = UNKNOWN;
    struct frame frame = open_frame(out, SHORT, with_limit(or_zero(high_bytes), limit_bytes),
                                    of_ranks ? "Each rank" : "Each run");
    int64_t stretch = divide_up(count, MOST_BARS);
    int64_t bars = divide_up(count, stretch);
    double pitch = PLOT_WIDTH / (double)bars;
    double width = min_f64(pitch * 0.8, 64);
    for (int64_t i = 0; i < bars; i++) {
        double middle = LEFT + pitch * ((double)i + 0.5);
        struct bar bar = bar_of(group, of_ranks, i * stretch);
        if (i % divide_up(bars, MOST_LABELS) == 0)
            add_label(out, middle, SHORT - 8, "middle", bar.label.text);
        for (int64_t k = i * stretch + 1; k < min_i64((i + 1) * stretch, count); k++) {
            struct bar next = bar_of(group, of_ranks, k);
            next.is_bad = bar.is_bad = bar.is_bad || next.is_bad;
            bar = next.bytes > bar.bytes ? next : bar;
        }
        double y = y_of(&frame, or_zero(bar.bytes));
        html_printf(out,
                    "<rect class=\"%s\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\">"
                    "<title>%s: %s</title></rect>",
                    bar.is_bad ? "bad" : "bar", middle - width / 2, y, width, y_of(&frame, 0) - y,
                    bar.label.text, size_phrase(bar.bytes).text);
    }
    close_frame(out, &frame, limit_bytes);
}
