#include "peakmem/report/arguments.h"

#include "peakmem/base/clock.h"
#include "peakmem/base/complain.h"
#include "peakmem/base/words.h"
#include "peakmem/report/inputs.h"
#include "peakmem/report/period.h"
#include "peakmem/report/predict_command.h"
#include "peakmem/report/predict_targets.h"
#include "peakmem/text/format.h"
#include "peakmem/text/options.h"

enum {
    KEY_JOB = FIRST_LONG_KEY,
    KEY_SINCE,
    KEY_UNTIL,
    KEY_BY,
    KEY_PREDICT,
    KEY_SPLIT,
    KEY_HTML,
    KEY_JSON,
    KEY_CSV,
    KEY_CONFIG,
    KEY_ALL,
    KEY_MARGIN,
    KEY_SYNTAX,
};

static const struct option_spec SPECS[] = {
    {KEY_JOB, "job", "ID", "ask Slurm's sacct about this job; repeatable"},
    {'r', "recursive", NULL, "also read the records in subfolders"},
    {KEY_SINCE, "since", "DATE", "only jobs from 2026-12, 2026-12-26 or 30d on"},
    {KEY_UNTIL, "until", "DATE", "only jobs up to the end of that day or month"},
    {KEY_BY, "by", "KEYS", "group by tool, program, job, user or account"},
    {KEY_PREDICT, "predict", "WHAT", "the request for a file, 40G, 2.5e6 or 50x; repeatable"},
    {KEY_SPLIT, "split", NULL, "sort an array's tasks into up to three requests"},
    {KEY_HTML, "html", "FILE", "also write one self-contained page with charts"},
    {KEY_JSON, "json", NULL, "print everything as one line of JSON"},
    {KEY_CSV, "csv", NULL, "print a row for each run, for a spreadsheet"},
    {KEY_CONFIG, "config", NULL, "print resources for a Nextflow or Snakemake workflow"},
    {'f', "format", "FORMAT", "print only FORMAT for each group, such as %{request}"},
    {KEY_ALL, "all", NULL, "show every group, run and node, however many"},
    {KEY_MARGIN, "margin", "PCT", "request at least PCT above the need (default 15)"},
    {KEY_SYNTAX, "syntax", "NAME", "the scheduler to write the request for"},
    {'V', "version", NULL, "print the version"},
    {'h', "help", NULL, "print this help"},
};

static const struct option_table TABLE = {SPECS, COUNT_OF(SPECS), false};

static bool take_html(const char *value, struct report_settings *settings)
{
    /* As in `--html mem/run.json ...`, where the page's name was forgotten. */
    if (inputs_is_record_name(base_name(value))) {
        complain("--html takes the name of the page to write, and %s looks like a record", value);
        return false;
    }
    settings->html_path = value;
    return true;
}

static bool take_keys(const char *value, struct group_keys *keys)
{
    if (group_keys_parse(value, keys))
        return true;
    complain("--by takes tool, program, job, job_name, user, account or partition, or several "
             "with commas between, not '%s'",
             value);
    return false;
}

static bool take_bound(const char *value, bool is_end, struct report_settings *settings)
{
    double moment = parse_period_bound(value, is_end, settings->now);
    if (moment < 0)
        complain("--%s takes a month, day or time (2026-12, 2026-12-26, '2026-12-26 14:30') or an "
                 "age (12h, 30d, 2w), not '%s'",
                 is_end ? "until" : "since", value);
    *(is_end ? &settings->until : &settings->since) = max_f64(moment, 1);
    return moment >= 0;
}

static bool take_option(int key, const char *value, void *state)
{
    struct report_settings *settings = state;
    switch (key) {
    case KEY_MARGIN:
        return options_take_margin(value, &settings->advice);
    case KEY_SYNTAX:
        return options_take_syntax(value, &settings->advice);
    case KEY_HTML:
        return take_html(value, settings);
    case KEY_BY:
        return take_keys(value, &settings->by);
    case KEY_SINCE:
    case KEY_UNTIL:
        return take_bound(value, key == KEY_UNTIL, settings);
    case KEY_JOB:
        text_printf(&settings->job_ids, "%s%s", settings->job_ids.length ? "," : "", value);
        return true;
    case 'f':
        settings->form = FORM_FORMAT;
        settings->format = value;
        return true;
    case KEY_PREDICT:
        return query_add_target(&settings->query, value);
    case KEY_CONFIG:
        settings->form = FORM_CONFIG;
        return true;
    case KEY_JSON:
    case KEY_CSV:
        settings->form = key == KEY_JSON ? FORM_JSON : FORM_CSV;
        return true;
    default:
        settings->recursive |= key == 'r';
        settings->splits |= key == KEY_SPLIT;
        settings->shows_all |= key == KEY_ALL;
        settings->wants_help |= key == 'h';
        settings->wants_version |= key == 'V';
        return true;
    }
}

/* Scripts were promised the grouping by program. */
static enum group_key default_key(const struct report_settings *settings)
{
    if (predict_is_asked(settings))
        return BY_TOOL;
    return settings->form == FORM_JSON || settings->form == FORM_FORMAT ? BY_PROGRAM : BY_TOOL;
}

bool report_arguments_parse(int argc, char **argv, struct report_settings *settings)
{
    *settings =
        (struct report_settings){clock_seconds(CLOCK_REALTIME), options_default_advice(true)};
    int first = options_parse(&TABLE, argc, argv, take_option, settings);
    if (first < 0)
        return false;
    settings->paths = argv + first;
    if (settings->format &&
        !format_check(settings->format,
                      predict_is_asked(settings) ? predict_fields(settings) : &GROUP_FIELDS))
        return false;
    if (predict_is_asked(settings) &&
        (settings->form == FORM_CSV || settings->form == FORM_CONFIG)) {
        complain("--predict and --split print text, --json or -f, and not --csv or --config");
        return false;
    }
    if (settings->form == FORM_CONFIG && group_keys_rank_waste(&settings->by)) {
        complain("--config is for processes and rules, not for a user, account or partition");
        return false;
    }
    if (settings->by.count == 0)
        settings->by = ONE_KEY(default_key(settings));
    if (settings->wants_help || settings->wants_version)
        return true;
    if (settings->until > 0 && settings->since >= settings->until) {
        complain("--since must be earlier than --until");
        return false;
    }
    if (first == argc && !settings->job_ids.data) {
        complain("no folder or file given; try --help");
        return false;
    }
    return true;
}

int report_arguments_print_help(void)
{
    return options_print_help(
        &TABLE,
        "Usage: peakmem-report [OPTION]... DIR|FILE...\n"
        "Add up runs by node, job and tool, and print one request for each. Takes\n"
        "peakmem's --record folders and --json files; the output of sacct, seff and\n"
        "qstat -f; Nextflow and Snakemake tables; and - for standard input.\n",
        "By user or account, it ranks who reserves memory and leaves it unused.\n"
        "Exit status: 0; 1 if anything was skipped; 2 for wrong use or no records.\n"
        "More: man peakmem-report\n");
}
