/* How the commands of one job tell each other what they hold. */
#pragma once

#include "peakmem/watch/run.h"

/* The file that a job's commands on one node share, in a folder that only their user can enter.
 * Each reads all of it and writes only its own slot, so none ever waits for another. A lock on
 * the slot shows that its peakmem lives, also from another pid namespace. */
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

/* This process's copy, as last read. */
extern struct job_file job_file;

/* Returns how many slots it has: at least `kept_slots`, which are zeroed where it lacks them. */
size_t job_file_read(int fd, size_t kept_slots);

/* `part` lies in `job_file`. */
bool job_file_write(int fd, const void *part, size_t size);

/* These never wait. `type` is F_WRLCK or F_UNLCK, and a `count` of 0 means all slots. */
bool job_file_lock(int fd, short type, size_t slot, size_t count);
bool job_file_is_locked(int fd, size_t slot, size_t count);

/* Where files have piled up, removes the oldest of those whose jobs show no sign of life. */
void job_files_sweep(int own_fd);

/* One command's slot in its job's file. */

/* Takes a slot, if it can. Before the command starts, so that a peakmem inside finds this one. */
void job_slot_join(struct run *run);

/* Whether the site's folder hung when a task of the job last wrote to it. */
bool job_slot_folder_hangs(const struct run *run);
void job_slot_note_folder(const struct run *run, bool hangs);

/* The rest is for a run that has a slot. Only that one is written. */
struct slots job_slots_read(const struct run *run);
bool job_slot_write(const struct run *run, struct slots slots);

/* Whether another slot's peakmem lives, and whether its command does. */
bool job_slot_is_held(const struct run *run, const struct slot *slot);
bool job_slot_is_in_use(const struct run *run, const struct slot *slot);

#define EACH_OTHER(slot, slots)                                                                    \
    EACH (slot, (slots).items, (slots).count)                                                      \
        if ((slot) != (slots).own)

/* What a command learns of its job, and tells it. All of this is safe to call without a slot. */

/* Finds the peakmem around this one, when the job began, and what its cgroup shows of earlier
 * work. The command need not wait for this. */
void job_share_look_around(struct run *run);

/* Finds the peakmem around this one where there is no file to ask, as outside a job. */
void job_share_find_outer_by_name(struct run *run, int generations);

/* Tells the other commands what this one holds now, and adds the sum to the job's use. */
void job_share_publish(const struct run *run, const struct observation *seen);

/* Sets `findings->job`. */
void job_share_read(const struct run *run, struct findings *findings);

/* Adds the finished command's record to the job's use. */
void job_share_add(struct run *run, const struct record *record);

/* Gives those that leave the request to us a moment to print, so that it comes last. */
void job_share_await_covered(const struct run *run);

/* Last of all, since it notes what this peakmem has cost. */
void job_share_leave(const struct run *run);
