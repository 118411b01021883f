#include "peakmem/base/base.h"

enum { READ_BYTES = 4000 };

static int read_path(int dir, const char *path, struct text *out, bool short_read_ends)
{
    text_truncate(out, 0);
    int fd = openat(dir, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    int status = fd < 0 ? -errno : 0;
    for (bool has_more = fd >= 0; has_more && text_reserve(out, READ_BYTES);) {
        size_t room = out->capacity - out->length - 1;
        ssize_t got = read(fd, out->data + out->length, room);
        status = got < 0 ? -errno : 0;
        text_truncate(out, out->length + (got > 0 ? (size_t)got : 0));
        has_more = short_read_ends ? got == (ssize_t)room : got > 0;
    }
    if (fd >= 0)
        close(fd);
    return out->failed ? -ENOMEM : status;
}

int file_read(int dir, const char *path, struct text *out)
{
    return read_path(dir, path, out, false);
}

int file_read_snapshot(int dir, const char *path, struct text *out)
{
    return read_path(dir, path, out, true);
}

int write_all(int fd, const char *bytes, size_t length)
{
    while (length > 0) {
        ssize_t wrote = write(fd, bytes, length);
        if (wrote < 0)
            return -errno;
        bytes += wrote;
        length -= (size_t)wrote;
    }
    return 0;
}

int file_create(const char *path, const struct text *content)
{
    if (content->failed)
        return -ENOMEM;
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_EXCL, 0666);
    if (fd < 0)
        return -errno;
    int status = write_all(fd, content->data, content->length);
    return close(fd) != 0 && status == 0 ? -errno : status;
}

int make_folders(const char *path)
{
    char partial[PATH_MAX];
    if ((size_t)snprintf(partial, sizeof partial, "%s", path) >= sizeof partial)
        return -ENAMETOOLONG;
    for (char *slash = partial; *slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(partial, 0777);
    }
    return mkdir(path, 0777) == 0 || errno == EEXIST ? 0 : -errno;
}
