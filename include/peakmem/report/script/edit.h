/* The changes that make a script ask for a request, in the form that it has. Pure. */
#pragma once

#include "peakmem/report/script/script.h"

/* A request. Sizes are whole mebibytes, and what was not measured is UNKNOWN. */
struct wanted {
    int64_t node_bytes;
    int64_t job_bytes;
    int64_t cpu_bytes; /* at least, however many CPUs there are */
    int64_t process_bytes;
    int64_t virtual_bytes; /* on a node */
    int64_t time_s;
    int64_t fewer_cpus;
    int64_t cpus; /* that the measured job had on a node */
    int64_t nodes;
    bool memory_is_bound; /* the job may need more, so the script's is never lowered */
    bool time_is_bound;
};

struct edit {
    struct span old;
    struct phrase new;
};

enum { EDIT_NOTES_MAX = 8 };

struct edits {
    size_t count;
    struct edit list[SETTINGS_MAX + 3]; /* in the text's order */
    size_t note_count;
    struct text notes[EDIT_NOTES_MAX];
    struct text refusal; /* why nothing may be changed */
};

/* `edits` starts as {0}. False with a refusal. */
bool edits_plan(struct edits *edits, const struct script *script, const struct wanted *wanted);
void edits_free(struct edits *edits);
