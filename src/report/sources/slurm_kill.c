/* What Slurm writes into the output of a job that it kills. */
#include "peakmem/report/sources/row.h"
#include "peakmem/report/sources/source.h"

static void take_kill(struct import *import, const char *id, enum killed_for cause)
{
    struct record *job = id && starts_with_digit(id)
                             ? job_log_identify(import, "slurm", id, strspn(id, "0123456789"))
                             : job_log_job(import);
    job->scheduler = "slurm";
    job_log_add_kill(job, 0, cause);
    job_log_figures(import, &SLURM_KILL);
}

/* "Step 7.0 exceeded memory limit (8600340 > 8388608), being killed", or "Job 7", or "StepId=7.0".
 * Old versions count KiB, and later ones bytes. */
static void take_excess(struct import *import, const char *line, const char *figures)
{
    const char *step = text_after(line, "StepId=");
    const char *id = step ? step : text_after(line, strstr(line, "Step ") ? "Step " : "Job ");
    take_kill(import, id, KILLED_FOR_OOM);
    const char *limit = text_after(figures, "> ");
    int64_t limit_count = limit ? job_log_size(import, &SLURM_KILL, limit, 1) : UNKNOWN;
    /* A limit is whole mebibytes, and versions that count KiB had no nodes of a tebibyte. */
    bool is_bytes = limit_count % MIB == 0 && (step || limit_count >= TIB / KIB);
    int64_t unit_bytes = is_bytes ? 1 : KIB;
    int64_t bytes = product_of(job_log_size(import, &SLURM_KILL, figures, 1), unit_bytes);
    job_log_add_peak(job_log_figures(import, &SLURM_KILL), bytes, bytes);
    struct record *job = job_log_job(import);
    job->limit_bytes = max_i64(job->limit_bytes, product_of(limit_count, unit_bytes));
}

static bool take_line(struct import *import, const char *line)
{
    if (!strstr(line, "slurmstepd") && !strstr(line, "error: ") && !strstr(line, "srun: "))
        return false;
    const char *figures = text_after(line, " exceeded memory limit (");
    const char *stopped = text_after(line, strstr(line, "*** JOB ") ? "*** JOB " : "*** STEP ");
    if (figures)
        take_excess(import, line, figures);
    else if (strstr(line, "Detected ") &&
             (strstr(line, " oom_kill e") || strstr(line, " oom-kill e")))
        take_kill(import, text_after(line, strstr(line, "StepId=") ? "StepId=" : "in step "),
                  KILLED_FOR_OOM);
    else if (strstr(line, "Exceeded job memory limit") && !strstr(line, "at some point"))
        take_kill(import, NULL, KILLED_FOR_OOM);
    else if (stopped && strstr(stopped, " DUE TO TIME LIMIT"))
        take_kill(import, stopped, KILLED_FOR_TIME_LIMIT);
    else if (stopped && strstr(line, "*** JOB ") && strstr(stopped, " CANCELLED AT "))
        take_kill(import, stopped, KILLED_FOR_NOTHING);
    else
        return false;
    return true;
}

const struct source SLURM_KILL = {
    .name = "slurm",
    .syntax = "slurm",
    .can_hide = "Slurm's figure is from the moment of the kill.",
    .when_unknown = "The output has no figure. peakmem-report --job=ID asks Slurm for the job's "
                    "use and limits.",
    .is_accounting = true,
    .take_line = take_line,
};
