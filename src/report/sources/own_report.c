/* peakmem's own reports in a job's output: the wrapper's, a rank's line and the site's. Their sizes
 * have three digits and leave small parts unsaid, so the request that they give is read too. */
#include <stdio.h>
#include <string.h>

#include "peakmem/advice/request.h"
#include "peakmem/base/number.h"
#include "peakmem/base/size.h"
#include "peakmem/base/words.h"
#include "peakmem/report/sources/cell.h"
#include "peakmem/report/sources/source.h"
#include "peakmem/text/layout.h"

enum { HEADING, PEAK, RUN, LIMIT, REQUEST, ROWS };
static const char *const LABELS[ROWS] = {"peakmem: ", "peak  ", "run  ", "limit  ", "request  "};

/* Three digits are off by up to this share, and a range or the rest of a job is shown from this. */
static const double ROUNDING = 0.005;
static const double UNSHOWN = 0.045;

static int64_t size_after(const char *text, const char *words)
{
    const char *at = text_after(text, words);
    size_t length = at ? strspn(at, "0123456789.") : 0;
    length +=
        length ? strspn(at + length + (at[length] == ' '), "KMGTiBmgb") + (at[length] == ' ') : 0;
    return length ? parse_size(phrase_of("%.*s", (int)length, at).text) : UNKNOWN;
}

/* "at least 1.90 GiB to 2.20 GiB, ...". Returns the top of the range. */
static int64_t take_range(struct import *import, const char *text, int64_t *low_bytes)
{
    const char *size = text_past(text, "at least ");
    size = size ? size : text;
    *low_bytes = job_log_size(import, &OWN_REPORT, size, 0);
    const char *unit_end = text_after(size, "B");
    return unit_end && starts_with(unit_end, " to ")
               ? job_log_size(import, &OWN_REPORT, unit_end + strlen(" to "), 0)
               : *low_bytes;
}

static void take_outcome(struct record *job, const char *text)
{
    const char *killer = text_after(text, "killed by SIG");
    int64_t signal_number = count_after(text, "killed by signal");
    for (int64_t each = 1; each < 32 && killer; each++)
        signal_number = starts_with(killer, signal_name(each).text) ? each : signal_number;
    if (strstr(text, "for memory") || strstr(text, "--kill-above"))
        job_log_add_kill(job, 0, KILLED_FOR_OOM);
    else if (strstr(text, "time limit"))
        job_log_add_kill(job, 0, KILLED_FOR_TIME_LIMIT);
    else if (strstr(text, "killed") || strstr(text, "stopped") || strstr(text, "running"))
        job_log_add_kill(job, signal_number, KILLED_FOR_NOTHING);
    else
        job_log_add_exit(job, count_after(text, "exit"));
}

/* "16 GiB (Slurm job 7), 12% used" */
static struct record *take_limit(struct import *import, const char *row)
{
    static const char *const NAMES[] = {"slurm", "pbs", "torque", "lsf", "sge", "htcondor"};
    const char *id = text_after(row, " job ");
    const char *scheduler = NULL;
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        scheduler = strcasestr(row, phrase_of("%s job ", NAMES[i]).text) ? NAMES[i] : scheduler;
    struct record *job = scheduler && id ? job_log_identify(import, scheduler, id, strcspn(id, ")"))
                                         : job_log_job(import);
    job->limit_bytes = max_i64(job->limit_bytes, size_after(row, ""));
    return job;
}

/* "job 7 (fit)" with "1.90 GiB, 12% of the 16 GiB asked for, on n1, the fullest of 4 nodes"; or
 * "job 7 used 1.90 GiB of its 2.3 GiB, which is about right." */
static struct record *take_site_heading(struct import *import, struct log_report *report)
{
    const char *id = report->rows[HEADING] + strlen("job ");
    struct record *job = job_log_identify(import, "slurm", id, strcspn(id, " "));
    const char *name = text_past(id + strcspn(id, " "), " (");
    if (name)
        job->job_name = record_keep(job, "%.*s", (int)strlen(name) - ends_with(name, ")"), name);
    job->nodes = count_after(report->rows[PEAK], "the fullest of");
    job->limit_bytes = max_i64(size_after(report->rows[PEAK], "of the "),
                               size_after(report->rows[PEAK], "of its "));
    return job;
}

