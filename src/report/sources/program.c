#include "peakmem/report/sources/program.h"
#include "peakmem/base/arena.h"
#include <spawn.h>
#include <sys/wait.h>

enum { COMPLAINT_BYTES_MAX = 1000 };

int program_place(const char *name)
{
    SCOPED(text) path = {0};
    int place = UNKNOWN;
    const char *folder = getenv("PATH");
    for (int each = 0; folder && !known(place); each++) {
        int length = (int)strcspn(folder, ":");
        text_truncate(&path, 0);
        text_printf(&path, "%.*s%s%s", length, folder, length ? "/" : "", name);
        place = access(text_string(&path), X_OK) == 0 ? each : UNKNOWN;
        folder = folder[length] ? folder + length + 1 : NULL;
    }
    return place;
}

static char **plain_environment(struct arena *arena)
{
    size_t count = 0;
    while (environ[count])
        count++;
    char **variables = arena_take(arena, count + 2, sizeof *variables);
    char **next = variables;
    *next++ = "LC_ALL=C";
    for (char **each = environ; *each; each++)
        if (!is_listed_part(*each, strcspn(*each, "="),
                            "LC_ALL LANGUAGE SACCT_FORMAT SSTAT_FORMAT SLURM_TIME_FORMAT"))
            *next++ = *each;
    return variables;
}

static int open_scratch(void)
{
    FILE *file = tmpfile();
    int fd = file ? fcntl(fileno(file), F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1;
    if (file)
        fclose(file);
    return fd;
}

/* Returns 0 or an errno. */
static int start(const char *const *words, int output, int errors, pid_t *pid)
{
    SCOPED(arena) arena = {0};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    /* Where SIGCHLD is ignored, there would be no status to wait for. */
    signal(SIGCHLD, SIG_DFL);
    int error = posix_spawnp(pid, words[0], &actions, NULL, (char *const *)words,
                             plain_environment(&arena));
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* False if the time ran out. */
static bool await_end(pid_t pid, double longest_s, int *status)
{
    sigset_t child;
    sigset_t before;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child, &before);
    bool has_ended = false;
    for (double end_s = monotonic_s() + longest_s;
         !(has_ended = waitpid(pid, status, WNOHANG) != 0) && monotonic_s() < end_s;) {
        struct timespec left = timespec_of(end_s - monotonic_s());
        sigtimedwait(&child, NULL, &left);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (!has_ended)
        kill(pid, SIGKILL);
    return has_ended;
}

int program_run(const char *const *words, double longest_s, struct text *complaint)
{
    text_truncate(complaint, 0);
    int output = open_scratch();
    int errors = output < 0 ? -1 : open_scratch();
    pid_t pid = 0;
    int status = -1;
    int error = errors < 0 ? errno : start(words, output, errors, &pid);
    if (error) {
        text_printf(complaint, "cannot run %s: %s", words[0], strerror(error));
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
