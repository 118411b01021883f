#include "peakmem/base/base.h"
#include <poll.h>

bool descriptor_is_inherited(int fd)
{
    return fcntl(fd, F_GETFD) == 0;
}

static int64_t named_descriptor(const char *path)
{
    if (starts_with(path, "/dev/fd/") || starts_with(path, "/proc/self/fd/"))
        return parse_count(text_after(path, "/fd/"));
    if (strcmp(path, "/dev/stdout") == 0)
        return STDOUT_FILENO;
    return strcmp(path, "/dev/stderr") == 0 ? STDERR_FILENO : UNKNOWN;
}

bool output_names_descriptor(const char *path)
{
    return known(named_descriptor(path));
}

int output_open(const char *path, bool keeps_content)
{
    int named = (int)named_descriptor(path);
    if (!known(named))
        return open(path,
                    O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY |
                        (keeps_content ? 0 : O_TRUNC),
                    0666);
    if (descriptor_is_inherited(named) && (fcntl(named, F_GETFL) & O_ACCMODE) != O_RDONLY)
        return fcntl(named, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    errno = EBADF;
    return -1;
}

/* Where every signal is blocked, a write into a full pipe could be ended by SIGKILL alone. */
bool output_await_room(int fd, double timeout_s)
{
    struct pollfd room = {.fd = fd, .events = POLLOUT};
    return poll(&room, 1, (int)(timeout_s * 1000)) != 0;
}

int output_write(int fd, const struct text *text, double timeout_s)
{
    for (size_t done = 0; done < text->length;) {
        if (!output_await_room(fd, timeout_s))
            return -EAGAIN;
        ssize_t wrote = write(fd, text->data + done, text->length - done);
        if (wrote < 0 && errno != EAGAIN)
            return -errno;
        done += wrote > 0 ? (size_t)wrote : 0;
    }
    return text->failed ? -ENOMEM : 0;
}
