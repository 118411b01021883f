#include "peakmem/watch/part_watch.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "peakmem/base/words.h"
#include "peakmem/kernel/process.h"
#include "peakmem/measure/part_report.h"
#include "peakmem/record/command.h"
#include "peakmem/record/tool.h"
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
    snprintf(name.tool, sizeof name.tool, "%.*s", PART_TOOL_SIZE - 1, tool_of_words(words).text);
    name.is_own_work = **words == '.' || strcmp(name.tool, base_name(*words)) != 0;
    const char *const tool_alone[] = {name.tool, NULL};
    words = is_private ? tool_alone : words;
    for (size_t used = 0; *words && used + 1 < sizeof name.words; words++, name.word_count++)
        used += (size_t)snprintf(name.words + used, sizeof name.words - used, "%s", *words) + 1;
    return name;
}

static void start_run(struct part_watch *watch, struct tracked *tracked,
                      const struct run_name *name, double at_s)
{
    tracked->process.part_run = part_meter_start_run(&watch->meter, name, at_s);
    tracked->is_part_head = true;
    if (!tracked->process.part_run)
        return;
    size_t part = part_meter_part_of(&watch->meter, tracked->process.part_run);
    int fd = watch->head_count < PART_HEADS_MAX ? process_open(tracked->pid) : -1;
    if (fd >= 0)
        watch->heads[watch->head_count++] =
            (struct part_head){tracked->process.id, tracked->pid, fd, fd, part, at_s};
}

/* A process starts a run when it execs, below no other run, a program that does work itself. */
static void name_process(struct part_watch *watch, const struct run *run, struct scan *scan,
                         struct tracked *tracked)
{
    struct process *process = &tracked->process;
    const struct counters *counters = &process->counters;
    if (!process->part_run) {
        const struct tracked *parent = table_find(&scan->table, tracked->stat.parent);
        bool is_new = !tracked->is_named && parent;
        process->part_run = is_new ? parent->process.part_run : 0;
    }
    const char *words[COMMAND_WORDS_MAX + 1];
    if ((process->part_run && !tracked->is_part_head) || counters->is_fork ||
        !counters->has_memory || (tracked->is_named && tracked->named_image == counters->image) ||
        !read_words(scan->procfs, tracked->pid, words))
        return;
    tracked->is_named = true;
    tracked->named_image = counters->image;
    if (process->part_run)
        part_meter_discount(&watch->meter, process->part_run);
    for (size_t i = 0; i < watch->head_count; i++)
        if (watch->heads[i].id == process->id)
            watch->heads[i].id = 0;
    process->part_run = 0;

    bool runs_others = tool_only_runs_others(words);
    if (watch->root == ROOT_UNSEEN && tracked->pid == scan->lineage.root)
        watch->root = runs_others ? ROOT_IS_SCRIPT : ROOT_IS_COMMAND;
    if (runs_others || watch->root == ROOT_IS_COMMAND)
        return;
    struct run_name name = name_of(words, run->plan->save_record != NULL);
    start_run(watch, tracked, &name, scan->at_s);
    struct outside outside = {.job_spans_nodes = scan->outside.job_spans_nodes};
    outside_note_process(&outside, tracked->stat.name);
    if (process->part_run && (outside.launcher || outside.sender))
        watch->meter.parts.list[part_meter_part_of(&watch->meter, process->part_run)].is_outside =
            true;
}

static bool is_over(const struct part_head *head, const struct scan *scan)
{
    const struct tracked *tracked = table_find(&scan->table, head->pid);
    return !tracked || tracked->process.id != head->id;
}

/* The kernel tells the status only once the parent has reaped the process. */
static void note_status(struct parts *parts, const struct part_head *head, int fd, double at_s)
{
    int status = head->id ? process_exit_status(fd) : UNKNOWN;
    if (known(status))
        part_note_exit(parts, head->part, status, at_s - head->start_s);
}

/* A descriptor is closed only after the last post that lists it has been replaced. */
static void post(struct part_watch *watch, struct run *run, const struct scan *scan)
{
    static struct parts_seen seen;
    seen.head_count = 0;
    seen.parts = watch->meter.parts;
    for (size_t i = 0; i < watch->head_count; i++)
        if (!is_over(&watch->heads[i], scan))
            seen.heads[seen.head_count++] = watch->heads[i];
    POST(run->shared->observer.parts, &seen);
    for (size_t i = 0; i < watch->head_count; i++)
        if (is_over(&watch->heads[i], scan))
            close(watch->heads[i].fd);
    memcpy(watch->heads, seen.heads, sizeof seen.heads);
    watch->head_count = seen.head_count;
}

static void save_new_parts(struct part_watch *watch, struct run *run, double at_s)
{
    const struct parts *parts = &watch->meter.parts;
    uint64_t saved = watch->saved_parts;
    for (size_t i = 0; i < parts->count; i++)
        if (parts->list[i].now_bytes > 0 && at_s - parts->list[i].start_s >= WORTH_SAVING_S)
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
    if (watch->root == ROOT_IS_COMMAND)
        return;
    if (!tick->is_unchanged) {
        for (size_t i = 0; i < watch->head_count; i++)
            if (is_over(&watch->heads[i], scan))
                note_status(&watch->meter.parts, &watch->heads[i], watch->heads[i].fd, tick->at_s);
        EACH_TRACKED (tracked, &scan->table)
            if (watch->root != ROOT_IS_COMMAND)
                name_process(watch, run, scan, tracked);
        if (watch->meter.parts.count == 0)
            return;
        part_meter_tick(&watch->meter, members, estimate, tick->has_walk);
        post(watch, run, scan);
    }
    save_new_parts(watch, run, tick->at_s);
}

int *part_watch_waker(struct part_watch *watch, double at_s)
{
    struct part_head *newest = watch->head_count ? &watch->heads[watch->head_count - 1] : NULL;
    return newest && at_s - newest->start_s >= LASTING_S ? &newest->waking_fd : NULL;
}

void part_watch_fetch(const struct run *run, struct parts_seen *seen, bool is_over)
{
    seen->parts.count = 0;
    for (int try = 0; try < FETCH_TRIES && run->is_observed; try++) {
        unsigned posts = run->shared->observer.parts.posts;
        if (!FETCH(run->shared->observer.parts, seen) || !is_over)
            return;
        for (const struct part_head *head = seen->heads; head < seen->heads + seen->head_count;
             head++) {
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
