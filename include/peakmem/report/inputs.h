/* Reads what peakmem-report is given into a collection, naming all that it has to skip. */
#pragma once

#include "peakmem/report/merge/collection.h"
#include "peakmem/report/sources/history.h"

struct inputs {
    /* These two may be set after inputs_open. */
    bool recursive;
    double since; /* a subfolder named for a month or day that ended before this is not opened */

    struct collection *collection;
    struct stat output;
    bool output_is_input;

    /* May be NULL. Is given each record, and returns the one to keep, or NULL. */
    const struct record *(*complete)(void *state, const struct record *record);
    void *complete_state;
    bool is_quiet; /* faults are neither named nor counted */

    struct history history;
    struct text path;   /* the present file, as messages name it */
    bool owner_decides; /* it lies where all users write */
    const char *owner;  /* the user of its records, whatever they say; or NULL */
    int64_t found;      /* runs and faults in the present file */
};

/* `output_path`, which may be NULL, is a file that is going to be written. */
void inputs_open(struct inputs *inputs, struct collection *collection, const char *output_path);
void inputs_close(struct inputs *inputs);

/* Whether a folder's file of this name is read. */
bool inputs_is_record_name(const char *name);

/* A folder of records; or records and history in a file, or in "-" for standard input. */
void inputs_read(struct inputs *inputs, const char *path);

/* For what does not come from a file: names it for messages, reads and closes it, or gives up. */
void inputs_name(struct inputs *inputs, const char *option, const char *value);
void inputs_read_stream(struct inputs *inputs, int fd, bool may_be_history);
void inputs_skip(struct inputs *inputs, const char *why);

/* Asks the cluster's scheduler about jobs, and reads its answers as inputs. */

/* Of Slurm, PBS, Torque or Grid Engine, with commas between. */
void ask_for_jobs(struct inputs *inputs, const char *ids);

/* The user's own Slurm jobs. `until` may be 0. */
void ask_for_period(struct inputs *inputs, double since, double until);

/* Where all users write, a record belongs to its file's owner, whatever it says itself. */

/* Whether the open folder is a site's, or another in which everyone may leave files. */
bool owner_decides_in(int folder);

/* Whether a site's folder lies above `path`. */
bool owner_decides_at(const char *path);

/* The owner's login name, valid until the next call. NULL for root, whose records are trusted, as
 * its copies of other users' must be. */
const char *owner_name(const struct stat *file);
