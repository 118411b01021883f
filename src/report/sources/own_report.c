/* peakmem's own reports in a job's output: the wrapper's, a rank's line and the site's. Their sizes
 * have three digits and leave small parts unsaid, so the request that they give is read too. */
#include "peakmem/report/sources/row.h"
#include "peakmem/report/sources/source.h"
#include "peakmem/text/layout.h"

enum { HEADING, PEAK, RUN, LIMIT, JOB, REQUEST, ROWS };
static const char *const LABELS[ROWS] = {"peakmem: ", "peak  ", "run  ",
                                         "limit  ",   "job  ",  "request  "};

/* Three digits are off by up to this share. */
static const double ROUNDING = 0.005;

static const struct policy USUAL = {DEFAULT_MARGIN_PERCENT};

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
    int64_t parts = max_i64(count_after(request, "on each of"), 1);
    int64_t per_cpu_bytes =
        size_after(request, strstr(request, "h_vmem=") ? "h_vmem=" : "per-cpu=");
    int64_t per_gpu_bytes = size_after(request, "per-gpu=");
    int64_t node_bytes = strstr(request, "h_vmem=") ? UNKNOWN : size_after(request, "mem=");
    const char *busy = text_after(request, "at most ");
    job->busiest_cpus = busy ? take_decimal(&busy) : UNKNOWN;
    job->cpus = max_i64(job->cpus, busy                   ? count_after(busy, "of")
                                   : known(per_cpu_bytes) ? parts
                                                          : UNKNOWN);
    job->limit_per_cpu = starts_with(request, "#SBATCH --mem-per-cpu") ? 1 : job->limit_per_cpu;
    job->limit_gpus = known(per_gpu_bytes) ? parts : job->limit_gpus;
    if (known(node_bytes) && product_of(per_cpu_bytes - MIB, parts) > node_bytes)
        job->step_per_cpu_bytes = scale(per_cpu_bytes, 1 / margin_factor(&USUAL));
    return known(node_bytes) ? node_bytes
                             : product_of(max_i64(per_cpu_bytes, per_gpu_bytes), parts);
}

/* The need nearest to the one that is shown which gives the same request. */
static int64_t need_behind(int64_t shown_bytes, int64_t request_bytes)
{
    int64_t bytes = request_size(shown_bytes, &USUAL) > request_bytes
                        ? scale(shown_bytes, 1 - ROUNDING)
                        : shown_bytes;
    while (request_size(bytes, &USUAL) < request_bytes)
        bytes += bytes / 2000 + 1;
    return request_size(bytes, &USUAL) == request_bytes ? bytes : max_i64(bytes, shown_bytes);
}

static double time_request_in(const char *request)
{
    const char *minutes = text_after(request, "#BSUB -W ");
    if (minutes)
        return job_log_duration(phrase_of("%.*s:00", (int)strcspn(minutes, " \n"), minutes).text);
    return job_log_duration(text_after(request, strstr(request, "h_rt=") ? "h_rt=" : "time="));
}

static void take_memory(struct import *import, const struct log_report *report)
{
    struct log_figures *figures = job_log_figures(import, &OWN_REPORT);
    struct record *job = job_log_job(import);
    const char *request = report->rows[REQUEST];
    int64_t peak_bytes = UNKNOWN;
    int64_t need_bytes = take_range(import, report->rows[PEAK], &peak_bytes);
    int64_t held_bytes = size_after(report->rows[JOB], "held up to ");
    int64_t request_bytes = take_directives(job, request);
    need_bytes = max_i64(need_bytes, held_bytes);
    if (strstr(request, "virtual size +"))
        job->virtual_bytes = need_behind(MIB, request_bytes);
    else if (strstr(request, "mapped files"))
        job->nonfile_high_bytes = need_behind(MIB, request_bytes);
    else if (known(need_bytes) && strstr(request, "as in the report above"))
        need_bytes = need_behind(need_bytes, request_size(figures->need_bytes, &USUAL));
    else if (known(need_bytes) && strstr(request, " + "))
        need_bytes = need_behind(need_bytes, request_bytes);
    job_log_add_peak(figures, min_i64(max_i64(peak_bytes, held_bytes), need_bytes), need_bytes);
}

/* A job takes longer than its commands where it did other things, and less where they overlap. */
static void take_time(struct record *job, struct log_figures *figures,
                      const struct log_report *report)
{
    double elapsed_s = max_f64(job_log_duration(report->rows[RUN]), 0);
    double request_s = time_request_in(report->rows[REQUEST]);
    figures->elapsed_s = elapsed_s + (figures->has_job_time ? 0 : figures->elapsed_s);
    if (request_s <= 0 || !figures->is_whole_job)
        return;
    figures->is_untimed = false;
    if (job->killed_for == KILLED_FOR_TIME_LIMIT)
        job->time_limit_s = (int64_t)request_s / 2;
    else if (job->failed_part)
        job->time_limit_s = (int64_t)request_s;
    if (job->killed_for || job->failed_part)
        return;
    double least_s = request_s > (double)request_time_s(0, &USUAL) ? request_s - 59 : 0;
    figures->elapsed_s =
        clamp_f64(figures->elapsed_s, max_f64(elapsed_s, least_s / margin_factor(&USUAL)),
                  (request_s - 1) / margin_factor(&USUAL));
}

static void take_report(struct import *import, struct log_report *report, bool is_sites)
{
    struct record *job =
        is_sites ? take_site_heading(import, report) : take_limit(import, report->rows[LIMIT]);
    struct log_figures *figures = job_log_figures(import, &OWN_REPORT);
    const char *run = report->rows[RUN];
    const char *request = report->rows[REQUEST];
    const char *command = text_past(report->rows[HEADING], "(incomplete) ");
    if (!is_sites)
        job_log_name_command(figures, command ? command : report->rows[HEADING], "");
    job->cpus = max_i64(job->cpus, strstr(run, " busy") ? count_after(run, " of ") : UNKNOWN);
    figures->has_job_time = is_sites;
    figures->is_whole_job =
        is_sites || (job->job_id && *request && !strstr(request, "command alone") &&
                     !strstr(report->rows[JOB], "not known"));

    /* A script may go on after one of its commands has failed, and then it still gets a line. */
    take_outcome(job, run);
    bool is_partial = (!*request && !is_sites) || strstr(request, "may need more");
    if (strstr(request, "a guess: twice the limit") || strstr(request, "a guess: twice the peak"))
        job_log_add_kill(job, 0, KILLED_FOR_OOM);
    if (job->exit_code > 0 && *request) {
        job->failed_part = "A command";
        job->exit_code = 0;
    }
    if (!record_failed(job) && (is_partial || (figures->is_whole_job && !strstr(request, "above"))))
        figures->coverage = is_partial ? COVERAGE_GAPS : COVERAGE_UNKNOWN;
    take_memory(import, report);
    take_time(job, figures, report);
}

static void finish(struct import *import)
{
    struct log_report *report = &import->log.report;
    const char *heading = report->rows[HEADING];
    bool is_sites = starts_with(heading, "job ") && starts_with_digit(heading + strlen("job "));
    const char *used = is_sites ? text_after(heading, " used ") : NULL;
    if (report->line && used && !*report->rows[PEAK])
        memmove(report->rows[PEAK], used, strlen(used) + 1);
    if (report->line && *report->rows[PEAK])
        take_report(import, report, is_sites);
    report->line = 0;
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
    job_log_add_rank(&import->log, figures, phrase_until(text, " ").text,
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
