/* The report that LSF puts before or after the output of each job. */
#include "peakmem/report/sources/row.h"
#include "peakmem/report/sources/source.h"

/* The text up to the first of the `stops`, or NULL. */
static const char *keep_until(struct record *job, const char *text, const char *stops)
{
    return text ? record_keep(job, "%.*s", (int)min_i64((int64_t)strcspn(text, stops), 256), text)
                : NULL;
}

/* "Subject: Job 7[2]: <fit[1-9]> in cluster <main> Done" */
static void take_subject(struct import *import, const char *id)
{
    if (import->log.is_open && import->log.figures[source_rank(&LSF)].is_whole_job)
        job_log_finish(import);
    size_t length = strspn(id, "0123456789");
    struct record *job = job_log_identify(import, "lsf", id, length);
    job->job_name = keep_until(job, text_after(id, ": <"), id[length] == '[' ? "[>" : ">");
    if (id[length] == '[') {
        const char *task = id + length + 1;
        job->array_job_id = job->job_id;
        job->array_task_id = take_integer(&task, INT32_MAX);
    }
}

/* "<4*n1>", or "<n1>" for each slot. Further hosts have a line each. */
static void take_host(struct import *import, const char *host)
{
    struct log_figures *figures = job_log_figures(import, &LSF);
    struct record *job = job_log_job(import);
    size_t digits = strspn(host, "0123456789");
    int64_t slots = host[digits] == '*' ? take_integer(&host, INT32_MAX) : 1;
    host += *host == '*';
    if (lookup_add(&import->log.lsf_hosts, host, strcspn(host, ">")))
        figures->nodes++;
    job->host = job->host ? job->host : keep_until(job, host, ">");
    job->job_cpus = or_zero(job->job_cpus) + max_i64(slots, 1);
}

static bool take_heading(struct import *import, const char *line)
{
    struct record *job = job_log_job(import);
    const char *value = NULL;
    if ((value = text_past(line, "Job was executed on host(s) <")))
        job->partition = keep_until(job, text_after(value, "in queue <"), ">");
    if (value ||
        (job->host && job->start < 0 && ends_with(line, ">") && (value = text_past(line, "<"))))
        take_host(import, value);
    else if (starts_with(line, "Job <") && (value = text_after(line, "> by user <")))
        job->user = keep_until(job, value, ">");
    else if ((value = text_past(line, "Started at ")) && cell_moment(value, &job->start))
        job->start = UNKNOWN;
    return value;
}

static bool take_ending(struct import *import, const char *line)
{
    const char *value = NULL;
    if ((value = text_past(line, "TERM_MEMLIMIT: ")) || (value = text_past(line, "TERM_SWAP: ")))
        job_log_add_kill(job_log_job(import), 0, KILLED_FOR_OOM);
    else if ((value = text_past(line, "TERM_RUNLIMIT: ")))
        job_log_add_kill(job_log_job(import), 0, KILLED_FOR_TIME_LIMIT);
    else if ((value = text_past(line, "Exited with signal termination: ")))
        job_log_add_kill(job_log_job(import), take_integer(&value, 64), KILLED_FOR_NOTHING);
    else if ((value = text_past(line, "Exited with exit code ")))
        job_log_add_exit(job_log_job(import), take_integer(&value, INT32_MAX));
    else if ((value = text_past(line, "Successfully completed.")))
        job_log_add_exit(job_log_job(import), 0);
    return value;
}

/* Memory and CPU time are totals over the hosts. */
static bool take_usage(struct import *import, const char *line)
{
    struct log_figures *figures = job_log_figures(import, &LSF);
    struct record *job = job_log_job(import);
    const char *value = text_after(line, ":");
    if (value && starts_with(line, "Max Memory ")) {
        int64_t bytes = per_node(job_log_size(import, &LSF, value, 0), figures->nodes);
        job_log_add_peak(figures, bytes, bytes);
    } else if (value && starts_with(line, "Total Requested Memory ")) {
        job->limit_bytes = per_node(job_log_size(import, &LSF, value, 0), figures->nodes);
    } else if (value && starts_with(line, "Run time ") && strstr(value, " s")) {
        figures->elapsed_s = job_log_duration(value);
    } else if (value && starts_with(line, "CPU time ") && job_log_duration(value) > 0) {
        job->user_s = job_log_duration(value) / (double)max_i64(figures->nodes, 1);
    } else if (starts_with(line, "The output (if any) is above")) {
        job_log_finish(import);
    } else {
        return false;
    }
    return true;
}

/* LSF's words are common ones, so each part of its report is looked for only in its place. */
static bool take_line(struct import *import, const char *line)
{
    struct job_log *log = &import->log;
    line += strspn(line, " \t");
    const char *id = text_past(line, "Subject: Job ");
    if (id && starts_with_digit(id)) {
        take_subject(import, id);
        log->lsf_part = LSF_HEADING;
    } else if (starts_with(line, "Resource usage summary:")) {
        struct log_figures *figures = job_log_figures(import, &LSF);
        figures->is_whole_job = figures->has_job_time = true;
        log->job.scheduler = "lsf";
        log->job.cpus = per_node(log->job.job_cpus, figures->nodes);
        log->job.job_cpus = UNKNOWN;
        log->job.host = figures->nodes > 1 ? NULL : log->job.host;
        log->lsf_part = LSF_USAGE;
    } else if (log->lsf_part == LSF_USAGE) {
        bool is_usage = log->is_open && take_usage(import, line);
        if (!strstr(line, " :"))
            log->lsf_part = LSF_OUTSIDE;
        return is_usage;
    } else if (log->lsf_part == LSF_HEADING || starts_with(line, "TERM_")) {
        return take_ending(import, line) || (log->lsf_part && take_heading(import, line));
    } else {
        return false;
    }
    return true;
}

const struct source LSF = {
    .name = "lsf",
    .syntax = "lsf",
    .can_hide = "LSF samples, so it can miss a peak, and it may leave out mapped files.",
    .is_accounting = true,
    .is_sampled = true,
    .is_mean_of_nodes = true,
    .take_line = take_line,
};
