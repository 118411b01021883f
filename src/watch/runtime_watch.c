#include "peakmem/watch/runtime_watch.h"

/* Each of these runtimes has several threads, and holds more than this before any work. */
static const int64_t SMALLEST_RUNTIME_BYTES = 24 * MIB;

/* Reading a process's maps costs as much as tens of ticks. */
static const double EXAMINE_EVERY_S = 0.05;

/* A program may load a runtime late, as Python does Java; and a runtime's heap changes. */
static const double OTHER_REGROWTH = 2;
static const double RUNTIME_REGROWTH = 1.1;
static const double RUNTIME_AGAIN_S = 2;

static char **read_strings(struct procfs *procfs, pid_t pid, const char *name, struct text *content)
{
    file_read(procfs->dir, phrase_of("%d/%s", pid, name).text, content);
    return split_strings(content->data, content->length, NULL);
}

static struct heap_options read_heap_options(struct procfs *procfs, pid_t pid, enum runtime runtime)
{
    SCOPED(text) cmdline = {0};
    SCOPED(text) environ_text = {0};
    char **arguments = read_strings(procfs, pid, "cmdline", &cmdline);
    char **variables = read_strings(procfs, pid, "environ", &environ_text);
    struct heap_options options = {UNKNOWN};
    if (arguments && variables)
        options = runtime_heap_options(runtime, arguments, variables);
    free((void *)arguments);
    free((void *)variables);
    return options;
}

static void examine(struct runtime_watch *watch, struct procfs *procfs, struct tracked *tracked)
{
    SCOPED(text) maps = {0};
    int64_t rss_bytes = counters_rss(&tracked->process.counters);
    bool is_read = procfs_maps(procfs, tracked->pid, tracked->thread, &maps);
    /* The maps of a process that is exiting are empty, and say nothing of its heap. */
    enum runtime runtime = is_read ? runtime_in_maps(text_string(&maps)) : RUNTIME_NONE;
    if (runtime == RUNTIME_NONE) {
        tracked->no_runtime_bytes = rss_bytes;
    } else {
        if (watch->id != tracked->process.id)
            *watch = (struct runtime_watch){
                tracked->process.id, runtime,
                .heap = read_heap_options(procfs, tracked->pid, runtime),
                .heap_bound_bytes = UNKNOWN, .largest_process_bytes = watch->largest_process_bytes};
        tracked->is_runtime = true;
        watch->examined_bytes = max_i64(watch->examined_bytes, rss_bytes);
        watch->heap_bound_bytes =
            max_i64(watch->heap_bound_bytes, runtime_heap_bound(runtime, text_string(&maps)));
    }
}

static bool is_due(const struct runtime_watch *watch, const struct tracked *tracked, double at_s)
{
    int64_t rss_bytes = counters_rss(&tracked->process.counters);
    if (!tracked->is_runtime)
        return rss_bytes >= scale(tracked->no_runtime_bytes, OTHER_REGROWTH);
    return (known(watch->heap_bound_bytes) || watch->id != tracked->process.id) &&
           (rss_bytes >= scale(watch->examined_bytes, RUNTIME_REGROWTH) ||
            at_s >= watch->examined_s + RUNTIME_AGAIN_S);
}

void runtime_watch_update(struct runtime_watch *watch, const struct scan *scan)
{
    EACH (tracked, scan->table.list, scan->table.count) {
        const struct counters *counters = &tracked->process.counters;
        int64_t high_bytes = max_i64(counters->rss_high_bytes, counters_rss(counters));
        watch->largest_process_bytes = max_i64(watch->largest_process_bytes, high_bytes);
        if (!counters->has_memory || tracked->stat.threads < 2 ||
            high_bytes < max_i64(SMALLEST_RUNTIME_BYTES, watch->bytes))
            continue;
        bool may_look = watch->examined_s == 0 || scan->at_s >= watch->examined_s + EXAMINE_EVERY_S;
        if (may_look && is_due(watch, tracked, scan->at_s)) {
            examine(watch, scan->procfs, tracked);
            watch->examined_s = scan->at_s;
        }
        if (tracked->is_runtime)
            watch->bytes = high_bytes;
    }
}

void runtime_watch_report(const struct runtime_watch *watch, struct record *record)
{
    if (watch->runtime == RUNTIME_NONE)
        return;
    record->runtime = watch->runtime;
    record->heap_limit_bytes = watch->heap.limit_bytes;
    if (*watch->heap.others.text)
        record->heap_options = record_keep(record, "%s", watch->heap.others.text);
    /* Its last growth may have come after the last sample, and then shows only in ru_maxrss. */
    bool was_largest = watch->bytes >= watch->largest_process_bytes;
    record->runtime_bytes = max_i64(watch->bytes, was_largest ? record->max_rss_bytes : 0);
    if (known(watch->heap_bound_bytes) && watch->examined_bytes > watch->heap_bound_bytes)
        record->beside_heap_bytes = watch->examined_bytes - watch->heap_bound_bytes;
}
