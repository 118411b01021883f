/* Runtimes that size their heap by the memory limit, and so change when the request does. Pure. */
#pragma once

#include "peakmem/env/environment.h"
#include "peakmem/record/record.h"

struct runtime_facts {
    const char *title;
    const char *marks[2];      /* one of these is in its /proc/PID/maps */
    const char *default_share; /* of the limit, that its heap gets */
    const char *settings[4];   /* each is followed by the heap's size; the first is advised */
    const char *variables[3];  /* that hold settings; the command line overrides all but the last */
    int64_t bare_unit_bytes;
    bool is_hexadecimal;
    bool limit_covers_all;  /* its heap limit is for the collector's tables too */
    bool heap_is_one_range; /* of addresses */
    const char *advised_unit;
};

const struct runtime_facts *runtime_facts(enum runtime runtime);

/* From the text of /proc/PID/maps, which also shows one that another program has embedded. */
enum runtime runtime_in_maps(const char *maps);

/* From the same text, the most that its heap can be holding; UNKNOWN where that does not show. */
int64_t runtime_heap_bound(enum runtime runtime, const char *maps);

struct heap_options {
    int64_t limit_bytes; /* or UNKNOWN */
    /* What must change with the limit, in words from "-Xms -Xmn -XX:SoftMaxHeapSize _JAVA_OPTIONS".
     * The last says that this variable, which overrides the command line, sets the heap. */
    struct phrase others;
};

/* What a process with these arguments and variables was given. */
struct heap_options runtime_heap_options(enum runtime runtime, char *const *arguments,
                                         environment variables);

/* "-Xmx600m" */
struct phrase runtime_setting(enum runtime runtime, int64_t heap_bytes);

/* Java's young generation is given this part of the heap, so that one array can fill the rest. */
enum { JAVA_YOUNG_PARTS = 16 };

/* The same with the `others`, which may be NULL: "-Xmx600m -Xms600m". */
struct phrase runtime_settings(enum runtime runtime, int64_t heap_bytes, const char *others);
