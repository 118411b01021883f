#include "peakmem/base/path_size.h"
#include <ftw.h>

enum { OPEN_FOLDERS = 16 };

/* nftw hands its visitor no state. */
static struct path_size total;
static int64_t entries_left;

bool path_is_compressed(const char *path)
{
    const char *dot = strrchr(base_name(path), '.');
    return dot &&
           is_listed_in_any_case(dot + 1, strlen(dot + 1),
                                 "gz bgz tgz bz2 xz zst lz4 zip 7z bam cram bcf sra npz parquet");
}

static void add_file(const char *path, const struct stat *file)
{
    int64_t bytes = S_ISREG(file->st_mode) ? min_i64(file->st_size, QUANTITY_MAX - total.bytes) : 0;
    total.bytes += bytes;
    total.compressed_bytes += path_is_compressed(path) ? bytes : 0;
    total.changed_s = max_f64(total.changed_s,
                              (double)file->st_mtim.tv_sec + (double)file->st_mtim.tv_nsec / 1e9);
}

static int add_entry(const char *path, const struct stat *entry, int kind, struct FTW *place)
{
    struct stat target;
    if (place->level > 0 && entries_left-- == 0)
        return E2BIG;
    /* A part that cannot be read would make the sum too low. */
    if (kind == FTW_DNR || kind == FTW_NS)
        return EACCES;
    add_file(path, kind == FTW_SL && stat(path, &target) == 0 ? &target : entry);
    return 0;
}

const char *path_from_home(struct text *scratch, const char *path)
{
    const char *home = getenv("HOME");
    if (!home || !starts_with(path, "~/"))
        return path;
    text_printf(scratch, "%s%s", home, path + 1);
    return text_string(scratch);
}

/* Returns 0 or an errno. */
static int add_path(const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0)
        return errno;
    if (!S_ISDIR(file.st_mode)) {
        add_file(path, &file);
        return S_ISREG(file.st_mode) ? 0 : ESPIPE;
    }
    /* With the dot, a link to a folder is followed at the top. */
    SCOPED(text) inside = {0};
    text_printf(&inside, "%s/.", path);
    int status = nftw(text_string(&inside), add_entry, OPEN_FOLDERS, FTW_PHYS);
    return status < 0 ? errno : status;
}

struct path_size path_size(const char *path, int64_t most_entries)
{
    SCOPED(text) scratch = {0};
    total = (struct path_size){0};
    entries_left = most_entries;
    int cause = add_path(path_from_home(&scratch, path));
    return cause ? (struct path_size){-cause} : total;
}

const char *path_size_fault(int64_t status)
{
    if (status == -E2BIG)
        return "it holds more than 100000 files and folders";
    return status == -ESPIPE ? "it is neither a regular file nor a folder" : strerror((int)-status);
}
