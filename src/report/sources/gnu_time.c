/* GNU time's lines in a job's output: those of -v, and its default two. Each line is taken by
 * itself, since ranks that end together mix theirs. */
#include "peakmem/record/command.h"
#include "peakmem/report/sources/source.h"

/* One process with one thread stays below this. */
enum { SEVERAL_CPUS_PERCENT = 120 };

/* Ranks end within this long of one another. Briefer commands may do so by chance. */
static const double TOGETHER_S = 1;

static bool starts_several(const char *line)
{
    static const char PROGRAMS[] = "sh bash dash ksh zsh csh tcsh make ninja parallel xargs "
                                   "snakemake nextflow mpirun mpiexec mpiexec.hydra torchrun";
    struct simple_command command;
    const char *const *words =
        command_take(&line, &command) ? command_past_prefixes(command.words, false) : NULL;
    return words && *words && (is_listed(base_name(*words), PROGRAMS) || ends_with(*words, ".sh"));
}

static void take_elapsed(struct import *import, double elapsed_s)
{
    struct log_figures *figures = job_log_figures(import, &GNU_TIME);
    double gap_s = elapsed_s - import->log.last_timed_s;
    if (elapsed_s > 2 * TOGETHER_S && gap_s > -TOGETHER_S && gap_s < TOGETHER_S)
        figures->coverage = COVERAGE_ONE_TASK;
    import->log.last_timed_s = elapsed_s;
    figures->elapsed_s += max_f64(elapsed_s, 0);
    figures->is_untimed |= elapsed_s < 0;
}

static void take_cpu_share(struct import *import, const char *percent)
{
    if (percent && take_integer(&percent, INT32_MAX) >= SEVERAL_CPUS_PERCENT)
        job_log_figures(import, &GNU_TIME)->coverage = COVERAGE_ONE_TASK;
}

static void take_peak(struct import *import, const char *kibibytes)
{
    int64_t bytes = job_log_size(import, &GNU_TIME, kibibytes, KIB);
    struct log_figures *figures = job_log_figures(import, &GNU_TIME);
    job_log_add_peak(figures, bytes, bytes);
    *figures->command = '\0';
}

static void take_command(struct import *import, const char *quoted)
{
    struct log_figures *figures = job_log_figures(import, &GNU_TIME);
    job_log_name_command(figures, quoted, "\"");
    if (starts_several(figures->command))
        figures->coverage = COVERAGE_ONE_TASK;
}

/* "1.20user 0.10system 0:01.31elapsed 99%CPU (0avgtext+0avgdata 2048maxresident)k" */
static bool take_default_line(struct import *import, const char *line)
{
    const char *size = text_after(line, "avgdata ");
    if (!size || !strstr(line, "%CPU ("))
        return false;
    take_elapsed(import, job_log_duration(text_after(line, "system ")));
    take_cpu_share(import, text_after(line, "elapsed "));
    take_peak(import, size);
    job_log_add_exit(job_log_job(import), 0);
    return true;
}

static bool take_line(struct import *import, const char *line)
{
    const char *value = NULL;
    const char *told = text_after(line, "Command ");
    line += strspn(line, " \t");
    if (told && (value = text_past(told, "being timed: \"")))
        take_command(import, value);
    else if (told && (value = text_past(told, "terminated by signal ")))
        job_log_add_kill(job_log_job(import), parse_count(value), KILLED_FOR_NOTHING);
    else if ((told && (value = text_past(told, "exited with non-zero status "))) ||
             (import->log.is_open && (value = text_past(line, "Exit status: "))))
        job_log_add_exit(job_log_job(import), parse_count(value));
    else if ((value = text_past(line, "Percent of CPU this job got: ")))
        take_cpu_share(import, value);
    else if ((value = text_past(line, "Elapsed (wall clock) time (h:mm:ss or m:ss): ")))
        take_elapsed(import, job_log_duration(value));
    else if ((value = text_past(line, "Maximum resident set size (kbytes):")))
        take_peak(import, value);
    return value || take_default_line(import, line);
}

const struct source GNU_TIME = {
    .name = "time",
    .can_hide = "GNU time shows only the largest process of the commands that it timed.",
    .when_partial = "GNU time shows only the largest process, and several may have run at once: "
                    "put peakmem in its place.",
    .take_line = take_line,
};
