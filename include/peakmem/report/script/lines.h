/* A shell script's lines, and the commands on them. Pure. */
#pragma once

#include "peakmem/base/base.h"

struct span {
    const char *start;
    const char *end;
};

static inline size_t span_length(struct span span)
{
    return (size_t)(span.end - span.start);
}

/* Start one as {.rest = text}. */
struct script_line {
    struct span rest;
    const char *start;
    const char *end;       /* at the newline; rest.start is past it */
    const char *words_end; /* before a carriage return, and a backslash that continues it */
    int64_t number;
    bool is_command;
    bool is_in_text; /* of a here-document */
    bool follows_command;
    struct span text_end; /* the word that ends the present here-document */
};

bool script_next_line(struct script_line *line);

/* What a script does besides setting up and printing. */
struct script_work {
    int64_t commands; /* one in a loop counts twice */
    bool uses_peakmem;
    bool ends_unwrapped; /* a command follows its last use of peakmem */
    bool has_launcher;
    int64_t step_bytes; /* the largest `srun --mem`, or 0 */
};

struct script_work script_work_of(struct span text);
