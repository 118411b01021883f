/* The changes that make a script ask for a request, in the form that it has. Pure. */
#pragma once

#include "peakmem/advice/request.h"
#include "peakmem/report/script/script.h"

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

/* For advice that has a line. `edits` starts as {0}. False with a refusal. */
bool edits_plan(struct edits *edits, const struct script *script, const struct advice *advice);
void edits_free(struct edits *edits);
