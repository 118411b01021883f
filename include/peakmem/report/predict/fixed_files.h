/* The files that are the same in every run, such as a script or a reference genome. A new input
 * takes the place of the others only. Pure. */
#pragma once

#include "peakmem/report/merge/entry.h"

/* Start one as {0}. */
struct fixed_files {
    size_t count;
    struct input_file files[INPUTS_MAX]; /* the largest first */
    const struct entry_detail *first_run;
    bool sizes_differ; /* without which the fixed files cannot be told from the input */
};

/* Keeps those that this run has too. A run that lists no files has no say. */
void fixed_files_narrow(struct fixed_files *fixed, const struct entry_detail *run);

/* A file counts as the same by its size and the last part of its name. */
bool fixed_files_have(const struct fixed_files *fixed, const struct input_file *file);

/* The run's size without them. */
double fixed_files_rest(const struct fixed_files *fixed, const struct entry_detail *run);

/* The largest of the run's other files, or NULL, and how many are of about that size. */
const struct input_file *fixed_files_main_input(const struct fixed_files *fixed,
                                                const struct entry_detail *run, size_t *alike);

/* Of the files that a run lists, all but its script or jar. */
bool is_data_file(const struct entry *run, size_t index);
size_t count_data_files(const struct entry *run);
