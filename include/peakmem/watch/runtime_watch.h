/* Finds the runtimes in the tree that size their heap by the memory limit. */
#pragma once

#include "peakmem/env/runtime.h"
#include "peakmem/tree/scan.h"

/* One such process. Start one as {0}. */
struct runtime_use {
    enum runtime runtime;
    int64_t bytes; /* the most that it has held */
    struct heap_options heap;
    int64_t examined_bytes;   /* the most that it held when its maps were read */
    int64_t heap_bound_bytes; /* the most that those allowed its heap, or UNKNOWN */
};

struct runtime_findings {
    struct runtime_use largest;
    int64_t largest_process_bytes; /* of any kind, as far as samples saw */
};

enum { RUNTIME_WATCH_ENTRIES = 256 };

/* Start one as {0}. */
struct runtime_watch {
    double examined_s;
    struct examined {
        int64_t id;
        double at_s;
        struct runtime_use use;
    } entries[RUNTIME_WATCH_ENTRIES];
};

void runtime_watch_update(struct runtime_watch *watch, const struct scan *scan,
                          struct runtime_findings *findings);

/* Fills the runtime's fields of a record that has its rusage. */
void runtime_findings_report(const struct runtime_findings *findings, struct record *record);
