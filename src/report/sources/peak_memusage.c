/* The lines of NCAR's peak_memusage and log_memusage in a job's output, one for each rank. */
#include "peakmem/report/sources/source.h"

static void take_rank(struct import *import, const char *host, int64_t rank, const char *size)
{
    int64_t bytes = job_log_size(import, &PEAK_MEMUSAGE, size, 0);
    job_log_add_rank(&import->log, job_log_figures(import, &PEAK_MEMUSAGE),
                     phrase_until(host, " ").text, or_zero(rank), UNKNOWN, bytes);
}

/* "Running: ./model  - Please wait..."
 * "n1 used memory in task 0: 51MiB (+2MiB overhead). ExitStatus: 0. Signal: 0"
 * "# (memusage) --> n1 / PID 7 / MPI Rank 0, peak used memory: 166 MiB (CPU), 563 MiB (GPU)" */
static bool take_line(struct import *import, const char *line)
{
    static const char WAIT[] = " - Please wait...";
    static const char TASK[] = " used memory in task ";
    const char *command = text_past(line + strspn(line, " \t"), "Running: ");
    if (command && ends_with(command, WAIT)) {
        job_log_name_command(job_log_figures(import, &PEAK_MEMUSAGE), command, WAIT);
        return true;
    }
    const char *used = strstr(line, " used memory");
    const char *size = used ? text_after(used, ":") : NULL;
    if (size && starts_with(used, TASK)) {
        const char *host = used;
        while (host > line && !strchr(" \t:", host[-1]))
            host--;
        take_rank(import, host, count_after(used, TASK), size);
        job_log_add_exit(job_log_job(import), count_after(size, "ExitStatus:"));
        if (count_after(size, "Signal:") > 0)
            job_log_add_kill(job_log_job(import), count_after(size, "Signal:"), KILLED_FOR_NOTHING);
        return true;
    }
    const char *host = size ? text_after(line, "(memusage) --> ") : NULL;
    if (host)
        take_rank(import, host, count_after(host, "MPI Rank"), size);
    return host;
}

const struct source PEAK_MEMUSAGE = {
    .name = "peak_memusage",
    .syntax = "pbs",
    .can_hide = "peak_memusage shows only the largest process of each rank.",
    .take_line = take_line,
};
