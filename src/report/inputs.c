#include "peakmem/report/inputs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>

#include "peakmem/base/complain.h"
#include "peakmem/base/words.h"
#include "peakmem/report/owner.h"
#include "peakmem/report/sources/sacct_run.h"

/* One wrong column spoils every row, and a million messages would say no more than these. */
enum { NAMED_FAULTS_MAX = 20 };

enum { FOLDER_DEPTH_MAX = 64 };

static void skip(struct inputs *inputs, const char *place, const char *what, const char *extent)
{
    complain("%s%s: %s; skipped%s", text_string(&inputs->path), place, what, extent);
    inputs->skipped++;
    inputs->found++;
}

static void take_record(void *state, const struct record *record)
{
    struct inputs *inputs = state;
    static struct record owned;
    if (inputs->owner && compare_strings(inputs->owner, record->user) != 0) {
        record_copy(&owned, record);
        owned.user = inputs->owner;
        record = &owned;
    }
    collection_add(inputs->collection, record);
    inputs->found++;
}

static void take_damage(void *state, int64_t line, int64_t last_line, const char *what)
{
    struct phrase extent =
        last_line > line ? phrase_of(" through line %" PRId64, last_line) : (struct phrase){""};
    skip(state, phrase_of(":%" PRId64, line).text, what, extent.text);
}

static void take_history_fault(void *state, int64_t line, const char *what)
{
    struct inputs *inputs = state;
    if (++inputs->history_faults <= NAMED_FAULTS_MAX)
        complain("%s:%" PRId64 ": %s", text_string(&inputs->path), line, what);
    inputs->skipped++;
    inputs->found++;
}

static void offer_to_history(void *state, struct stream *stream)
{
    struct inputs *inputs = state;
    inputs->is_history |= history_read(&inputs->history, stream);
}

void inputs_open(struct inputs *inputs, struct collection *collection, const char *output_path)
{
    *inputs = (struct inputs){
        .since = UNKNOWN,
        .collection = collection,
        .reader = {take_record, take_damage, inputs},
        .history.import = {take_record, take_history_fault, inputs, collection->now},
    };
    inputs->guards_output =
        output_path && stat(output_path, &inputs->output) == 0 && S_ISREG(inputs->output.st_mode);
}

void inputs_close(struct inputs *inputs)
{
    reader_free(&inputs->reader);
    history_free(&inputs->history);
    text_free(&inputs->path);
}

/* Closes the descriptor. */
static void read_stream(struct inputs *inputs, int fd, bool may_be_history)
{
    struct stat file;
    if (inputs->guards_output && fstat(fd, &file) == 0 && file.st_dev == inputs->output.st_dev &&
        file.st_ino == inputs->output.st_ino)
        inputs->output_is_input = true;
    inputs->owner = inputs->owner_decides && fstat(fd, &file) == 0 ? owner_name(&file) : NULL;
    inputs->found = inputs->history_faults = 0;
    inputs->is_history = false;
    inputs->reader.on_line = may_be_history ? offer_to_history : NULL;
    int status = reader_read(&inputs->reader, fd);
    close(fd);
    if (status != 0)
        skip(inputs, "", strerror(-status), "");
    if (inputs->history_faults > NAMED_FAULTS_MAX)
        complain("%s: %" PRId64 " more could not be read", text_string(&inputs->path),
                 inputs->history_faults - NAMED_FAULTS_MAX);
}

static void read_file(struct inputs *inputs, int fd, bool may_be_history)
{
    read_stream(inputs, fd, may_be_history);
    if (inputs->found == 0)
        skip(inputs, ":1", inputs->is_history ? "it lists no new run" : "it holds no record", "");
}

/* A draft, which a kill may have left half written, is hidden and has another ending. */
bool inputs_is_record_name(const char *name)
{
    const char *ending = strrchr(name, '.');
    return name[0] != '.' && ending &&
           (strcasecmp(ending, ".json") == 0 || strcasecmp(ending, ".jsonl") == 0);
}

/* For "2026-12" and "2026-12-26", in local time or UTC. */
static bool has_ended_by(const char *name, double moment)
{
    bool is_day = strlen(name) == strlen("2026-12-26");
    struct tm next = {.tm_mday = 1, .tm_isdst = -1};
    const char *end = strptime(name, is_day ? "%Y-%m-%d" : "%Y-%m", &next);
    if (!end || *end || !(is_day || strlen(name) == strlen("2026-12")) || next.tm_year < 70)
        return false;
    ++*(is_day ? &next.tm_mday : &next.tm_mon);
    struct tm utc = next;
    return (double)mktime(&next) <= moment && (double)timegm(&utc) <= moment;
}

