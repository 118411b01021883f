/* The file that a job's commands on one node share, in a folder that only their user can enter.
 * Each reads all of it and writes only its own slot, so none ever waits for another. A lock on
 * the slot shows that its peakmem lives, also from another pid namespace. */
#pragma once

#include "peakmem/job/slots.h"

enum { JOB_SLOTS = 600 };

struct job_script {
    int64_t pid; /* 0 until it is found */
    int64_t pid_namespace;
    int64_t start_ms;       /* by the clock */
    int64_t is_peakmem;     /* so no sign that other commands belong to another job */
    char sign_of_life[256]; /* a path that exists while the job runs, or "" */
};

struct job_file {
    struct job_script script;
    uint8_t was_full; /* so a command has no slot */
    uint8_t site_folder_hangs;
    struct slot slots[JOB_SLOTS];
};

/* For the job with that name, which is fit for a file. -1 where it cannot be had safely. */
int job_file_open(const char *name);

/* Returns how many slots it has: at least `kept_slots`, which are zeroed where it lacks them. */
size_t job_file_read(int fd, struct job_file *file, size_t kept_slots);

/* `part` lies in `file`. */
bool job_file_write(int fd, const struct job_file *file, const void *part, size_t size);

/* These never wait. `type` is F_WRLCK or F_UNLCK, and a `count` of 0 means all slots. */
bool job_file_lock(int fd, short type, size_t slot, size_t count);
bool job_file_is_locked(int fd, size_t slot, size_t count);

/* Where files have piled up, removes the oldest of those whose jobs show no sign of life. */
void job_files_sweep(int own_fd);
