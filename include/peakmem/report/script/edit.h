/* Makes a script ask for a request, in the form that it has. Pure. */
#pragma once

#include "peakmem/advice/request.h"
#include "peakmem/report/script/script.h"

/* Start one as {0}. */
struct edited {
    struct text text;
    struct text notes;    /* a line for each */
    const char *refusal;  /* why the text may not be used, or NULL */
    int64_t refused_line; /* or 0 */
};

/* For advice that has a line. */
void script_edit(struct edited *edited, const struct script *script, const struct advice *advice);

/* A unified diff without context. For a terminal it is escaped; otherwise `patch` takes it. */
void script_add_diff(struct text *out, const char *path, const struct script *script,
                     const struct text *edited, bool for_terminal);
