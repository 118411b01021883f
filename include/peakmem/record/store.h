/* A run's file in a --record folder. Functions return 0 or a negative errno. */
#pragma once

#include "peakmem/record/record.h"

struct store {
    const char *folder;
    struct text path;
    struct text draft_path;
};

/* Picks a name that no other run has, from the record's start and host and the caller's pid. */
void store_init(struct store *store, const char *folder, const struct record *record);

/* Creates the folder and tries to create a file in it. */
int store_check(const struct store *store);

/* Replaces the file in one step, so that a kill at any instant leaves it whole. */
int store_save(const struct store *store, const struct record *record);

/* How long after the last save the next is due, given how far the peak has risen since. */
double store_wait_s(int64_t saved_peak_bytes, int64_t peak_bytes);

/* A running job's record is never older than this. */
#define STORE_HEARTBEAT_S 60.0
