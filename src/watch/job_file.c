#include "peakmem/watch/job_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "peakmem/base/array.h"
#include "peakmem/base/words.h"

/* Changes with struct job_file, so that two releases in one job do not misread each other. */
#define SUFFIX ".job1"

/* A job that is between two steps may show no sign of life, so the newest are always spared. */
enum { FILES_SPARED = 16, FILES_BEFORE_SWEEP = 24, FILES_SWEPT_MAX = 1024 };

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

/* Its pages are reserved first: on a full file system, touching a hole would kill us. */
static struct job_file *map_file(int folder, const char *name, int create)
{
    int fd = openat(folder, name, O_RDWR | O_NOFOLLOW | O_CLOEXEC | create, S_IRUSR | S_IWUSR);
    if (fd < 0)
        return NULL;
    off_t size = sizeof(struct job_file);
    void *file = MAP_FAILED;
    if (lseek(fd, 0, SEEK_END) >= size || fallocate(fd, 0, 0, size) == 0)
        file = mmap(NULL, sizeof(struct job_file), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    return file == MAP_FAILED ? NULL : file;
}

struct job_file *job_file_open(const char *name)
{
    char path[NAME_MAX + 1];
    int folder = open_folder();
    if (folder < 0)
        return NULL;
    snprintf(path, sizeof path, "%s" SUFFIX, name);
    struct job_file *file = map_file(folder, path, O_CREAT);
    close(folder);
    return file;
}

bool job_slot_is_live(const struct job_slot *slot)
{
    pid_t front = slot->front;
    return front > 0 && kill(front, 0) == 0;
}

struct listed_file {
    int64_t used_ms;
    char name[NAME_MAX + 1];
};

/* When a command last ended, as nearly as the file tells. UNKNOWN for a job that is alive. */
static int64_t idle_since_ms(int folder, const char *name)
{
    struct job_file *file = map_file(folder, name, 0);
    if (!file)
        return 0;
    char sign[sizeof file->sign_of_life];
    snprintf(sign, sizeof sign, "%.*s", (int)sizeof sign - 1, file->sign_of_life);
    bool is_alive = access(sign, F_OK) == 0;
    for (int64_t i = 0; i < min_i64(file->slots_used, JOB_SLOTS) && !is_alive; i++)
        is_alive = job_slot_is_live(&file->slots[i]);
    int64_t used_ms = or_zero(file->first_start_ms) + or_zero(file->measured_ms);
    munmap(file, sizeof *file);
    return is_alive ? UNKNOWN : used_ms;
}

static int newest_first(const void *a, const void *b)
{
    return ORDER_OF(((const struct listed_file *)b)->used_ms,
                    ((const struct listed_file *)a)->used_ms);
}

static void remove_idle(int folder, struct listed_file *files, size_t count)
{
    for (size_t i = 0; i < count; i++)
        files[i].used_ms = idle_since_ms(folder, files[i].name);
    qsort(files, count, sizeof *files, newest_first);
    /* A file with no time yet is one that another job is creating just now. */
    for (size_t i = FILES_SPARED; i < count && files[i].used_ms > 0; i++)
        unlinkat(folder, files[i].name, 0);
}

void job_files_sweep(void)
{
    DIR *folder = fdopendir(open_folder());
    struct listed_file *files = folder ? malloc(FILES_SWEPT_MAX * sizeof *files) : NULL;
    size_t count = 0;
    for (struct dirent *entry; files && count < FILES_SWEPT_MAX && (entry = readdir(folder));)
        if (ends_with(entry->d_name, SUFFIX))
            snprintf(files[count++].name, sizeof files->name, "%s", entry->d_name);
    if (count > FILES_BEFORE_SWEEP)
        remove_idle(dirfd(folder), files, count);
    free(files);
    if (folder)
        closedir(folder);
}
