#include "peakmem/env/slurm_log.h"

/* Room for what a job prints as it is stopped. */
enum { STRETCH_BYTES = 256 * 1024 };

void slurm_log_find(pid_t task, struct slurm_log *log)
{
    struct phrase link = phrase_of("/proc/%d/fd/2", task);
    struct stat file;
    *log = (struct slurm_log){""};
    if (stat(link.text, &file) == 0 && S_ISREG(file.st_mode) &&
        readlink(link.text, log->path, sizeof log->path - 1) > 0)
        log->first_byte = file.st_size;
}

void slurm_log_find_script(const struct cgroup *cgroup, struct slurm_log *log)
{
    SCOPED(text) path = {0};
    SCOPED(text) pids = {0};
    text_printf(&path, "%.*s/step_batch/%stask_0/cgroup.procs", (int)cgroup->job_length,
                text_string(&cgroup->folder), cgroup->version == CGROUP_V2 ? "user/" : "");
    const char *first = file_read(AT_FDCWD, text_string(&path), &pids) == 0 ? pids.data : "";
    slurm_log_find((pid_t)take_integer(&first, INT32_MAX), log);
}

/* "slurmstepd: error: *** JOB 5 ON node CANCELLED AT 2026-12-26T19:11:09 DUE TO TIME LIMIT ***"
 * An earlier attempt's node may write its notice late, so the last from this node counts. */
enum slurm_stop slurm_stop_in(const char *text, size_t length, environment variables)
{
    static const char REASON[] = "DUE TO TIME LIMIT";
    const char *node = environment_get(variables, "SLURMD_NODENAME");
    struct phrase opening =
        phrase_of("*** JOB %d ON %s%s", (int)environment_count(variables, "SLURM_JOB_ID", 0),
                  node ? node : "", node ? " " : "");
    const char *end = text + length;
    enum slurm_stop stop = SLURM_NOT_STOPPED;
    while ((text = memmem(text, (size_t)(end - text), opening.text, strlen(opening.text)))) {
        const char *newline = memchr(text, '\n', (size_t)(end - text));
        size_t line_length = (size_t)((newline ? newline : end) - text);
        stop =
            memmem(text, line_length, REASON, strlen(REASON)) ? SLURM_TIMED_OUT : SLURM_CANCELLED;
        text += line_length;
    }
    return stop;
}

size_t slurm_log_read(const struct slurm_log *log, bool at_end, char **text)
{
    static char stretch[STRETCH_BYTES + 1];
    int fd = open(log->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    off_t size = lseek(fd, 0, SEEK_END);
    off_t from =
        max_i64(at_end ? size - STRETCH_BYTES : 0, size < log->first_byte ? 0 : log->first_byte);
    size_t length = (size_t)or_zero(pread(fd, stretch, STRETCH_BYTES, from));
    close(fd);
    stretch[length] = '\0';
    *text = stretch;
    return length;
}

struct slurm_log_end slurm_log_read_end(const struct slurm_log *log, environment variables)
{
    char *tail = NULL;
    size_t length = slurm_log_read(log, true, &tail);
    return (struct slurm_log_end){slurm_stop_in(tail, length, variables),
                                  length > 0 && tail[length - 1] != '\n'};
}
