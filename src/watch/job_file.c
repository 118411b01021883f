#include "peakmem/watch/job_share.h"
#include <dirent.h>

/* Changes with struct job_file, so that two releases in one job do not misread each other. */
#define SUFFIX ".job2"

/* A job that is between two steps may show no sign of life, so the newest are always spared. */
enum { FILES_SPARED = 16, FILES_BEFORE_SWEEP = 24, FILES_SWEPT_MAX = 1024 };

struct job_file job_file;

/* /dev/shm is on the node and cannot hang, which neither /tmp nor $TMPDIR promises. */
static int open_folder(void)
{
    char path[PATH_MAX];
    const char *parent = getenv("PEAKMEM_TMPDIR");
    uid_t user = geteuid();
    snprintf(path, sizeof path, "%s/peakmem-%u", parent && *parent ? parent : "/dev/shm", user);
    int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    int folder = open(path, flags);
    if (folder < 0 && errno == ENOENT && (mkdir(path, S_IRWXU) == 0 || errno == EEXIST))
        folder = open(path, flags);
    struct stat found;
    if (folder < 0 || (fstat(folder, &found) == 0 && found.st_uid == user &&
                       !(found.st_mode & (S_IRWXG | S_IRWXO))))
        return folder;
    close(folder);
    return -1;
}

int job_file_open(const char *name)
{
    char path[NAME_MAX + 1];
    int folder = open_folder();
    if (folder < 0)
        return -1;
    snprintf(path, sizeof path, "%s" SUFFIX, name);
    int fd = openat(folder, path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);
    close(folder);
    return fd;
}

size_t job_file_read(int fd, size_t kept_slots)
{
    size_t head = offsetof(struct job_file, slots);
    size_t length = (size_t)or_zero(pread(fd, &job_file, sizeof job_file, 0));
    size_t kept = head + kept_slots * sizeof(struct slot);
    if (length < kept)
        memset((char *)&job_file + length, 0, kept - length);
    return ((length > kept ? length : kept) - head) / sizeof(struct slot);
}

bool job_file_write(int fd, const void *part, size_t size)
{
    return pwrite(fd, part, size, (const char *)part - (const char *)&job_file) == (ssize_t)size;
}

bool job_file_lock(int fd, short type, size_t slot, size_t count)
{
    struct flock lock = {.l_type = type, .l_start = (off_t)slot, .l_len = (off_t)count};
    return fcntl(fd, F_SETLK, &lock) == 0;
}

bool job_file_is_locked(int fd, size_t slot, size_t count)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = (off_t)slot, .l_len = (off_t)count};
    return fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

struct listed_file {
    int64_t used_ms;
    char name[NAME_MAX + 1];
};

static bool shows_life(int folder, const char *name)
{
    struct job_script script = {0};
    int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    bool has_sign =
        read(fd, &script, sizeof script - 1) > 0 && access(script.sign_of_life, F_OK) == 0;
    bool is_alive = has_sign || job_file_is_locked(fd, 0, 0);
    close(fd);
    return is_alive;
}

static int newest_first(const void *a, const void *b)
{
    return ORDER_OF(((const struct listed_file *)b)->used_ms,
                    ((const struct listed_file *)a)->used_ms);
}

static void remove_idle(int folder, int own_fd, struct listed_file *files, size_t count)
{
    struct stat own = {0};
    struct stat found;
    fstat(own_fd, &own);
    /* Closing any descriptor of our own file would drop our lock, so that one counts as new. */
    for (size_t i = 0; i < count; i++)
        files[i].used_ms =
            fstatat(folder, files[i].name, &found, 0) != 0 || found.st_ino == own.st_ino
                ? INT64_MAX
                : (int64_t)found.st_mtime * 1000 + found.st_mtim.tv_nsec / 1000000;
    qsort(files, count, sizeof *files, newest_first);
    for (size_t i = FILES_SPARED; i < count; i++)
        if (files[i].used_ms != INT64_MAX && !shows_life(folder, files[i].name))
            unlinkat(folder, files[i].name, 0);
}

void job_files_sweep(int own_fd)
{
    DIR *folder = fdopendir(open_folder());
    struct listed_file *files = folder ? malloc(FILES_SWEPT_MAX * sizeof *files) : NULL;
    size_t count = 0;
    for (struct dirent *entry; files && count < FILES_SWEPT_MAX && (entry = readdir(folder));)
        if (ends_with(entry->d_name, SUFFIX))
            snprintf(files[count++].name, sizeof files->name, "%s", entry->d_name);
    if (count > FILES_BEFORE_SWEEP)
        remove_idle(dirfd(folder), own_fd, files, count);
    free(files);
    if (folder)
        closedir(folder);
}
