/* peakmem-report's command line. */
#pragma once

#include "peakmem/report/predict/prediction.h"

enum report_form { FORM_TEXT, FORM_JSON, FORM_FORMAT, FORM_CSV, FORM_CONFIG };

struct report_settings {
    double now;
    struct policy advice;
    enum report_form form;
    const char *format;
    const char *html_path;
    bool shows_all;
    struct group_keys by;
    struct query query;
    bool splits;
    const char *script_path;
    bool is_dry_run;
    const char *baseline_path;
    double tolerance_percent;

    char **paths; /* ends in NULL */
    struct text job_ids;
    bool wants_own_jobs; /* from the scheduler, for want of any other input */
    bool recursive;
    double since; /* 0 for no bound */
    double until;

    bool wants_help;
    bool wants_version;
};

/* False after saying what is wrong. */
bool report_arguments_parse(int argc, char **argv, struct report_settings *settings);

/* Returns an exit status. */
int report_arguments_print_help(void);

/* The values of --since and --until. */

/* "2026-12", "2026-12-26" or "2026-12-26 14:30" in local time, an RFC 3339 time, or an age such as
 * "30d". As an end, a month or a day is included whole. Seconds since the epoch, or UNKNOWN. */
double parse_period_bound(const char *string, bool is_end, double now);
