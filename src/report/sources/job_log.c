#include "peakmem/report/sources/job_log.h"
#include "peakmem/env/outside.h"
#include "peakmem/report/sources/slurm.h"
#include <fnmatch.h>

bool job_log_is_name(const char *path)
{
    static const char *const PATTERNS[] = {"*.out",        "*.err", "*.log",
                                           "*.[oe][0-9]*", "*.OU",  "*.ER"};
    for (size_t i = 0; i < COUNT_OF(PATTERNS) && path; i++)
        if (fnmatch(PATTERNS[i], base_name(path), 0) == 0)
            return true;
    return false;
}

struct record *job_log_job(struct import *import)
{
    struct job_log *log = &import->log;
    if (!log->is_open) {
        record_init(&log->job);
        memset(log->figures, 0, sizeof log->figures);
        log->last_timed_s = UNKNOWN;
    }
    log->is_open = log->is_output = true;
    return &log->job;
}

struct log_figures *job_log_figures(struct import *import, const struct source *source)
{
    job_log_job(import);
    struct log_figures *figures = &import->log.figures[source_rank(source)];
    figures->is_used = true;
    return figures;
}

struct record *job_log_identify(struct import *import, const char *scheduler, const char *id,
                                size_t length)
{
    struct record *job = job_log_job(import);
    struct phrase named = phrase_of("%.*s", (int)length, id);
    if (job->job_id && strcmp(job->job_id, named.text) != 0) {
        job_log_finish(import);
        job_log_job(import);
    }
    if (!job->job_id)
        job->job_id = record_keep(job, "%s", named.text);
    job->scheduler = scheduler;
    return job;
}

void job_log_name_command(struct log_figures *figures, const char *command, const char *ending)
{
    size_t length = strlen(command) - (ends_with(command, ending) ? strlen(ending) : 0);
    while (length > 0 && command[length - 1] == ' ')
        length--;
    snprintf(figures->command, sizeof figures->command, "%.*s", (int)length, command);
}

void job_log_add_peak(struct log_figures *figures, int64_t peak_bytes, int64_t need_bytes)
{
    if (peak_bytes > figures->peak_bytes)
        memcpy(figures->heaviest_command, figures->command, sizeof figures->command);
    figures->peak_bytes = clamp_i64(peak_bytes, figures->peak_bytes, QUANTITY_MAX);
    figures->need_bytes = clamp_i64(need_bytes, figures->need_bytes, QUANTITY_MAX);
}

static void finish_launch(struct log_launch *launch)
{
    if (launch->figures && (int64_t)launch->ranks.count < launch->expected_ranks)
        launch->figures->coverage = COVERAGE_GAPS;
    lookup_free(&launch->ranks);
    lookup_free(&launch->host_bytes);
    *launch = (struct log_launch){0};
}

void job_log_add_rank(struct job_log *log, struct log_figures *figures, const char *host,
                      int64_t rank, int64_t ranks, int64_t bytes)
{
    struct log_launch *launch = &log->launch;
    if (launch->figures != figures || (known(ranks) && ranks != launch->expected_ranks) ||
        !lookup_add(&launch->ranks, &rank, sizeof rank))
        finish_launch(launch);
    lookup_add(&launch->ranks, &rank, sizeof rank);
    launch->figures = figures;
    launch->expected_ranks = max_i64(launch->expected_ranks, known(ranks) ? ranks : rank + 1);

    int64_t *total = lookup_value(&launch->host_bytes, host, strlen(host), sizeof *total);
    add_bounded(total, bytes);
    job_log_add_peak(figures, *total, *total);
    figures->nodes = max_i64(figures->nodes, (int64_t)launch->host_bytes.count);
    figures->is_untimed = true;
}

void job_log_add_exit(struct record *job, int64_t exit_code)
{
    if (job->state != STATE_SIGNALLED)
        job->exit_code = max_i64(job->exit_code, exit_code);
}

void job_log_add_kill(struct record *job, int64_t signal_number, enum killed_for cause)
{
    job->state = STATE_SIGNALLED;
    job->exit_code = UNKNOWN;
    if (signal_number > 0 && signal_number <= 64)
        job->signal = signal_number;
    if (cause && job->killed_for != KILLED_FOR_OOM)
        job->killed_for = cause;
}

