/* Reads what peakmem-report is given into a survey, naming all that it has to skip. */
#pragma once

#include <sys/stat.h>

#include "peakmem/merge/survey.h"
#include "peakmem/record/reader.h"

struct inputs {
    struct survey *survey;
    int64_t skipped;
    bool guards_output;
    struct stat output;
    bool output_is_input;

    struct reader reader;
    const char *folder;
    const char *file;
    int64_t found; /* in the present file */
};

/* `output_path`, which may be NULL, is a file that is going to be written. */
void inputs_open(struct inputs *inputs, struct survey *survey, const char *output_path);
void inputs_close(struct inputs *inputs);

/* Whether a folder's file of this name is read. */
bool inputs_is_record_name(const char *name);

/* A folder, a file, or "-" for standard input. */
void inputs_read(struct inputs *inputs, const char *path);
