#include "peakmem/watch/part_watch.h"
#include "peakmem/record/command.h"
#include "peakmem/watch/run.h"

/* Only the end of a command that has lasted this long wakes the observer, which bounds the cost. */
static const double LASTING_S = 0.1;

/* A part that has lasted this long is put in the kept record, in case the job is killed in it. */
static const double WORTH_SAVING_S = 0.25;

enum { FETCH_TRIES = 3 };

/* Returns false while it has no arguments yet, as during exec. */
static bool read_words(struct procfs *procfs, pid_t pid, const char **words)
{
    size_t count = 0;
    if (!procfs_read(procfs, pid, "cmdline"))
        return false;
    const struct text *line = &procfs->buffer;
    for (size_t at = 0; at < line->length && count < COMMAND_WORDS_MAX;
         at += strlen(line->data + at) + 1)
        words[count++] = line->data + at;
    /* A program that rewrites its arguments pads them. */
    while (count > 0 && !*words[count - 1])
        count--;
    words[count] = NULL;
    return count > 0;
}

/* A site's records hold no arguments. */
static struct run_name name_of(const char *const *words, bool is_private)
{
    struct run_name name = {0};
    snprintf(name.tool, sizeof name.tool, "%.*s", (int)sizeof name.tool - 1,
             tool_of_words(words).text);
    name.is_own_work = **words == '.' || strcmp(name.tool, base_name(*words)) != 0;
    const char *const tool_alone[] = {name.tool, NULL};
    words = is_private ? tool_alone : words;
    for (size_t used = 0; *words && used + 1 < sizeof name.words; words++, name.word_count++)
        used += (size_t)snprintf(name.words + used, sizeof name.words - used, "%s", *words) + 1;
    return name;
}

static void start_run(struct part_watch *watch, const struct scan *scan, struct tracked *tracked,
                      struct run_name name)
{
    struct parts_seen *seen = &watch->seen;
    struct outside outside = {.job_spans_nodes = scan->outside.job_spans_nodes};
    outside_note_process(&outside, tracked->stat.name);
    name.is_outside = outside.launcher || outside.sender;
    size_t run = tracked->process.part_run =
        parts_start_run(&seen->parts, &watch->runs, &name, scan->at_s);
    tracked->is_part_head = true;
    int fd = run && seen->head_count < PART_HEADS_MAX ? process_open(tracked->pid) : -1;
    if (fd >= 0)
        seen->heads[seen->head_count++] = (struct part_head){
            tracked->process.id, tracked->pid, fd, fd, watch->runs.list[run - 1].part, scan->at_s};
}

/* Its first process is now another program. A small run only led up to that, as Rscript does. */
static void leave_run(struct part_watch *watch, struct process *process)
{
    const struct live_run *run = &watch->runs.list[process->part_run - 1];
    watch->seen.parts.list[run->part].runs -= run->subset.marks.peak_bytes < STARTING_BYTES;
    for (size_t i = 0; i < watch->seen.head_count; i++)
        if (watch->seen.heads[i].id == process->id)
            watch->seen.heads[i].id = 0;
    process->part_run = 0;
}

/* A process starts a run when it execs, below no other run, a program that does work itself. */
static void name_process(struct part_watch *watch, const struct run *run, struct scan *scan,
                         struct tracked *tracked)
{
    struct process *process = &tracked->process;
    const struct counters *counters = &process->counters;
    if (!process->part_run && !tracked->is_named) {
        const struct tracked *parent = table_find(&scan->table, tracked->stat.parent);
        process->part_run = parent ? parent->process.part_run : 0;
    }
    const char *words[COMMAND_WORDS_MAX + 1];
    if ((process->part_run && !tracked->is_part_head) || counters->is_fork ||
        !counters->has_memory || (tracked->is_named && tracked->named_image == counters->image) ||
        !read_words(scan->procfs, tracked->pid, words))
        return;
    tracked->is_named = true;
    tracked->named_image = counters->image;
    if (process->part_run)
        leave_run(watch, process);
    bool runs_others = tool_only_runs_others(words);
    if (watch->root == ROOT_UNSEEN && tracked->pid == scan->lineage.root)
        watch->root = runs_others ? ROOT_IS_SCRIPT : ROOT_IS_COMMAND;
    if (!runs_others && watch->root != ROOT_IS_COMMAND)
        start_run(watch, scan, tracked, name_of(words, run->plan->save_record != NULL));
}

