#include "peakmem/watch/staged.h"

#include <ftw.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

/* linux/magic.h is not among musl's headers. */
enum { TMPFS = 0x01021994 };

enum { ENTRIES_MAX = 20000, OPEN_FOLDERS_MAX = 8, BLOCK_BYTES = 512 };

/* Files are stamped by a clock that lags, and a process's start is known only to a tick. */
static const double CLOCKS_DIFFER_S = 0.02;

/* nftw passes no state. */
static struct {
    double from;
    double to;
    uid_t user;
    int64_t entries;
    int64_t bytes;
} search;

static int add_entry(const char *path, const struct stat *file, int type, struct FTW *place)
{
    (void)path, (void)place;
    if (type == FTW_F && file->st_uid == search.user) {
        double changed = (double)file->st_ctim.tv_sec + (double)file->st_ctim.tv_nsec / 1e9;
        if (changed >= search.from && changed <= search.to)
            search.bytes +=
                (int64_t)file->st_blocks * BLOCK_BYTES / max_i64((int64_t)file->st_nlink, 1);
    }
    return ++search.entries >= ENTRIES_MAX;
}

int64_t staged_bytes_between(double from, double to)
{
    static const char *const FOLDERS[] = {"/dev/shm", "/tmp"};
    search.from = from - CLOCKS_DIFFER_S;
    search.to = to;
    search.user = geteuid();
    search.bytes = 0;
    for (size_t i = 0; i < COUNT_OF(FOLDERS); i++) {
        struct statfs system;
        search.entries = 0;
        if (statfs(FOLDERS[i], &system) == 0 && system.f_type == TMPFS)
            nftw(FOLDERS[i], add_entry, OPEN_FOLDERS_MAX, FTW_PHYS | FTW_MOUNT);
    }
    return search.bytes;
}
