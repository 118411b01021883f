#include "peakmem/cli/inputs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "peakmem/base/complain.h"
#include "peakmem/base/words.h"

static void skip(struct inputs *inputs, const char *place, const char *what, const char *extent)
{
    const char *folder = inputs->folder;
    complain("%s%s%s%s: %s; skipped%s", folder, *folder && !ends_with(folder, "/") ? "/" : "",
             inputs->file, place, what, extent);
    inputs->skipped++;
    inputs->found++;
}

static void take_record(void *state, const struct record *record)
{
    struct inputs *inputs = state;
    survey_add(inputs->survey, record);
    inputs->found++;
}

static void take_damage(void *state, int64_t line, int64_t last_line, const char *what)
{
    struct phrase extent =
        last_line > line ? phrase_of(" through line %" PRId64, last_line) : (struct phrase){""};
    skip(state, phrase_of(":%" PRId64, line).text, what, extent.text);
}

void inputs_open(struct inputs *inputs, struct survey *survey, const char *output_path)
{
    *inputs = (struct inputs){.survey = survey, .reader = {take_record, take_damage, inputs}};
    inputs->guards_output =
        output_path && stat(output_path, &inputs->output) == 0 && S_ISREG(inputs->output.st_mode);
}

void inputs_close(struct inputs *inputs)
{
    reader_free(&inputs->reader);
}

static void read_stream(struct inputs *inputs, int fd)
{
    struct stat file;
    if (inputs->guards_output && fstat(fd, &file) == 0 && file.st_dev == inputs->output.st_dev &&
        file.st_ino == inputs->output.st_ino)
        inputs->output_is_input = true;
    inputs->found = 0;
    int status = reader_read(&inputs->reader, fd);
    if (status != 0)
        skip(inputs, "", strerror(-status), "");
    else if (inputs->found == 0)
        skip(inputs, ":1", "it holds no record", "");
}

/* A draft, which a kill may have left half written, is hidden and has another ending. */
bool inputs_is_record_name(const char *name)
{
    const char *ending = strrchr(name, '.');
    return name[0] != '.' && ending &&
           (strcasecmp(ending, ".json") == 0 || strcasecmp(ending, ".jsonl") == 0);
}

static void read_folder(struct inputs *inputs, DIR *folder)
{
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (!inputs_is_record_name(entry->d_name))
            continue;
        inputs->file = entry->d_name;
        int fd = openat(dirfd(folder), entry->d_name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (fd < 0) {
            skip(inputs, "", strerror(errno), "");
            continue;
        }
        read_stream(inputs, fd);
        close(fd);
    }
}

void inputs_read(struct inputs *inputs, const char *path)
{
    bool is_standard = strcmp(path, "-") == 0;
    inputs->folder = "";
    inputs->file = is_standard ? "standard input" : path;
    int fd = is_standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        skip(inputs, "", strerror(errno), "");
        return;
    }
    DIR *folder = fdopendir(fd);
    if (folder) {
        inputs->folder = path;
        read_folder(inputs, folder);
        closedir(folder);
    } else {
        read_stream(inputs, fd);
        close(fd);
    }
}