int64_t job_log_size(struct import *import, const struct source *source, const char *text,
                     int64_t bare_bytes)
{
    text += strspn(text, " ");
    if (!*text ? !import->log.is_line_unended : !starts_with_digit(text))
        return UNKNOWN;
    size_t length = strspn(text, "0123456789.");
    if (!bare_bytes) {
        length += text[length] == ' ';
        length += strspn(text + length, "KMGTPiB");
    }
    bool has_unit = length > 0 && strchr("KMGTPiB", text[length - 1]);
    bool is_cut = !has_unit && !text[length] && import->log.is_line_unended;
    int64_t bytes = 0;
    if (!is_cut && (has_unit || bare_bytes) &&
        !cell_size(phrase_of("%.*s", (int)length, text).text, bare_bytes, &bytes))
        return positive_or_unknown(bytes);
    import->on_fault(import->state, import->log.line,
                     is_cut ? "the file ends within a figure; skipped"
                            : "a size cannot be read; skipped");
    job_log_figures(import, source)->coverage = COVERAGE_GAPS;
    return UNKNOWN;
}

double job_log_duration(const char *text)
{
    double seconds = 0;
    text = text ? text + strspn(text, " ") : "";
    struct phrase time = phrase_of("%.*s", (int)strspn(text, "0123456789:.-"), text);
    return *time.text && !cell_duration(time.text, 1, &seconds) ? seconds : UNKNOWN;
}

/* The most trusted tool that saw the whole job; else the highest figure, since each tool may have
 * seen other commands. Figures that differ only by rounding are the same. */
static const struct source *deciding_source(const struct job_log *log)
{
    const struct source *best = NULL;
    const struct log_figures *most = NULL;
    for (const struct source *const *source = SOURCES; *source; source++) {
        const struct log_figures *figures = &log->figures[source_rank(*source)];
        if (figures->is_used && (!most || (!most->is_whole_job &&
                                           figures->need_bytes > scale(most->need_bytes, 1.01)))) {
            best = *source;
            most = figures;
        }
    }
    return best;
}

/* "slurm-7.out" and "slurm-7_2.out"; "NAME.o7" of PBS and Grid Engine, which are alike. */
static void identify_by_name(struct import *import, struct record *record)
{
    const char *name = import->path ? base_name(import->path) : "";
    const char *id = starts_with(name, "slurm-") ? name + strlen("slurm-") : "";
    if (starts_with_digit(id)) {
        record->scheduler = record->scheduler ? record->scheduler : "slurm";
        slurm_set_id(import, id, strspn(id, "0123456789_"));
    }
    const char *dot = strrchr(name, '.');
    if (dot && dot > name && (dot[1] == 'o' || dot[1] == 'e') && known(parse_count(dot + 2))) {
        record->job_id = record->job_id ? record->job_id : dot + 2;
        if (!record->job_name)
            record->job_name = import_keep(import, name, (size_t)(dot - name));
    }
}

static void take_command(struct import *import, const char **command)
{
    struct record *record = &import->record;
    const char *label_end = **command == '[' ? strstr(*command, "] ") : NULL;
    if (label_end) {
        record->label = import_keep(import, *command + 1, (size_t)(label_end - *command - 1));
        *command = label_end + strlen("] ");
    }
    if (**command)
        record->command = (struct word_list){1, command};
}

void job_log_finish(struct import *import)
{
    struct job_log *log = &import->log;
    finish_launch(&log->launch);
    lookup_free(&log->lsf_hosts);
    const struct source *source = log->is_open ? deciding_source(log) : NULL;
    log->is_open = false;
    if (!source)
        return;
    const struct log_figures *figures = &log->figures[source_rank(source)];
    struct record *record = &import->record;
    record_copy(record, &log->job);
    record->schema = RECORD_SCHEMA;
    record->source =
        (source == &OWN_REPORT && !figures->is_whole_job ? &OWN_COMMANDS : source)->name;
    record->state = record->state ? record->state : STATE_EXITED;
    record->peak_bytes = positive_or_unknown(figures->peak_bytes);
    record->ceiling_bytes = positive_or_unknown(figures->need_bytes);
    record->coverage = figures->coverage;
    record->nodes = max_i64(record->nodes, positive_or_unknown(figures->nodes));
    /* Only the job's own time tells how much it had when that ran out. */
    EACH (each, log->figures, SOURCES_MAX)
        if (each->elapsed_s > 0 &&
            (each->has_job_time ||
             !(each->is_untimed || record->killed_for == KILLED_FOR_TIME_LIMIT)))
            record->elapsed_s = max_f64(record->elapsed_s, each->elapsed_s);

    const char *command = figures->heaviest_command;
    take_command(import, &command);
    if (source == &GNU_TIME)
        record->outside_via = outside_command((environment)(const char *[]){NULL}, record);
    identify_by_name(import, record);
    record->scheduler = record->scheduler ? record->scheduler : source->syntax;
    import_deliver(import);
}
