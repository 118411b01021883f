#include "peakmem/record/command.h"
#include "peakmem/watch/descriptors.h"
#include "peakmem/watch/helper.h"
#include "peakmem/watch/signals.h"
#include <dirent.h>
#include <fnmatch.h>

/* How long the end of the run waits for the last check of the files, as on a busy node. */
static const double LAST_LOOK_PATIENCE_S = 0.25;

/* A run that ends by SIGKILL has no last look. The looks before it thin out, so that a long job
 * makes only a few. */
static const double FIRST_WAIT_S = 1;
static const double WAIT_GROWTH = 4;

/* A folder that a command merely names may be /tmp, so its walk is short. */
enum { NAMED_FOLDER_ENTRIES_MAX = 10000 };

struct named_file {
    char *name;
    struct stat identity;
    struct path_size size; /* at the start */
    bool is_left_out;
};

struct watcher {
    struct run *run;
    struct named_file *files;
    size_t count;
    size_t capacity;
};

static void take_file(struct watcher *watcher, const char *name)
{
    struct named_file file = {0};
    /* One rank is enough to walk a folder. */
    if (stat(name, &file.identity) != 0 ||
        (S_ISDIR(file.identity.st_mode) && watcher->run->context.rank > 0))
        return;
    file.size = path_size(name, NAMED_FOLDER_ENTRIES_MAX);
    /* What changed since the start is output, unless a wrong clock dated it in the future. */
    if (file.size.bytes < 0 || (file.size.changed_s >= watcher->run->context.start &&
                                file.size.changed_s <= clock_seconds(CLOCK_REALTIME)))
        return;
    watcher->files = array_grow(watcher->files, watcher->count, &watcher->capacity, sizeof file);
    if (!watcher->files || !(file.name = strdup(name)))
        _exit(0);
    watcher->files[watcher->count++] = file;
}

/* Only in a path's last part. glob would bring in the user database, which a static program cannot
 * use. */
static void take_matches(struct watcher *watcher, const char *pattern)
{
    const char *last_part = base_name(pattern);
    size_t folder_length = (size_t)(last_part - pattern);
    SCOPED(text) path = {0};
    text_add_bytes(&path, pattern, folder_length);
    DIR *folder = opendir(folder_length ? text_string(&path) : ".");
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        text_truncate(&path, folder_length);
        text_add(&path, entry->d_name);
        if (fnmatch(last_part, entry->d_name, FNM_PERIOD) == 0)
            take_file(watcher, text_string(&path));
    }
    if (folder)
        closedir(folder);
}

/* The word itself, what follows its "=", and the items of a list such as "a.fq,b.fq". */
static void take_word(struct watcher *watcher, const char *word, bool is_pattern)
{
    const char *equals = strchr(word, '=');
    (is_pattern ? take_matches : take_file)(watcher, word);
    if (equals)
        take_file(watcher, equals + 1);
    char *list = strchr(word, ',') ? strdup(equals ? equals + 1 : word) : NULL;
    for (char *rest = list; rest;)
        take_file(watcher, strsep(&rest, ","));
    free(list);
}

/* Programs' names and the targets of > are not input. */
static void take_shell_line(struct watcher *watcher, const char *line)
{
    struct shell_word word = {0};
    for (bool awaits_program = true; command_take_word(&line, true, &word);) {
        const char *text = text_string(&word.text);
        awaits_program |= word.follows_separator;
        bool is_program = awaits_program && !word.redirection && !strchr(text, '=');
        if (word.redirection != '>' && !is_program)
            take_word(watcher, text, word.is_pattern);
        awaits_program &= !is_program;
    }
    text_free(&word.text);
}

static void take_arguments(struct watcher *watcher, char *const *command)
{
    bool is_in_shell = false;
    bool is_line = false;
    for (char *const *word = command + 1; *word; word++) {
        is_in_shell |= is_listed(base_name(word[-1]), "sh bash dash ksh zsh");
        if (is_in_shell && **word == '-') {
            is_line |= (*word)[1] != '-' && strchr(*word, 'c');
        } else if (is_line) {
            take_shell_line(watcher, *word);
            is_line = is_in_shell = false;
            continue;
        }
        take_word(watcher, *word, false);
    }
}

