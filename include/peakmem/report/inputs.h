/* Reads what peakmem-report is given into a collection, naming all that it has to skip. */
#pragma once

#include <sys/stat.h>

#include "peakmem/record/reader.h"
#include "peakmem/report/merge/collection.h"
#include "peakmem/report/sources/history.h"

struct inputs {
    /* These two may be set after inputs_open. */
    bool recursive;
    double since; /* a subfolder named for a month or day that ended before this is not opened */

    struct collection *collection;
    int64_t skipped;
    bool guards_output;
    struct stat output;
    bool output_is_input;

    struct reader reader;
    struct history history;
    struct text path;   /* the present file, as messages name it */
    bool owner_decides; /* it lies where all users write */
    const char *owner;  /* the user of its records, whatever they say; or NULL */
    bool is_history;    /* this and the next two are of the present file */
    int64_t found;
    int64_t history_faults;
};

/* `output_path`, which may be NULL, is a file that is going to be written. */
void inputs_open(struct inputs *inputs, struct collection *collection, const char *output_path);
void inputs_close(struct inputs *inputs);

/* Whether a folder's file of this name is read. */
bool inputs_is_record_name(const char *name);

/* A folder of records; or records and history in a file, or in "-" for standard input. */
void inputs_read(struct inputs *inputs, const char *path);

/* What sacct knows of a Slurm job, or of several with commas between. */
void inputs_read_job(struct inputs *inputs, const char *ids);
