/* Follows the largest process in the tree whose runtime sizes its heap by the memory limit. */
#pragma once

#include "peakmem/env/runtime.h"
#include "peakmem/tree/scan.h"

/* Start one as {0}. */
struct runtime_watch {
    int64_t id;
    enum runtime runtime;
    int64_t bytes; /* the most that it has held */
    struct heap_options heap;
    int64_t examined_bytes;        /* the most that it held when its maps were read */
    int64_t heap_bound_bytes;      /* the most that those allowed its heap, or UNKNOWN */
    double examined_s;             /* when any process's were last read */
    int64_t largest_process_bytes; /* of any kind, as far as samples saw */
};

void runtime_watch_update(struct runtime_watch *watch, const struct scan *scan);

/* Fills the runtime's fields of a record that has its rusage. */
void runtime_watch_report(const struct runtime_watch *watch, struct record *record);
