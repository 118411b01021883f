#include "peakmem/watch/runtime_watch.h"

#include <stdlib.h>

#include "peakmem/base/words.h"

/* Each of these runtimes has threads of its own, and holds more than this before it does any work.
 */
static const int64_t SMALLEST_RUNTIME_BYTES = 24 * MIB;

/* Reading a process's maps costs as much as tens of ticks. */
static const double EXAMINE_EVERY_S = 0.05;

/* A program may load a runtime late, as Python does Java; and a runtime's heap changes. */
static const double OTHER_REGROWTH = 2;
static const double RUNTIME_REGROWTH = 1.1;
static const double RUNTIME_AGAIN_S = 2;

static char **read_strings(struct procfs *procfs, pid_t pid, const char *name, struct text *content)
{
    if (procfs_read(procfs, pid, name))
        text_add_bytes(content, procfs->buffer.data, procfs->buffer.length);
    return split_strings(content->data, content->length, NULL);
}

static struct heap_options read_heap_options(struct procfs *procfs, pid_t pid, enum runtime runtime)
{
    struct text cmdline = {0};
    struct text environ_text = {0};
    char **arguments = read_strings(procfs, pid, "cmdline", &cmdline);
    char **variables = read_strings(procfs, pid, "environ", &environ_text);
    struct heap_options options = {UNKNOWN};
    if (arguments && variables)
        options = runtime_heap_options(runtime, arguments, variables);
    free((void *)arguments);
    free((void *)variables);
    text_free(&cmdline);
    text_free(&environ_text);
    return options;
}

static void examine(struct procfs *procfs, const struct tracked *tracked, struct runtime_use *use)
{
    struct text maps = {0};
    bool is_read = procfs_maps(procfs, tracked->pid, tracked->thread, &maps);
    enum runtime runtime = is_read ? runtime_in_maps(text_string(&maps)) : RUNTIME_NONE;
    if (runtime != RUNTIME_NONE && use->runtime == RUNTIME_NONE)
        *use = (struct runtime_use){.runtime = runtime,
                                    .heap = read_heap_options(procfs, tracked->pid, runtime),
                                    .heap_bound_bytes = UNKNOWN};
    /* The maps of a process that is exiting are empty, and say nothing of its heap. */
    if (runtime == use->runtime) {
        use->examined_bytes =
            max_i64(use->examined_bytes, counters_rss(&tracked->process.counters));
        use->heap_bound_bytes =
            max_i64(use->heap_bound_bytes, runtime_heap_bound(runtime, text_string(&maps)));
    }
    text_free(&maps);
}

static bool is_due(const struct examined *entry, const struct tracked *tracked, double at_s)
{
    const struct runtime_use *use = &entry->use;
    double growth = ratio(counters_rss(&tracked->process.counters), use->examined_bytes);
    if (entry->id != tracked->process.id)
        return true;
    if (use->runtime == RUNTIME_NONE)
        return growth >= OTHER_REGROWTH;
    return known(use->heap_bound_bytes) &&
           (growth >= RUNTIME_REGROWTH || at_s >= entry->at_s + RUNTIME_AGAIN_S);
}

void runtime_watch_update(struct runtime_watch *watch, const struct scan *scan,
                          struct runtime_findings *findings)
{
    EACH_TRACKED (tracked, &scan->table) {
        const struct counters *counters = &tracked->process.counters;
        int64_t id = tracked->process.id;
        int64_t high_bytes = max_i64(counters->rss_high_bytes, counters_rss(counters));
        findings->largest_process_bytes = max_i64(findings->largest_process_bytes, high_bytes);
        if (!counters->has_memory || tracked->stat.threads < 2 ||
            high_bytes < max_i64(SMALLEST_RUNTIME_BYTES, findings->largest.bytes))
            continue;
        struct examined *entry = &watch->entries[id % RUNTIME_WATCH_ENTRIES];
        bool may_look = watch->examined_s == 0 || scan->at_s >= watch->examined_s + EXAMINE_EVERY_S;
        if (may_look && is_due(entry, tracked, scan->at_s)) {
            if (entry->id != id)
                *entry = (struct examined){.id = id};
            examine(scan->procfs, tracked, &entry->use);
            entry->at_s = watch->examined_s = scan->at_s;
        }
        if (entry->id == id && entry->use.runtime != RUNTIME_NONE) {
            findings->largest = entry->use;
            findings->largest.bytes = high_bytes;
        }
    }
}

void runtime_findings_report(const struct runtime_findings *findings, struct record *record)
{
    const struct runtime_use *use = &findings->largest;
    if (use->runtime == RUNTIME_NONE)
        return;
    record->runtime = use->runtime;
    record->heap_limit_bytes = use->heap.limit_bytes;
    record->heap_options =
        *use->heap.others.text ? record_keep(record, "%s", use->heap.others.text) : NULL;
    /* Its last growth may have come after the last sample, and then shows only in ru_maxrss. */
    bool was_largest = use->bytes >= findings->largest_process_bytes;
    record->runtime_bytes = max_i64(use->bytes, was_largest ? record->max_rss_bytes : 0);
    if (known(use->heap_bound_bytes) && use->examined_bytes > use->heap_bound_bytes)
        record->beside_heap_bytes = use->examined_bytes - use->heap_bound_bytes;
}
