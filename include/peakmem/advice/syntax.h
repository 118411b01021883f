/* The request in each scheduler's own syntax, units and scope. Pure. */
#pragma once

#include "peakmem/record/record.h"

struct syntax;

/* In either case. NULL for an unknown name. */
const struct syntax *syntax_find(const char *name);
const char *syntax_name(const struct syntax *syntax);

/* "slurm pbs ...", for messages. */
struct phrase syntax_names(void);

struct directive {
    struct phrase line; /* empty where there is none */
    struct phrase remark;
};

struct directives {
    struct directive memory;
    struct directive alternative; /* never a live directive: pasting both would be refused */
    struct directive time;
    const char *assumption; /* what a site may have set otherwise, or NULL */
    const char *comment;    /* what starts a comment after a directive, or NULL if nothing can */
    bool is_virtual;
};

/* For a record that has a request, on each of `nodes` nodes. */
struct directives syntax_write(const struct record *record, int64_t nodes);
