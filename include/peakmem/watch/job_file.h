/* The file that a job's commands on one node share, in a folder that only their user can enter.
 * Each maps it and changes it with atomic operations, so none ever waits for another, and one that
 * is killed at any instant leaves it whole. All zeros is a job that has done nothing. */
#pragma once

#include <stdatomic.h>
#include <sys/types.h>

#include "peakmem/job/job_use.h"

enum { JOB_SLOTS = 600 };

/* One for each running peakmem. Whoever takes it sets `front` first; 0 there makes it free. */
struct job_slot {
    atomic_int front;
    atomic_int command;
    atomic_bool prints_request; /* and so those inside its command do not */
    atomic_bool is_covered;     /* by one that prints the request */
    atomic_int millicpus;
    atomic_llong nonfile_bytes; /* held now; 0 where another slot's figures include this one's */
    atomic_llong file_bytes;
    atomic_llong virtual_bytes; /* its highest so far */
};

struct job_file {
    atomic_llong highs[HIGH_COUNT];
    char largest_tool[JOB_TOOL_SIZE];
    atomic_llong commands;
    atomic_llong measured_ms;
    atomic_llong staged_bytes;    /* when last counted */
    atomic_llong staged_at_ms;    /* by the clock */
    atomic_llong first_start_ms;  /* by the clock, of the first command */
    atomic_llong script_start_ms; /* the same of the script, once it is found */
    atomic_int script;
    atomic_llong slots_used;
    char sign_of_life[256]; /* a path that exists while the job runs, or "" */
    atomic_bool site_folder_hangs;
    struct job_slot slots[JOB_SLOTS];
};

/* For the job with that name, which is fit for a file. NULL where it cannot be had safely. */
struct job_file *job_file_open(const char *name);

bool job_slot_is_live(const struct job_slot *slot);

/* Where files have piled up, removes the oldest of those whose jobs show no sign of life. */
void job_files_sweep(void);