/* Keeps the form that the job asked in. Returns the request for a node, or UNKNOWN. */
static int64_t take_directives(struct record *job, const char *request)
{
    if (strstr(request, "#PBS") || strstr(request, "#BSUB") || strstr(request, "#$"))
        job->scheduler = strstr(request, "#BSUB")     ? "lsf"
                         : strstr(request, "select=") ? "pbs"
                         : strstr(request, "#PBS")    ? "torque"
                                                      : "sge";
    const char *select = text_after(request, "select=");
    if (select && !strstr(request, "assumes") && !job->select)
        job->select = record_keep(job, "%.*s", (int)strcspn(select, " \n"), select);
    const char *busy = text_after(request, "at most ");
    job->busiest_cpus = busy ? take_decimal(&busy) : UNKNOWN;

    int64_t parts = max_i64(count_after(request, "on each of"), 1);
    int64_t per_cpu_bytes =
        max_i64(size_after(request, "per-cpu="), size_after(request, "h_vmem="));
    int64_t per_gpu_bytes = size_after(request, "per-gpu=");
    int64_t node_bytes = strstr(request, "h_vmem=") ? UNKNOWN : size_after(request, "mem=");
    if (starts_with(request, "#SBATCH --mem-per-cpu"))
        job->limit_per_cpu = 1;
    if (known(per_gpu_bytes))
        job->limit_gpus = parts;
    if (known(node_bytes) && product_of(per_cpu_bytes, parts) > scale(node_bytes, 1 + UNSHOWN))
        job->step_per_cpu_bytes = scale(per_cpu_bytes, 100 / (100 + DEFAULT_MARGIN_PERCENT));
    return known(node_bytes) ? node_bytes
                             : product_of(max_i64(per_cpu_bytes, per_gpu_bytes), parts);
}

/* The need nearest to the one that is shown which gives the same request, if there is one. */
static int64_t need_behind(int64_t shown_bytes, int64_t request_bytes, const struct policy *policy)
{
    int64_t step_bytes = max_i64(shown_bytes / 2000, 1);
    if (request_size(shown_bytes, policy) > request_bytes)
        step_bytes = -step_bytes;
    for (int64_t bytes = shown_bytes;
         bytes >= scale(shown_bytes, 1 - ROUNDING) && bytes <= scale(shown_bytes, 1 + UNSHOWN);
         bytes += step_bytes)
        if (request_size(bytes, policy) == request_bytes)
            return bytes;
    return shown_bytes;
}

static double time_request_in(const char *request)
{
    const char *minutes = text_after(request, "#BSUB -W ");
    if (minutes)
        return job_log_duration(phrase_of("%.*s:00", (int)strcspn(minutes, " \n"), minutes).text);
    return job_log_duration(text_after(request, strstr(request, "h_rt=") ? "h_rt=" : "time="));
}

/* A job's time is more than its commands' where it did other things, and less where they overlap.
 */
static void take_job_time(struct log_figures *figures, double request_s,
                          const struct policy *policy, double least_s)
{
    double factor = 1 / margin_factor(policy);
    if (request_s > (double)request_time_s(0, policy))
        least_s = max_f64(least_s, (request_s - 59) * factor);
    figures->elapsed_s = clamp_f64(figures->elapsed_s, least_s, (request_s - 1) * factor);
    figures->is_untimed = false;
}

static void take_figures(struct import *import, const struct log_report *report, bool is_sites)
{
    struct log_figures *figures = job_log_figures(import, &OWN_REPORT);
    struct record *job = job_log_job(import);
    const char *request = report->rows[REQUEST];
    int64_t peak_bytes = UNKNOWN;
    int64_t need_bytes = take_range(import, report->rows[PEAK], &peak_bytes);
    int64_t request_bytes = take_directives(job, request);

    /* A remark such as "whole job + 18%" gives what the request was made from. */
    int64_t percent = count_after(request, " + ");
    struct policy policy = {
        known(percent) ? clamp_f64(DEFAULT_MARGIN_PERCENT, (double)percent - 5, (double)percent)
                       : DEFAULT_MARGIN_PERCENT};
    int64_t base_bytes = known(percent) ? scale(request_bytes, 100 / (100 + (double)percent)) : 0;
    if (strstr(request, "virtual size +"))
        job->virtual_bytes = max_i64(job->virtual_bytes, base_bytes);
    else if (strstr(request, "mapped files"))
        job->nonfile_high_bytes =
            scale(or_zero(request_bytes), 100 / (102 + DEFAULT_MARGIN_PERCENT));
    else if (known(need_bytes) && strstr(request, "as in the report above"))
        need_bytes = need_behind(need_bytes, request_size(figures->need_bytes, &policy), &policy);
    else if (known(need_bytes) && known(request_bytes))
        need_bytes =
            need_behind(strstr(request, "peak +") ? need_bytes : max_i64(need_bytes, base_bytes),
                        request_bytes, &policy);
    job_log_add_peak(figures, min_i64(peak_bytes, need_bytes), need_bytes);

    double elapsed_s = job_log_duration(report->rows[RUN]);
    double request_s = time_request_in(request);
    bool is_job = is_sites || (job->job_id && *request && !report->is_of_command);
    figures->elapsed_s = max_f64(elapsed_s, 0) + (is_sites ? 0 : figures->elapsed_s);
    if (job->killed_for == KILLED_FOR_TIME_LIMIT && request_s > 0)
        job->time_limit_s = (int64_t)request_s / 2;
    else if (is_job && request_s > 0)
        take_job_time(figures, request_s, &policy, elapsed_s);
    figures->is_whole_job = is_job;
    figures->has_job_time = is_sites;

    /* What had no line to paste, or only a least one, must not get more than that now. */
    bool is_partial = (!*request && !is_sites) || strstr(request, "may need more");
    if (strstr(request, "a guess: twice the limit") || strstr(request, "a guess: twice the peak"))
        job_log_add_kill(job, 0, KILLED_FOR_OOM);
    else if (is_partial && !record_failed(job))
        figures->coverage = COVERAGE_GAPS;
    else if (figures->is_whole_job && known(request_bytes) && !is_partial)
        figures->coverage = COVERAGE_UNKNOWN;
}