/* Links to folders are not followed, since they may form a loop. */
static bool is_subfolder(DIR *folder, const struct dirent *entry)
{
    struct stat file;
    if (entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_DIR;
    return fstatat(dirfd(folder), entry->d_name, &file, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISDIR(file.st_mode);
}

/* NOLINTNEXTLINE(misc-no-recursion): FOLDER_DEPTH_MAX bounds it */
static void read_folder(struct inputs *inputs, DIR *folder, int depth)
{
    if (!ends_with(text_string(&inputs->path), "/"))
        text_add_char(&inputs->path, '/');
    size_t length = inputs->path.length;
    bool was_decided_above = inputs->owner_decides;
    inputs->owner_decides = was_decided_above || owner_decides_in(dirfd(folder));
    int64_t private_folders = 0;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *name = entry->d_name;
        bool descends = inputs->recursive && name[0] != '.' && is_subfolder(folder, entry);
        if (descends ? has_ended_by(name, inputs->since) : !inputs_is_record_name(name))
            continue;
        text_truncate(&inputs->path, length);
        text_add(&inputs->path, name);
        if (descends && depth == FOLDER_DEPTH_MAX) {
            skip(inputs, "", phrase_of("deeper than the limit of %d folders", depth).text, "");
            continue;
        }
        int links = descends || inputs->owner_decides ? O_NOFOLLOW : 0;
        int fd = openat(dirfd(folder), name, O_RDONLY | O_CLOEXEC | O_NONBLOCK | links);
        DIR *subfolder = fd >= 0 && descends ? fdopendir(fd) : NULL;
        if (subfolder)
            read_folder(inputs, subfolder, depth + 1);
        else if (fd >= 0)
            read_file(inputs, fd, false);
        else if (descends && inputs->owner_decides && errno == EACCES)
            private_folders++;
        else
            skip(inputs, "",
                 errno == ELOOP && links ? "a link, in a folder that all can write to"
                                         : strerror(errno),
                 "");
    }
    text_truncate(&inputs->path, length);
    if (private_folders > 0)
        skip(
            inputs, "", "only root can read other users' records",
            phrase_of(" %" PRId64 " folder%s", private_folders, plural(private_folders, "s")).text);
    inputs->owner_decides = was_decided_above;
    closedir(folder);
}

void inputs_read(struct inputs *inputs, const char *path)
{
    bool is_standard = strcmp(path, "-") == 0;
    text_truncate(&inputs->path, 0);
    text_add(&inputs->path, is_standard ? "standard input" : path);
    inputs->owner_decides = !is_standard && owner_decides_at(path);
    int fd = is_standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    DIR *folder = fd >= 0 ? fdopendir(fd) : NULL;
    if (folder) {
        read_folder(inputs, folder, 0);
    } else if (fd >= 0) {
        /* A benchmark is named for its folders, wherever one happens to stand among them. */
        char *whole_path = is_standard ? NULL : realpath(path, NULL);
        inputs->history.import.path = whole_path;
        read_file(inputs, fd, true);
        inputs->history.import.path = NULL;
        free(whole_path);
    } else {
        bool may_be_job = errno == ENOENT && sacct_is_job_list(path);
        skip(inputs, "", strerror(errno), may_be_job ? " (for a Slurm job, write --job=ID)" : "");
    }
}

void inputs_read_job(struct inputs *inputs, const char *ids)
{
    text_truncate(&inputs->path, 0);
    text_printf(&inputs->path, "--job=%s", ids);
    inputs->owner_decides = false;
    if (!sacct_is_job_list(ids)) {
        skip(inputs, "", "not a Slurm job's id, such as 1234 or 1234_5", "");
        return;
    }
    pid_t pid = 0;
    int fd = sacct_start(ids, &pid);
    if (fd < 0) {
        skip(inputs, "", phrase_of("cannot run Slurm's sacct: %s", strerror(-fd)).text, "");
        return;
    }
    read_stream(inputs, fd, true);
    if (!sacct_wait(pid))
        skip(inputs, "", "sacct failed", "");
    else if (inputs->found == 0)
        skip(inputs, "", "sacct knows of no such job that has started", "");
}
