/* The memory that the front shares with its helpers. Nobody ever waits for a lock on it, so a
 * helper that dies or stalls at any instant holds up no one. */
#pragma once

#include <stdatomic.h>

#include "peakmem/run/findings.h"

enum { SIGHTINGS = 1024, ROWS = 256, BOARD_PIDS = 4096 };

enum helper { HELPER_WITNESS, HELPER_SCRIBE, HELPER_GPU, HELPER_OBSERVER, HELPER_COUNT };

/* A signal that reached the witness, and so our whole process group. */
struct sighting {
    int signal_number;
    pid_t sender;
    double at_s;
};

struct pid_table {
    size_t count;
    pid_t pids[BOARD_PIDS];
};

/* One writer fills the slot that readers are not using, then counts up. */
#define POSTBOX(type)                                                                              \
    struct {                                                                                       \
        atomic_uint posts;                                                                         \
        type slots[2];                                                                             \
    }

#define POST(box, value) postbox_post(&(box).posts, (box).slots, sizeof(box).slots[0], value)
#define FETCH(box, value) postbox_fetch(&(box).posts, (box).slots, sizeof(box).slots[0], value)

struct board {
    atomic_int gate_is_open;
    atomic_int exec_errno;
    atomic_int helpers[HELPER_COUNT]; /* pids; 0 before the start and after the end */

    atomic_llong continued_ms;
    atomic_llong helper_faults; /* of those that have ended */

    /* From the observer. */
    atomic_bool is_blind;
    atomic_bool was_tripped;
    atomic_bool is_near_limit;
    atomic_bool script_has_ended;
    atomic_bool root_has_ended;
    atomic_uint rows_closed;

    /* From the GPU watcher. */
    atomic_int
        gpu_asked_at_ms; /* since launch, plus 1, while a call into the driver is under way */
    atomic_bool gpu_is_starting;
    atomic_int gpu_watcher_kib;
    atomic_llong gpu_now_bytes; /* these two are 0 while unknown */
    atomic_llong gpu_row_bytes;

    /* To and from the scribe. */
    atomic_bool save_now;
    atomic_bool is_final;
    atomic_bool log_has_header;
    atomic_uint rows_written;

    /* To and from the witness. */
    atomic_bool witness_is_settled; /* started, or known not to be */
    atomic_ullong early_signals; /* bit N - 1: N reached the command before there was a witness */
    atomic_uint asked;
    atomic_uint answered;
    atomic_uint sighting_count;
    atomic_uint sightings_retired;
    struct sighting sightings[SIGHTINGS];

    POSTBOX(struct observation) observations;
    POSTBOX(struct gpu_tally) gpus;
    POSTBOX(struct pid_table) members;
    struct row rows[ROWS];
    struct findings final;
};

/* NULL where there is no memory for it. */
struct board *board_open(void);

void postbox_post(atomic_uint *posts, void *slots, size_t size, const void *value);

/* Leaves `value` alone and returns false if nothing has been posted. */
bool postbox_fetch(atomic_uint *posts, const void *slots, size_t size, void *value);

/* Sleeps while the word has that value, until roused or until `timeout`, which may be NULL. */
void board_sleep_on(atomic_int *word, int value, const struct timespec *timeout);
void board_rouse(atomic_int *word);

/* Wakes a helper that is waiting for signals. */
void board_wake(struct board *board, enum helper helper);
