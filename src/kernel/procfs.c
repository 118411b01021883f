#include "peakmem/kernel/procfs.h"
#include <dirent.h>

/* PROC_PID_INIT_INO in the kernel's include/linux/proc_ns.h. */
static const ino_t FIRST_PID_NAMESPACE = 0xEFFFFFFCU;

bool procfs_open(struct procfs *procfs, const char *root)
{
    *procfs = (struct procfs){.dir = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC),
                              .page_bytes = sysconf(_SC_PAGESIZE),
                              .tick_s = 1 / (double)sysconf(_SC_CLK_TCK)};
    return procfs->dir >= 0;
}

bool procfs_open_own(struct procfs *procfs)
{
    char self[16] = "";
    if (procfs_open(procfs, "/proc") &&
        readlinkat(procfs->dir, "self", self, sizeof self - 1) > 0 && parse_count(self) == getpid())
        return true;
    procfs_close(procfs);
    return false;
}

struct procfs *procfs_own(void)
{
    static struct procfs own = {.dir = -1};
    if (own.dir < 0)
        procfs_open_own(&own);
    return &own;
}

void procfs_close(struct procfs *procfs)
{
    if (procfs->dir >= 0)
        close(procfs->dir);
    procfs->dir = -1;
    text_free(&procfs->buffer);
}

static struct phrase path_of(pid_t pid, pid_t thread, const char *name)
{
    return thread == pid ? phrase_of("%d/%s", pid, name)
                         : phrase_of("%d/task/%d/%s", pid, thread, name);
}

static bool read_snapshot(struct procfs *procfs, pid_t pid, pid_t thread, const char *name)
{
    return file_read_snapshot(procfs->dir, path_of(pid, thread, name).text, &procfs->buffer) == 0;
}

bool procfs_read(struct procfs *procfs, pid_t pid, const char *name)
{
    return file_read(procfs->dir, path_of(pid, pid, name).text, &procfs->buffer) == 0;
}

bool procfs_stat(struct procfs *procfs, pid_t pid, pid_t thread, struct proc_stat *stat)
{
    return read_snapshot(procfs, pid, thread, "stat") && parse_stat(procfs->buffer.data, stat);
}

bool procfs_status(struct procfs *procfs, pid_t pid, pid_t thread, struct proc_status *status)
{
    if (!read_snapshot(procfs, pid, thread, "status") || !parse_status(procfs->buffer.data, status))
        return false;
    return known(status->anon_bytes) ||
           (read_snapshot(procfs, pid, thread, "statm") &&
            parse_statm(procfs->buffer.data, procfs->page_bytes, status));
}

bool procfs_shares(struct procfs *procfs, pid_t pid, pid_t thread, struct proc_shares *shares)
{
    if (!procfs->lacks_split_rollup && read_snapshot(procfs, pid, thread, "smaps_rollup")) {
        if (!parse_smaps(procfs->buffer.data, shares))
            return false;
        if (known(shares->shmem_pss_bytes))
            return true;
        procfs->lacks_split_rollup = true;
    }
    /* Its own buffer, since smaps can run to megabytes. */
    SCOPED(text) smaps = {0};
    return file_read(procfs->dir, path_of(pid, thread, "smaps").text, &smaps) == 0 &&
           parse_smaps(smaps.data, shares);
}

bool procfs_maps(struct procfs *procfs, pid_t pid, pid_t thread, struct text *maps)
{
    return file_read(procfs->dir, path_of(pid, thread, "maps").text, maps) == 0;
}

bool procfs_children(struct procfs *procfs, pid_t pid, pid_t thread, struct pid_list *list)
{
    if (!procfs_read(procfs, pid, phrase_of("task/%d/children", thread).text))
        return false;
    pid_list_parse(list, procfs->buffer.data);
    return true;
}

bool procfs_numbers_in(struct procfs *procfs, const char *folder, struct pid_list *list)
{
    int fd = openat(procfs->dir, folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *entries = fd < 0 ? NULL : fdopendir(fd);
    if (!entries) {
        if (fd >= 0)
            close(fd);
        return false;
    }
    for (const struct dirent *entry; (entry = readdir(entries));) {
        int64_t number = parse_count(entry->d_name);
        if (known(number))
            pid_list_add(list, (pid_t)number);
    }
    closedir(entries);
    return true;
}

bool procfs_threads(struct procfs *procfs, pid_t pid, struct pid_list *list)
{
    return procfs_numbers_in(procfs, path_of(pid, pid, "task").text, list);
}

int64_t procfs_last_pid(struct procfs *procfs)
{
    if (file_read_snapshot(procfs->dir, "loadavg", &procfs->buffer) != 0)
        return UNKNOWN;
    return parse_count(strrchr(procfs->buffer.data, ' '));
}

bool procfs_in_pid_namespace(const struct procfs *procfs)
{
    struct stat namespace;
    return fstatat(procfs->dir, "self/ns/pid", &namespace, 0) == 0 &&
           namespace.st_ino != FIRST_PID_NAMESPACE;
}

void pid_list_add(struct pid_list *list, pid_t pid)
{
    pid_t *pids = array_grow(list->pids, list->count, &list->capacity, sizeof *pids);
    if (!pids)
        return;
    list->pids = pids;
    pids[list->count++] = pid;
}

void pid_list_parse(struct pid_list *list, const char *text)
{
    for (int64_t pid; known(pid = take_integer(&text, INT32_MAX)); text += strspn(text, BLANKS))
        pid_list_add(list, (pid_t)pid);
}

size_t pid_list_place(const struct pid_list *list, pid_t pid)
{
    size_t place = 0;
    while (place < list->count && list->pids[place] != pid)
        place++;
    return place;
}

bool pid_list_has(const struct pid_list *list, pid_t pid)
{
    return pid_list_place(list, pid) < list->count;
}

void pid_list_free(struct pid_list *list)
{
    free(list->pids);
    *list = (struct pid_list){0};
}
