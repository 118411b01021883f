#include "peakmem/run/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "peakmem/base/number.h"
#include "peakmem/base/words.h"
#include "peakmem/kernel/procfs.h"
#include "peakmem/run/signals.h"

static const double LAST_PATIENCE_S = 1;

void descriptors_plug_standard(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/", O_RDONLY | O_CLOEXEC);
}

/* Ours are all close-on-exec, and so none that we inherited can be. */
static bool is_inherited(int fd)
{
    return fcntl(fd, F_GETFD) == 0;
}

void descriptors_release_pipes(void)
{
    struct procfs procfs;
    struct pid_list fds = {0};
    pid_list_add(&fds, STDIN_FILENO);
    pid_list_add(&fds, STDOUT_FILENO);
    if (procfs_open_own(&procfs))
        procfs_numbers_in(&procfs, "self/fd", &fds);
    procfs_close(&procfs);
    for (size_t i = 0; i < fds.count; i++) {
        struct stat file;
        int fd = fds.pids[i];
        if (fd != STDERR_FILENO && is_inherited(fd) && fstat(fd, &file) == 0 &&
            (S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode)))
            close(fd);
    }
    pid_list_free(&fds);
}

static int64_t named_descriptor(const char *path)
{
    static const char *const FOLDERS[] = {"/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < COUNT_OF(FOLDERS); i++)
        if (starts_with(path, FOLDERS[i]))
            return parse_count(path + strlen(FOLDERS[i]));
    if (strcmp(path, "/dev/stdout") == 0)
        return STDOUT_FILENO;
    return strcmp(path, "/dev/stderr") == 0 ? STDERR_FILENO : UNKNOWN;
}

int descriptors_open_output(const char *path, bool keeps_content)
{
    int named = (int)named_descriptor(path);
    if (!known(named))
        return open(path,
                    O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY |
                        (keeps_content ? 0 : O_TRUNC),
                    0666);
    if (is_inherited(named) && (fcntl(named, F_GETFL) & O_ACCMODE) != O_RDONLY)
        return fcntl(named, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    errno = EBADF;
    return -1;
}

/* Every signal is blocked, so a write into a full pipe could be ended by SIGKILL alone. */
static bool await_room(int fd, double timeout_s)
{
    struct pollfd room = {.fd = fd, .events = POLLOUT};
    return poll(&room, 1, (int)(timeout_s * 1000)) != 0;
}

int descriptors_write(int fd, const struct text *text, double timeout_s)
{
    for (size_t done = 0; done < text->length;) {
        if (!await_room(fd, timeout_s))
            return -EAGAIN;
        ssize_t wrote = write(fd, text->data + done, text->length - done);
        if (wrote < 0 && errno != EAGAIN)
            return -errno;
        done += wrote > 0 ? (size_t)wrote : 0;
    }
    return text->failed ? -ENOMEM : 0;
}

int descriptors_write_last(int fd, const struct text *text)
{
    if (await_room(fd, LAST_PATIENCE_S))
        return descriptors_write(fd, text, -1);
    if (fork() == 0) {
        descriptors_release_pipes();
        signals_allow(SIGTERM);
        signals_allow(SIGHUP);
        _exit(descriptors_write(fd, text, -1) != 0);
    }
    return 0;
}
