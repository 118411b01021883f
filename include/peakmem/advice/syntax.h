/* The request in each scheduler's own syntax, units and scope. Pure. */
#pragma once

#include "peakmem/advice/request.h"

/* Nextflow has Slurm stop a task 30 to 90 s before its limit, and stages files within it. */
enum { NEXTFLOW_EXTRA_S = 180 };

struct syntax;

/* In either case. NULL for an unknown name. */
const struct syntax *syntax_find(const char *name);
const char *syntax_name_for(const struct policy *policy, const char *scheduler);

/* "slurm pbs ...", for messages. */
struct phrase syntax_names(void);

/* "10G", "2560mb"; and "02:00:00", for whole minutes. */
struct phrase syntax_size(const struct syntax *syntax, int64_t megabytes);
struct phrase syntax_time(const struct syntax *syntax, int64_t seconds);

/* Longer than a phrase, since PBS's holds whatever the job had in it. */
struct directive_line {
    char text[1024];
};

struct directive {
    struct directive_line line; /* empty where there is none */
    struct phrase remark;
};

struct directives {
    struct directive memory;
    struct directive alternative; /* never a live directive: pasting both would be refused */
    struct directive per_gpu;     /* another, where the job may have asked so */
    struct directive cpus; /* only where fewer would do; the per-CPU forms are for that many */
    struct directive time;
    const char *assumption; /* what a site may have set otherwise, or NULL */
    const char *comment;    /* what starts a comment after a directive, or NULL if nothing can */
    bool is_virtual;
};

/* For advice that has a line. The record tells the syntax, and the form in which the job asked. */
struct directives syntax_write(const struct record *record, const struct advice *advice);