static int by_identity(const void *first, const void *second)
{
    const struct stat *a = &((const struct named_file *)first)->identity;
    const struct stat *b = &((const struct named_file *)second)->identity;
    return a->st_dev == b->st_dev ? ORDER_OF(a->st_ino, b->st_ino) : ORDER_OF(a->st_dev, b->st_dev);
}

static void find_files(struct watcher *watcher)
{
    take_arguments(watcher, watcher->run->plan->command);
    /* Its own name tells whether it is compressed. */
    char standard_input[PATH_MAX];
    if (realpath("/proc/self/fd/0", standard_input))
        take_file(watcher, standard_input);
    if (watcher->count > 1)
        qsort(watcher->files, watcher->count, sizeof *watcher->files, by_identity);
    for (size_t i = 1; i < watcher->count; i++)
        watcher->files[i].is_left_out =
            by_identity(watcher->files + i, watcher->files + i - 1) == 0;
}

/* A file or folder that the run wrote to is output. One that is gone was still read: gzip removes
 * its input. */
static void leave_out_written(struct watcher *watcher, bool walks_folders)
{
    EACH (file, watcher->files, watcher->count) {
        if (file->is_left_out || (S_ISDIR(file->identity.st_mode) && !walks_folders))
            continue;
        struct path_size now = path_size(file->name, NAMED_FOLDER_ENTRIES_MAX);
        file->is_left_out = now.bytes != -ENOENT && (now.bytes != file->size.bytes ||
                                                     now.changed_s != file->size.changed_s);
    }
}

static void post_found(const struct watcher *watcher)
{
    struct input_sum sum = {0};
    for (size_t i = 0; i < watcher->count; i++)
        if (!watcher->files[i].is_left_out)
            input_sum_add(&sum, watcher->files[i].name, watcher->files[i].size);
    POST(watcher->run->shared->input.sums, &sum);
}

static void watch_found(struct run *run)
{
    static struct watcher watcher;
    watcher.run = run;
    find_files(&watcher);
    post_found(&watcher);
    double wait_s = FIRST_WAIT_S;
    for (bool is_last = watcher.count == 0; !is_last;) {
        signals_wait_for(SIGURG, wait_s);
        wait_s *= WAIT_GROWTH;
        is_last = run->shared->front.wants_last_look;
        leave_out_written(&watcher, is_last);
        post_found(&watcher);
    }
}

static void post_given(struct run *run)
{
    struct word_list paths = run->plan->input_paths;
    struct input_sum sum = {.is_given = true};
    for (size_t i = 0; i < paths.count && sum.total_bytes >= 0; i++) {
        struct input_sum unfinished;
        input_sum_add(&unfinished, paths.words[i], (struct path_size){-ETIME});
        POST(run->shared->input.sums, &unfinished);
        input_sum_add(&sum, paths.words[i], path_size(paths.words[i], FOLDER_ENTRIES_MAX));
    }
    POST(run->shared->input.sums, &sum);
}

void input_watcher_main(struct run *run)
{
    close(STDOUT_FILENO);
    descriptors_release_pipes();
    if (run->plan->input_paths.count > 0)
        post_given(run);
    else
        watch_found(run);
}

static bool is_wanted(const struct run *run)
{
    const struct plan *plan = run->plan;
    if (plan->input_paths.count > 0)
        return run->context.rank <= 0;
    bool is_shown = plan->output == OUTPUT_JSON ||
                    (plan->output == OUTPUT_FORMAT && strstr(plan->format, "%{input_"));
    return (is_shown || run->keeps_record) && !plan->has_size && !plan->watched_pid;
}

void input_watcher_start(struct run *run)
{
    if (is_wanted(run))
        helper_start(run, HELPER_INPUT);
}

void input_watcher_finish(struct run *run)
{
    if (!run->shared->helpers[HELPER_INPUT])
        return;
    run->shared->front.wants_last_look = true;
    shared_state_wake(run->shared, HELPER_INPUT);
    helper_end(run, HELPER_INPUT, LAST_LOOK_PATIENCE_S);
}

void input_watcher_fetch(struct run *run, struct input_sum *sum)
{
    if (!is_wanted(run) || !FETCH(run->shared->input.sums, sum))
        sum->count = 0;
}
