/* One command's slot in its job's file. */
#pragma once

#include "peakmem/watch/job_file.h"
#include "peakmem/watch/run.h"

/* This process's copy, as last read. */
extern struct job_file job_file;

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
