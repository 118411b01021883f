#include "peakmem/report/render/charts.h"
#include "peakmem/report/render/forms.h"
#include "peakmem/report/render/outline.h"
#include "peakmem/report/render/prediction_text.h"
#include "peakmem/report/render/table.h"

enum { MOST_ROWS = 200, MOST_SECTIONS = 200, MOST_CHARTED = 20 };

static const char HEAD[] =
    "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" "
    "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<title>Memory report</title>\n<style>\n"
    ":root{--page:#fff;--ink:#1c2430;--faint:#5b6675;--rule:#dde2e8;--card:#f2f6fb;"
    "--main:#1f66c1;--bad:#c0332b}\n"
    "@media(prefers-color-scheme:dark){:root{--page:#14181d;--ink:#e4e8ee;--faint:#9aa5b3;"
    "--rule:#313943;--card:#1d252f;--main:#69a7f5;--bad:#f2776e}}\n"
    "body{font:15px/1.5 system-ui,sans-serif;color:var(--ink);background:var(--page);"
    "max-width:920px;margin:2em auto;padding:0 1em;overflow-wrap:anywhere}\n"
    "h1{font-size:1.5em;margin:0}h2{font-size:1.15em;margin:1.8em 0 .3em}"
    "h3{font-size:1em;margin:1.3em 0 0}p{margin:.3em 0}.faint{color:var(--faint)}\n"
    "pre,code{font:14px/1.5 ui-monospace,monospace}pre{margin:.5em 0;overflow-x:auto}\n"
    ".request{background:var(--card);border-left:4px solid var(--main);padding:.7em 1.1em;"
    "margin:1em 0}.request h2{margin:0}.request .paste{font-size:1.3em;font-weight:600}\n"
    "svg{width:100%;height:auto;font-size:12px}text{fill:var(--faint)}"
    ".end{text-anchor:end}.middle{text-anchor:middle}.bar{fill:var(--main)}"
    ".bad{fill:var(--bad);color:var(--bad)}\n"
    "text.bad{paint-order:stroke;stroke:var(--page);stroke-width:3}\n"
    ".grid{stroke:var(--rule)}.limit{stroke:var(--bad);stroke-width:1.5;stroke-dasharray:6 4}\n"
    ".node{fill:none;stroke:var(--faint);opacity:.55}"
    ".heaviest{stroke:var(--main);stroke-width:2;fill:var(--main);fill-opacity:.1}\n"
    ".band{fill:var(--faint);fill-opacity:.07;stroke:var(--faint);stroke-opacity:.3}"
    ".part p{margin:.2em 0 0;font-size:14px}"
    ".part div{height:6px;min-width:2px;background:var(--main)}.bad div{background:var(--bad)}\n"
    "@media(max-width:600px){.facts{font-size:11px}.curve{margin-left:1.5em}"
    ".curve svg{font-size:26px;overflow:visible}.curve .middle{transform:translateY(14px)}}\n"
    ".before{fill:none;stroke:var(--faint);stroke-width:2;stroke-dasharray:4 3}\n"
    ".range{fill:var(--main);opacity:.14}.fit{fill:none;stroke:var(--main);stroke-width:1.5}"
    ".predicted{fill:var(--page);stroke:var(--ink);stroke-width:2}\n"
    ".scroll{overflow-x:auto}table{border-collapse:collapse;width:100%;font-size:14px;"
    "white-space:nowrap}th{color:var(--faint)}\n"
    "th,td{text-align:left;padding:.3em .6em;border-bottom:1px solid var(--rule)}"
    ".number{text-align:right;font-variant-numeric:tabular-nums}\n"
    "</style></head><body>\n";

/* Lines as the terminal gets them. Frees them. */
static void add_lines(struct text *out, const char *class, struct text *lines)
{
    text_printf(out, "<pre class=\"%s\">", class);
    char *rest = NULL;
    for (char *line = lines->data ? strtok_r(lines->data, "\n", &rest) : NULL; line;
         line = strtok_r(NULL, "\n", &rest))
        html_printf(out, "%s\n", line + (starts_with(line, "  ") ? 2 : 0));
    text_add(out, "</pre>\n");
    text_free(lines);
}

