#include "peakmem/report/arguments.h"
#include "peakmem/report/commands.h"
#include "peakmem/report/inputs.h"
#include "peakmem/report/merge/comparison.h"
#include "peakmem/report/sources/program.h"
#include "peakmem/text/format.h"
#include "peakmem/text/options.h"

static const char *take_html(const char *value, void *member)
{
    *(const char **)member = value;
    /* As in `--html mem/run.json ...`, where the page's name was forgotten. */
    return inputs_is_record_name(base_name(value))
               ? "the name of a page to write (a record would be overwritten)"
               : NULL;
}

static const char *take_keys(const char *value, void *member)
{
    return group_keys_parse(value, member) ? NULL
                                           : "tool, part, program, job, job_name, user, account or "
                                             "partition, or several with commas between";
}

static const char *take_bound(const char *value, bool is_end, struct report_settings *settings)
{
    double moment = parse_period_bound(value, is_end, settings->now);
    *(is_end ? &settings->until : &settings->since) = max_f64(moment, 1);
    return moment >= 0 ? NULL
                       : "a month, day or time (2026-12, 2026-12-26, '2026-12-26 14:30') or an age "
                         "(12h, 30d, 2w)";
}

static const char *take_since(const char *value, void *settings)
{
    return take_bound(value, false, settings);
}

static const char *take_until(const char *value, void *settings)
{
    return take_bound(value, true, settings);
}

static const char *take_job(const char *value, void *member)
{
    struct text *ids = member;
    text_printf(ids, "%s%s", ids->length ? "," : "", value);
    return NULL;
}

static const char *take_format(const char *value, void *member)
{
    struct report_settings *settings = member;
    settings->form = FORM_FORMAT;
    settings->format = value;
    return NULL;
}

static const char *take_tolerance(const char *value, void *member)
{
    double percent = *(double *)member = parse_percent(value);
    return percent >= 0 && percent <= 1000 ? NULL : "a percentage from 0 to 1000, such as 5 or 5%";
}

#define AT(member) offsetof(struct report_settings, member)

static const struct option_spec SPECS[] = {
    {0, "job", "ID", "ask the scheduler about this job, running or ended", take_job, AT(job_ids)},
    {'r', "recursive", NULL, "also read the records in subfolders", option_flag, AT(recursive)},
    {0, "since", "DATE", "only jobs from 2026-12, 2026-12-26 or 30d on", take_since},
    {0, "until", "DATE", "only jobs up to the end of that day or month", take_until},
    {0, "by", "KEYS", "group by tool, part, program, job, user or account", take_keys, AT(by)},
    {0, "predict", "WHAT", "the request for a file, 40G, 2.5e6 or 50x; repeatable",
     query_take_target, AT(query)},
    {0, "split", NULL, "sort an array's tasks into up to three requests", option_flag, AT(splits)},
    {0, "update", "SCRIPT", "write the request into that job script", option_text, AT(script_path)},
    {0, "dry-run", NULL, "only show what --update would change", option_flag, AT(is_dry_run)},
    {0, "baseline", "PATH", "compare with these earlier runs; exit 3 if a peak grew", option_text,
     AT(baseline_path)},
    {0, "tolerance", "PCT", "the growth that --baseline allows (default 10)", take_tolerance,
     AT(tolerance_percent)},
    {0, "html", "FILE", "also write one self-contained page with charts", take_html, AT(html_path)},
    {0, "json", NULL, "print everything as one line of JSON", NULL, AT(form), FORM_JSON},
    {0, "csv", NULL, "print a row for each run, for a spreadsheet", NULL, AT(form), FORM_CSV},
    {0, "config", NULL, "print resources for a Nextflow or Snakemake workflow", NULL, AT(form),
     FORM_CONFIG},
    {'f', "format", "FORMAT", "print only FORMAT for each group, such as %{request}", take_format},
    {0, "all", NULL, "show every group, run and node, however many", option_flag, AT(shows_all)},
    {0, "margin", "PCT", "request at least PCT above the need (default 15)", option_margin,
     AT(advice.margin_percent)},
    {0, "syntax", "NAME", "the scheduler to write the request for", option_syntax,
     AT(advice.syntax)},
    {'V', "version", NULL, "print the version", option_flag, AT(wants_version)},
    {'h', "help", NULL, "print this help", option_flag, AT(wants_help)},
};

static const struct option_table TABLE = {SPECS, COUNT_OF(SPECS), false};

/* Why the options do not go together, or NULL. */
static const char *conflict_in(const struct report_settings *settings)
{
    enum report_form form = settings->form;
    if (predict_is_asked(settings) && (form == FORM_CSV || form == FORM_CONFIG))
        return "--predict and --split print text, --json or -f, and not --csv or --config";
    if (form == FORM_CONFIG && group_keys_rank_waste(&settings->by))
        return "--config is for processes and rules, not for a user, account or partition";
    if (settings->script_path && (form != FORM_TEXT || settings->splits || settings->baseline_path))
        return "--update prints a diff, and does not go with -f, --json, --csv, --config, --split "
               "or --baseline";
    if (settings->is_dry_run && !settings->script_path)
        return "--dry-run needs --update=SCRIPT";
    if (settings->baseline_path && predict_is_asked(settings))
        return "--baseline compares measured runs, and does not go with --predict or --split";
    if (settings->until > 0 && settings->since >= settings->until)
        return "--since must be earlier than --until";
    return NULL;
}

bool report_arguments_parse(int argc, char **argv, struct report_settings *settings)
{
    *settings =
        (struct report_settings){clock_seconds(CLOCK_REALTIME), options_default_advice(true)};
    settings->tolerance_percent = DEFAULT_TOLERANCE_PERCENT;
    settings->query.targets =
        arena_take(&settings->query.arena, (size_t)argc, sizeof(struct target));
    int first = options_parse(&TABLE, argc, argv, settings);
    if (first < 0)
        return false;
    settings->paths = argv + first;
    if (settings->format &&
        !format_check(settings->format,
                      predict_is_asked(settings) ? predict_fields(settings) : &GROUP_FIELDS))
        return false;
    const char *conflict = conflict_in(settings);
    if (conflict) {
        complain("%s", conflict);
        return false;
    }

    if (settings->wants_help || settings->wants_version)
        return true;
    settings->wants_own_jobs = first == argc && !settings->job_ids.data;
    bool has_period = settings->since > 0 || settings->until > 0;
    if (settings->wants_own_jobs && !has_period &&
        !(argc == 1 && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) &&
          known(program_place("sacct")))) {
        complain("no folder or file given; try --help");
        return false;
    }
    if (settings->wants_own_jobs && settings->since <= 0)
        settings->since =
            parse_period_bound("1w", false, has_period ? settings->until : settings->now);
    return true;
}

int report_arguments_print_help(void)
{
    return options_print_help(
        &TABLE,
        "Usage: peakmem-report [OPTION]... [DIR|FILE]...\n"
        "Add up runs by node, job and tool, and print one request for each. Takes\n"
        "peakmem's --record folders and --json files; a job's output file; what sacct,\n"
        "sstat, seff, qstat -f, qhist and qacct print; Nextflow and Snakemake tables;\n"
        "and - for standard input.\n"
        "With no file, it asks Slurm for your jobs of the last week, or from --since on.\n",
        "By user or account, it ranks who reserves memory and leaves it unused.\n"
        "Exit status: 0; 1 if anything was skipped; 2 for wrong use or no records;\n"
        "3 if a peak grew beyond the baseline.\n"
        "More: man peakmem-report\n");
}
