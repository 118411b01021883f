#include "peakmem/report/commands.h"
#include "peakmem/report/inputs.h"
#include "peakmem/report/render/table.h"
#include "peakmem/text/format.h"
#include "peakmem/text/options.h"

enum { EXIT_WHOLE, EXIT_SKIPPED, EXIT_WRONG_USE, EXIT_GREW };

/* False after saying why, where a script asks for a request and there is none. */
static bool write_formatted(struct sink *sink, const struct collection *collection,
                            const char *format)
{
    bool lacks_request = strstr(format, "request") || strstr(format, "directive");
    struct record record;
    for (size_t i = 0; i < collection->group_count && sink_drain(sink); i++) {
        group_report(collection, &collection->groups[i], &record);
        format_add(&sink->text, format,
                   &(struct format_source){&record, &GROUP_FIELDS, &collection->groups[i]});
        lacks_request &= !record.request && !record.job_request;
    }
    if (lacks_request)
        complain("no run shows what to request; without -f the report says why");
    return !lacks_request;
}

static bool write_page(struct collection *collection, const struct report_settings *settings)
{
    struct sink sink = {output_open(settings->html_path, false)};
    sink.status = sink.fd < 0 ? -errno : 0;
    html_add_page(&sink.text, collection, &settings->query, settings->shows_all);
    int status = sink_finish(&sink);
    status = close(sink.fd) != 0 && status == 0 ? -errno : status;
    if (status != 0)
        complain("cannot write %s: %s", settings->html_path, strerror(-status));
    return status == 0;
}

static bool print_report(struct collection *collection, const struct report_settings *settings)
{
    struct sink sink = {STDOUT_FILENO};
    bool is_made = true;
    if (settings->script_path)
        is_made = update_script(&sink.text, collection, settings);
    else if (predict_is_asked(settings))
        is_made = predict_write(&sink, collection, settings);
    else if (settings->form == FORM_JSON)
        collection_write_json(&sink, collection);
    else if (settings->form == FORM_CSV)
        csv_write_runs(&sink, collection, isatty(STDOUT_FILENO));
    else if (settings->form == FORM_CONFIG)
        is_made = config_add(&sink.text, collection);
    else if (settings->form == FORM_FORMAT)
        is_made = write_formatted(&sink, collection, settings->format);
    else
        collection_add_text(&sink.text, collection, settings->shows_all);
    int status = sink_finish(&sink);
    if (status != 0)
        complain("cannot write the report: %s", strerror(-status));
    return is_made && status == 0;
}

/* False after saying why there can be no report. */
static bool read_inputs(struct collection *collection, const struct report_settings *settings)
{
    static struct inputs inputs;
    inputs_open(&inputs, collection, settings->html_path);
    inputs.recursive = settings->recursive;
    for (char **path = settings->paths; *path; path++)
        inputs_read(&inputs, *path);
    if (settings->job_ids.data)
        ask_for_jobs(&inputs, settings->job_ids.data);
    collection->keeps_undated = settings->wants_own_jobs;
    if (settings->wants_own_jobs)
        ask_for_period(&inputs, settings->since, settings->until);
    inputs_close(&inputs);

    if (inputs.output_is_input) {
        complain("--html=%s would overwrite one of the inputs", settings->html_path);
        return false;
    }
    if (collection->undated > 0)
        complain("left out %s without a start, which --since and --until need",
                 counted(collection->undated, "run").text);
    if (collection->entry_count > 0)
        return true;
    if ((settings->wants_own_jobs || settings->job_ids.data) && collection->skipped > 0)
        return false;
    if (settings->since > 0 || settings->until > 0)
        complain("no %s found in that period",
                 settings->wants_own_jobs ? "jobs of yours" : "records");
    else if (collection->skipped > 0)
        complain("no records found");
    else
        complain("no records found; peakmem --record=DIR COMMAND makes them%s. Other tools' "
                 "files are read only when named, as in benchmarks/*/*.tsv",
                 settings->recursive ? "" : ", and -r reads subfolders");
    return false;
}

static bool read_baseline(struct collection *baseline, const struct report_settings *settings)
{
    char *paths[] = {(char *)settings->baseline_path, NULL};
    struct report_settings own = {
        .paths = paths, .html_path = settings->html_path, .recursive = settings->recursive};
    if (!read_inputs(baseline, &own)) {
        complain("there is no baseline in %s to compare with", settings->baseline_path);
        return false;
    }
    collection_merge(baseline, &settings->advice);
    return true;
}

/* What cannot be compared is never a pass. */
static int status_of(const struct collection *collection, enum report_form form)
{
    const struct comparison *comparison = collection->comparison;
    if (!comparison || comparison->verdict == VERDICT_SAME || comparison->verdict == VERDICT_SHRANK)
        return collection->skipped ? EXIT_SKIPPED : EXIT_WHOLE;
    if (form != FORM_TEXT)
        complain("%s", comparison_result(comparison).text);
    return comparison->verdict >= VERDICT_GREW ? EXIT_GREW : EXIT_WRONG_USE;
}

static int report(const struct report_settings *settings)
{
    SCOPED(collection) collection = {settings->now, settings->by, settings->since, settings->until};
    SCOPED(collection) baseline = {settings->now, settings->by};
    if (!read_inputs(&collection, settings) ||
        (settings->baseline_path && !read_baseline(&baseline, settings)))
        return EXIT_WRONG_USE;
    collection_merge(&collection, &settings->advice);
    struct comparison comparison;
    if (settings->baseline_path) {
        comparison = comparison_of(&baseline, &collection, settings->tolerance_percent);
        collection.comparison = &comparison;
        collection.skipped += baseline.skipped;
    }
    reruns_add(&collection, settings->shows_all);
    bool has_page = !settings->html_path || write_page(&collection, settings);
    return print_report(&collection, settings) && has_page ? status_of(&collection, settings->form)
                                                           : EXIT_WRONG_USE;
}

int main(int argc, char **argv)
{
    complain_as("peakmem-report");
    static struct report_settings settings;
    if (!report_arguments_parse(argc, argv, &settings))
        return EXIT_WRONG_USE;
    if (settings.wants_help)
        return report_arguments_print_help();
    if (settings.wants_version)
        return options_print_version("peakmem-report");
    return report(&settings);
}