static void add_directives(struct text *out, const struct record *record,
                           const struct advice *advice)
{
    struct directives directives = syntax_write(record, advice);
    SCOPED(text) lines = {0};
    text_printf(&lines, "%s\n%s\n%s", directives.memory.line.text, directives.cpus.line.text,
                directives.time.line.text);
    add_lines(out, "paste", &lines);
    text_printf(&lines, "Memory: %s", advice_reason(advice, directives.is_virtual).text);
    const struct directive *other = &directives.alternative;
    if (directives.memory.remark.text[0])
        text_printf(&lines, ", %s", directives.memory.remark.text);
    if (other->line.text[0])
        text_printf(&lines, "; %s %s", other->line.text, other->remark.text);
    if (directives.assumption)
        text_printf(&lines, " (%s)", directives.assumption);
    html_printf(out, "<p class=\"faint\">%s</p>\n", text_string(&lines));
}

static void add_request(struct text *out, struct collection *collection, struct outline *outline,
                        const struct section *section)
{
    const struct group *group = section->group;
    struct record record;
    struct text lines = {0};
    struct advice advice = section_report(collection, outline, section, &record);
    html_printf(out, "<section class=\"request\"><h2>%s for %s%s</h2>\n<p class=\"faint\">%s</p>\n",
                advice_has_line(&advice) ? "Request" : "No request",
                section->is_whole_job ? "the whole job, " : "", group->name,
                section_extent(collection, section).text);
    if (advice_has_line(&advice))
        add_directives(out, &record, &advice);
    facts_add_group(&lines, group, &record);
    add_lines(out, "facts", &lines);
    for (size_t i = 0; i < record.note_count; i++)
        html_printf(out, "<p>%s</p>\n", record.notes[i].text);
    text_add(out, "</section>\n");
}

static void add_timeline(struct text *out, const struct group *group)
{
    const struct job_run *run = group->deciding;
    text_add(out, "<h3>Memory over time</h3>\n<p class=\"faint\">");
    if (group->run_count > 1)
        html_printf(out, "The run that decides the request, %s. ",
                    run_cell(run, run->entries[0]->job_id ? COLUMN_JOB : COLUMN_START).text);
    html_printf(
        out,
        run->node_count > 1 ? "The heaviest node, %s, is blue and the others are grey.%s</p>\n"
                            : "On %s.%s</p>\n",
        run->nodes[0].host ? run->nodes[0].host : "an unknown host",
        run->entries[0]->detail->buckets ? "" : " Without a timeline, only the peak is known.");
    chart_add_nodes(out, run);
}

static void add_charts(struct text *out, const struct section *section, bool shows_all)
{
    const struct group *group = section->group;
    const struct job_run *run = group->deciding;
    bool is_own = entry_is_own(run->entries[0]);
    if (!known(group->max_bytes) || (!is_own && group->run_count == 1))
        return;
    html_printf(out, "<h2>%s%s</h2>\n", section->is_whole_job ? "The whole job, " : "",
                group->name);
    if (run->command_count == 1)
        html_printf(out, "<code>%s</code>\n", run->entries[0]->names->command);
    if (is_own)
        add_timeline(out, group);
    if (job_run_ranks(run) > 1) {
        struct text lines = {0};
        text_add(out, "<h3>Peak of each rank</h3>\n");
        chart_add_peaks(out, group, true);
        facts_add_launch(&lines, run, shows_all);
        add_lines(out, "facts", &lines);
    }
    if (group->run_count > 1) {
        text_printf(out, "<h3>Peak of each run</h3>\n<p class=\"faint\">%s</p>\n",
                    group->failed_runs ? "In order of start. Those that failed are red."
                                       : "In order of start.");
        chart_add_peaks(out, group, false);
        prediction_add_group_charts(out, group);
    }
}

static void add_ranking(struct text *out, const struct collection *collection, bool shows_all)
{
    SCOPED(text) total = {0};
    waste_add_total(&total, collection);
    html_printf(out, "<h2>Reserved and left unused</h2>\n<p>%s</p>\n", text_string(&total));
    struct table table = waste_table_of(collection, shows_all ? SIZE_MAX : MOST_ROWS);
    table_add_html(out, &table);
    html_printf(out, "<p class=\"faint\">%s</p>\n", WASTE_LEGEND);
}

