#include "peakmem/report/inputs.h"
#include <dirent.h>

/* One wrong column spoils every row, and a million messages would say no more than these. */
enum { NAMED_FAULTS_MAX = 20 };

enum { FOLDER_DEPTH_MAX = 64 };

/* A folder may be open to all, and one user's file must not stall the report. */
enum { FOLDER_FILE_MIB_MAX = 64 };

/* Returns whether it is still to be named. */
static bool count_fault(struct inputs *inputs)
{
    inputs->found++;
    return !inputs->is_quiet && ++inputs->collection->skipped <= NAMED_FAULTS_MAX;
}

static void skip(struct inputs *inputs, const char *what, const char *extent)
{
    if (count_fault(inputs))
        complain("%s: %s; skipped%s", text_string(&inputs->path), what, extent);
}

void inputs_skip(struct inputs *inputs, const char *why)
{
    if (count_fault(inputs))
        complain("%s: %s", text_string(&inputs->path), why);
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
    if (inputs->complete)
        record = inputs->complete(inputs->complete_state, record);
    if (record)
        collection_add(inputs->collection, record);
    inputs->found++;
}

static void take_waiting_array(void *state, const char *array_job_id)
{
    collection_add_waiting_array(((struct inputs *)state)->collection, array_job_id);
}

static void take_fault(void *state, int64_t line, const char *what)
{
    struct inputs *inputs = state;
    if (count_fault(inputs))
        complain("%s:%" PRId64 ": %s", text_string(&inputs->path), line, what);
}

void inputs_open(struct inputs *inputs, struct collection *collection, const char *output_path)
{
    *inputs = (struct inputs){
        .since = collection->since,
        .collection = collection,
        .history.import = {take_record, take_fault, inputs, collection->now, NULL,
                           take_waiting_array},
    };
    if (output_path)
        stat(output_path, &inputs->output);
}

void inputs_close(struct inputs *inputs)
{
    int64_t unnamed = inputs->collection->skipped - NAMED_FAULTS_MAX;
    if (unnamed > 0)
        complain("%" PRId64 " more could not be read", unnamed);
    collection_close(inputs->collection);
    history_free(&inputs->history);
    text_free(&inputs->path);
}

void inputs_read_stream(struct inputs *inputs, int fd, bool may_be_history)
{
    struct stat file;
    bool is_known = fstat(fd, &file) == 0;
    inputs->output_is_input |= is_known && S_ISREG(inputs->output.st_mode) &&
                               file.st_dev == inputs->output.st_dev &&
                               file.st_ino == inputs->output.st_ino;
    inputs->owner = inputs->owner_decides && is_known ? owner_name(&file) : NULL;
    inputs->found = 0;
    int status = history_read(&inputs->history, fd, !may_be_history);
    close(fd);
    if (status != 0)
        skip(inputs, strerror(-status), "");
}

static void read_file(struct inputs *inputs, int fd, bool may_be_history)
{
    inputs_read_stream(inputs, fd, may_be_history);
    if (inputs->found > 0)
        return;
    const char *name = base_name(text_string(&inputs->path));
    const char *id = text_past(name, "slurm-");
    struct phrase ask = id && starts_with_digit(id)
                            ? phrase_of("%.*s", (int)strspn(id, "0123456789_"), id)
                            : phrase_of("ID");
    char what[256];
    snprintf(what, sizeof what,
             "it holds no record, nor any figure of memory. Put peakmem before the job's command, "
             "or ask the scheduler: peakmem-report --job=%s",
             ask.text);
    take_fault(inputs, 1,
               inputs->history.import.waiting_jobs ? "its jobs have not started; skipped"
               : inputs->history.has_history       ? "it lists no new run; skipped"
               : inputs->history.has_notes         ? what
                                                   : "it holds no record; skipped");
}

static void read_folders_file(struct inputs *inputs, int fd)
{
    struct stat file;
    bool is_regular = fstat(fd, &file) == 0 && S_ISREG(file.st_mode);
    if (is_regular && file.st_size <= FOLDER_FILE_MIB_MAX * MIB) {
        read_file(inputs, fd, false);
        return;
    }
    close(fd);
    skip(inputs,
         is_regular ? phrase_of("larger than the limit of %d MiB for a file in a folder",
                                FOLDER_FILE_MIB_MAX)
                          .text
                    : "not a regular file",
         is_regular ? " (name the file to read it)" : "");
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
            skip(inputs, phrase_of("deeper than the limit of %d folders", depth).text, "");
            continue;
        }
        int links = descends || inputs->owner_decides ? O_NOFOLLOW : 0;
        int fd = openat(dirfd(folder), name, O_RDONLY | O_CLOEXEC | O_NONBLOCK | links);
        DIR *subfolder = fd >= 0 && descends ? fdopendir(fd) : NULL;
        if (subfolder)
            read_folder(inputs, subfolder, depth + 1);
        else if (fd >= 0)
            read_folders_file(inputs, fd);
        else if (descends && inputs->owner_decides && errno == EACCES)
            private_folders++;
        else
            skip(inputs,
                 errno == ELOOP && links ? "a link, in a folder that all can write to"
                                         : strerror(errno),
                 "");
    }
    text_truncate(&inputs->path, length);
    if (private_folders > 0)
        skip(inputs, "only root can read other users' records",
             phrase_of(" %s", counted(private_folders, "folder").text).text);
    inputs->owner_decides = was_decided_above;
    closedir(folder);
}

void inputs_read(struct inputs *inputs, const char *path)
{
    bool is_standard = strcmp(path, "-") == 0;
    inputs_name(inputs, "", is_standard ? "standard input" : path);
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
        bool may_be_job =
            errno == ENOENT && starts_with_digit(path) && !path[strspn(path, "0123456789_+,")];
        skip(inputs, strerror(errno), may_be_job ? " (for a job, write --job=ID)" : "");
    }
}

void inputs_name(struct inputs *inputs, const char *option, const char *value)
{
    text_truncate(&inputs->path, 0);
    text_printf(&inputs->path, "%s%s", option, value);
    inputs->owner_decides = false;
    inputs->found = 0;
}