/* The kernel tells the status only once the parent has reaped the process. */
static void note_status(struct parts *parts, const struct part_head *head, int fd, double at_s)
{
    int status = head->id ? process_exit_status(fd) : UNKNOWN;
    if (known(status))
        part_note_exit(parts, head->part, status, at_s - head->start_s);
}

/* Drops the heads that are gone. Returns their number, and their descriptors in `ended_fds`. */
static size_t note_ends(struct parts_seen *seen, const struct scan *scan, int *ended_fds)
{
    size_t kept = 0;
    size_t count = 0;
    EACH (head, seen->heads, seen->head_count) {
        const struct tracked *tracked = table_find(&scan->table, head->pid);
        if (tracked && tracked->process.id == head->id) {
            seen->heads[kept++] = *head;
        } else {
            note_status(&seen->parts, head, head->fd, scan->at_s);
            ended_fds[count++] = head->fd;
        }
    }
    seen->head_count = kept;
    return count;
}

static void save_new_parts(struct part_watch *watch, struct run *run, double at_s)
{
    const struct parts *parts = &watch->seen.parts;
    uint64_t saved = watch->saved_parts;
    for (size_t i = 0; i < parts->count; i++)
        if (parts->list[i].live_runs > 0 && at_s - parts->list[i].start_s >= WORTH_SAVING_S)
            watch->saved_parts |= (uint64_t)1 << i;
    if (watch->saved_parts != saved && run->keeps_record) {
        run->shared->front.wants_save = true;
        shared_state_wake(run->shared, HELPER_WRITER);
    }
}

void part_watch_update(struct part_watch *watch, struct run *run, struct scan *scan,
                       const struct tick *tick, const struct members *members,
                       const struct estimate *estimate)
{
    struct parts_seen *seen = &watch->seen;
    save_new_parts(watch, run, tick->at_s);
    if (tick->is_unchanged)
        return;
    int ended_fds[PART_HEADS_MAX];
    size_t ended = note_ends(seen, scan, ended_fds);
    for (size_t i = 0; i < scan->table.count && watch->root != ROOT_IS_COMMAND; i++)
        name_process(watch, run, scan, &scan->table.list[i]);
    if (seen->parts.count == 0)
        return;
    parts_tick(&seen->parts, &watch->runs, members, estimate, tick->has_walk);
    POST(run->shared->observer.parts, seen);
    /* Only now, so that no post lists a descriptor whose number may be used again. */
    while (ended > 0)
        close(ended_fds[--ended]);
}

int *part_watch_waker(struct part_watch *watch, double at_s)
{
    size_t count = watch->seen.head_count;
    struct part_head *newest = count ? &watch->seen.heads[count - 1] : NULL;
    return newest && at_s - newest->start_s >= LASTING_S ? &newest->waking_fd : NULL;
}

void part_watch_fetch(const struct run *run, struct parts_seen *seen, bool is_over)
{
    seen->parts.count = 0;
    for (int try = 0; try < FETCH_TRIES && run->is_observed; try++) {
        unsigned posts = run->shared->observer.parts.posts;
        if (!FETCH(run->shared->observer.parts, seen) || !is_over)
            return;
        EACH (head, seen->heads, seen->head_count) {
            int observer = run->shared->helpers[HELPER_OBSERVER];
            int fd =
                open(phrase_of("/proc/%d/fd/%d", observer, head->fd).text, O_RDONLY | O_CLOEXEC);
            if (fd < 0)
                continue;
            if (run->shared->observer.parts.posts == posts)
                note_status(&seen->parts, head, fd, run_elapsed_s(run));
            close(fd);
        }
        if (run->shared->observer.parts.posts == posts)
            return;
    }
}