static void add_comparison(struct text *out, const struct comparison *comparison, bool shows_all)
{
    struct table table = comparison_table_of(comparison);
    html_printf(out, "<h2>Against the baseline</h2>\n<p>%s</p>\n",
                comparison_result(comparison).text);
    table_add_html(out, &table);
    for (size_t i = 0, charted = 0; i < comparison->count; i++) {
        const struct change *change = &comparison->changes[i];
        if (!change->before.heaviest || !change->after.heaviest ||
            (!shows_all && ++charted > MOST_CHARTED))
            continue;
        html_printf(out,
                    "<h3>%s</h3>\n<p class=\"faint\">The heaviest run of each: before is dashed, "
                    "after is blue.</p>\n",
                    change->name);
        chart_add_change(out, change->before.heaviest, change->after.heaviest);
    }
}

static void begin_page(struct text *out, const struct collection *collection)
{
    text_add(out, HEAD);
    text_printf(out,
                "<h1>Memory report</h1>\n<p class=\"faint\">%s from %s, by peakmem-report %s on "
                "%.10s. A peak is the most that a node held at one moment.</p>\n",
                counted((int64_t)collection->run_count, "run").text,
                counted((int64_t)collection->entry_count, "record").text, PEAKMEM_VERSION,
                timestamp_phrase(collection->now).text);
    if (collection->skipped > 0)
        text_printf(out,
                    "<p class=\"bad\">%s or file%s skipped, so the figures and requests here may "
                    "be too low.</p>\n",
                    counted(collection->skipped, "record").text,
                    collection->skipped == 1 ? " could not be read and was"
                                             : "s could not be read and were");
}

/* A ranking keeps its order. Otherwise whole jobs come first, and then the latest group. */
static const struct section *section_at(const struct outline *outline, size_t place,
                                        bool is_ranking)
{
    return &outline->sections[is_ranking ? place : outline->count - 1 - place];
}

static void add_sections(struct text *out, struct collection *collection, bool shows_all)
{
    bool is_ranking = group_keys_rank_waste(&collection->by);
    struct outline outline = outline_of(collection, shows_all ? SIZE_MAX : MOST_SECTIONS);
    if (collection->comparison)
        add_comparison(out, collection->comparison, shows_all);
    if (is_ranking)
        add_ranking(out, collection, shows_all);
    for (size_t i = 0; i < outline.count; i++)
        add_request(out, collection, &outline, section_at(&outline, i, is_ranking));
    if (outline.left_out > 0)
        text_printf(out, "<p class=\"faint\">The requests of %zu more groups are left out.</p>\n",
                    outline.left_out);
    if (collection->rerun_lines) {
        struct text lines = {0};
        text_add(&lines, collection->rerun_lines);
        add_lines(out, "facts", &lines);
    }
    for (size_t i = 0; i < outline.count && (shows_all || i < MOST_CHARTED); i++)
        add_charts(out, section_at(&outline, i, is_ranking), shows_all);
}

struct prediction_page {
    struct text *out;
    const struct query *query;
    const struct policy *advice;
    size_t sections_to_skip;
};

static bool add_prediction(const struct prediction *predictions, void *state)
{
    struct prediction_page *page = state;
    if (page->sections_to_skip > 0) {
        page->sections_to_skip--;
        return true;
    }
    struct text lines = {0};
    prediction_add_text(&lines, predictions, page->query, page->advice);
    html_printf(page->out, "<section class=\"request\"><h2>Prediction for %s</h2>\n",
                predictions->group.name);
    add_lines(page->out, "facts", &lines);
    text_add(page->out, "</section>\n");
    if (predictions->role != PREDICTED_JOB)
        prediction_add_charts(page->out, predictions, page->query->count);
    return true;
}

void html_add_page(struct text *out, struct collection *collection, const struct query *query,
                   bool shows_all)
{
    begin_page(out, collection);
    size_t skipped =
        shows_all ? 0 : (size_t)excess((int64_t)collection->group_count, MOST_SECTIONS);
    if (query && query->count > 0)
        predictions_for_each(collection, query, add_prediction,
                             &(struct prediction_page){out, query, &collection->advice, skipped});
    else
        add_sections(out, collection, shows_all);
    struct table table = run_table_of(collection, shows_all ? SIZE_MAX : MOST_ROWS);
    text_add(out, "<h2>Runs</h2>\n");
    table_add_html(out, &table);
    text_add(out, "</body></html>\n");
}