static void finish(struct import *import)
{
    struct log_report *report = &import->log.report;
    const char *heading = report->rows[HEADING];
    bool is_sites = starts_with(heading, "job ") && starts_with_digit(heading + strlen("job "));
    const char *used = is_sites ? text_after(heading, " used ") : NULL;
    if (used && !*report->rows[PEAK])
        memmove(report->rows[PEAK], used, strlen(used) + 1);
    if (report->line && *report->rows[PEAK]) {
        struct record *job =
            is_sites ? take_site_heading(import, report) : take_limit(import, report->rows[LIMIT]);
        const char *cpus =
            strstr(report->rows[RUN], " busy") ? text_after(report->rows[RUN], " of ") : NULL;
        job->cpus = max_i64(job->cpus, cpus ? take_integer(&cpus, INT32_MAX) : UNKNOWN);
        /* As in a script that goes on after one of its commands has failed. */
        if (job->exit_code > 0 && count_after(report->rows[RUN], "exit") == 0) {
            job->failed_part = "a command";
            job->exit_code = 0;
        }
        take_outcome(job, report->rows[RUN]);
        const char *command = text_past(heading, "(incomplete) ");
        if (!is_sites)
            snprintf(job_log_figures(import, &OWN_REPORT)->command, LOG_COMMAND_BYTES, "%.500s",
                     command ? command : heading);
        take_figures(import, report, is_sites);
    }
    report->line = 0;
    for (int row = 0; row < ROWS; row++)
        *report->rows[row] = '\0';
}

/* "n1 rank 3 of 8: peak 1.90 GiB, exit 0" */
static bool take_rank_line(struct import *import, const char *text)
{
    const char *rank = text_past(text + strcspn(text, " "), " rank ");
    const char *peak = rank ? text_after(rank, ": peak ") : NULL;
    if (!peak)
        return false;
    struct log_figures *figures = job_log_figures(import, &OWN_REPORT);
    int64_t low_bytes = UNKNOWN;
    int64_t bytes = take_range(import, peak, &low_bytes);
    if (!starts_with_digit(peak))
        figures->coverage = COVERAGE_GAPS;
    job_log_add_rank(&import->log, figures, phrase_of("%.*s", (int)strcspn(text, " "), text).text,
                     or_zero(count_after(rank, "")), count_after(rank, " of "), bytes);
    take_outcome(job_log_job(import), peak);
    return true;
}

static void add_to_row(char *row, const char *text)
{
    size_t length = strlen(row);
    snprintf(row + length, sizeof((struct log_report *)0)->rows[0] - length, "%s%s",
             length ? "\n" : "", text);
}

static bool take_line(struct import *import, const char *line)
{
    struct log_report *report = &import->log.report;
    size_t indent = strspn(line, " \t");
    /* A progress bar may have left its line unfinished. */
    const char *heading =
        report->line && indent > report->indent ? NULL : text_after(line, LABELS[HEADING]);
    if (!report->line && !heading)
        return false;
    report->is_of_command |= !heading && strstr(line, "command alone");
    for (int row = PEAK; row < ROWS && !heading; row++) {
        const char *text = text_past(line + indent, LABELS[row]);
        if (text && (!*report->rows[row] || row == REQUEST)) {
            report->open_row = report->rows[row];
            *report->open_row = '\0';
            add_to_row(report->open_row, text + strspn(text, " "));
            return true;
        }
    }
    if (!heading && indent > report->indent) {
        /* A row's further lines stand under its text, and other rows under its label. */
        if (indent > report->indent + strlen(LABELS[REQUEST]) && report->open_row)
            add_to_row(report->open_row, line + indent);
        else
            report->open_row = NULL;
        return *report->rows[PEAK];
    }
    finish(import);
    if (!heading || take_rank_line(import, heading))
        return heading;
    *report = (struct log_report){import->log.line,
                                  heading - strlen(LABELS[HEADING]) == line + indent ? indent : 0};
    add_to_row(report->rows[HEADING], heading);
    return true;
}

#define NOT_WHOLE "The report in this output was not of a whole run, so the job may need more."

const struct source OWN_REPORT = {
    .name = "report",
    .when_partial = NOT_WHOLE,
    .is_accounting = true,
    .take_line = take_line,
    .finish = finish,
};

/* The same reports, where they do not speak for a whole job. */
const struct source OWN_COMMANDS = {.name = "command_report", .when_partial = NOT_WHOLE};
