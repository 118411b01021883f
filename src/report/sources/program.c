#include "peakmem/report/sources/program.h"
#include <sys/wait.h>

#define CANNOT_RUN "cannot run %s: %s"

enum { COMPLAINT_BYTES_MAX = 1000, POLL_US = 2000 };

int program_place(const char *name)
{
    SCOPED(text) path = {0};
    const char *folder = getenv("PATH");
    for (int place = 0; folder; place++, folder = text_after(folder, ":")) {
        int length = (int)strcspn(folder, ":");
        text_truncate(&path, 0);
        text_printf(&path, "%.*s%s%s", length, folder, length ? "/" : "", name);
        if (access(text_string(&path), X_OK) == 0)
            return place;
    }
    return UNKNOWN;
}

static int open_scratch(void)
{
    FILE *file = tmpfile();
    int fd = file ? fcntl(fileno(file), F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1;
    if (file)
        fclose(file);
    return fd;
}

/* Returns the child's pid, or -1 with errno. A child that cannot run says why on `errors`. */
static pid_t start(const char *const *words, int output, int errors)
{
    static const char *const UNWANTED[] = {"LANGUAGE", "SACCT_FORMAT", "SSTAT_FORMAT",
                                           "SLURM_TIME_FORMAT"};
    /* Where SIGCHLD is ignored, there would be no status to wait for. */
    signal(SIGCHLD, SIG_DFL);
    pid_t pid = fork();
    if (pid != 0)
        return pid;
    EACH_IN (name, UNWANTED)
        unsetenv(*name);
    close(STDIN_FILENO);
    if (open("/dev/null", O_RDONLY) == STDIN_FILENO && dup2(output, STDOUT_FILENO) >= 0 &&
        dup2(errors, STDERR_FILENO) >= 0 && setenv("LC_ALL", "C", true) == 0)
        execvp(words[0], (char *const *)words);
    dprintf(errors, CANNOT_RUN, words[0], strerror(errno));
    _exit(EXIT_FAILURE);
}

/* False if the time ran out. */
static bool await_end(pid_t pid, double longest_s, int *status)
{
    for (double end_s = monotonic_s() + longest_s; monotonic_s() < end_s; usleep(POLL_US))
        if (waitpid(pid, status, WNOHANG) != 0)
            return true;
    kill(pid, SIGKILL);
    return false;
}

int program_run(const char *const *words, double longest_s, struct text *complaint)
{
    text_truncate(complaint, 0);
    int output = open_scratch();
    int errors = output < 0 ? -1 : open_scratch();
    pid_t pid = errors < 0 ? -1 : start(words, output, errors);
    int status = -1;
    if (pid < 0) {
        text_printf(complaint, CANNOT_RUN, words[0], strerror(errno));
    } else if (!await_end(pid, longest_s, &status)) {
        text_printf(complaint, "%s gave no answer within the limit of %.0f s", words[0], longest_s);
    } else {
        char said[COMPLAINT_BYTES_MAX];
        size_t length = (size_t)or_zero(pread(errors, said, sizeof said, 0));
        while (length > 0 && strchr(BLANKS, said[length - 1]))
            length--;
        for (size_t i = 0; i < length; i++)
            text_add_bytes(complaint, said[i] == '\n' ? "; " : said + i, said[i] == '\n' ? 2 : 1);
        if (status != 0 && length == 0)
            text_printf(complaint, "%s failed, and did not say why", words[0]);
    }
    if (errors >= 0)
        close(errors);
    if (status == 0 && lseek(output, 0, SEEK_SET) == 0)
        return output;
    if (output >= 0)
        close(output);
    return -1;
}
