/* A shell script's lines, and the commands on them. Pure. */
#pragma once

#include "peakmem/report/script/script.h"

/* Start one as {.rest = text}. */
struct script_line {
    struct span rest;
    const char *start;
    const char *end; /* at the newline; rest.start is past it */
    int64_t number;
    bool is_command;
    bool is_in_text; /* of a here-document */
    bool follows_command;
    struct span text_end; /* the word that ends the present here-document */
};

bool script_next_line(struct script_line *line);

/* What a script does besides setting up and printing. */
struct script_work {
    int64_t commands;       /* one in a loop counts twice */
    int64_t unwrapped_line; /* of the first command after the last use of peakmem, or 0 */
    bool uses_peakmem;
    int64_t launcher_line; /* of srun or mpirun, which may name CPUs of their own; or 0 */
    int64_t step_bytes;    /* the largest `srun --mem`, or 0 */
};

struct script_work script_work_of(struct span text);
