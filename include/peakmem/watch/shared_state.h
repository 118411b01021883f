/* The memory that the front shares with its helpers. Nobody ever waits for a lock on it, so a
 * helper that dies or stalls at any instant holds up no one. */
#pragma once

#include "peakmem/watch/findings.h"
#include <stdatomic.h>

enum { SIGHTINGS = 1024, ROWS = 256, MEMBER_PIDS_MAX = 4096 };

enum helper {
    HELPER_WITNESS,
    HELPER_WRITER,
    HELPER_GPU,
    HELPER_INPUT,
    HELPER_OBSERVER,
    HELPER_COUNT
};

/* A signal that reached the witness, and so our whole process group. */
struct sighting {
    int signal_number;
    pid_t sender;
    double at_s;
};

struct pid_table {
    size_t count;
    pid_t pids[MEMBER_PIDS_MAX];
};

/* As in /proc/PID/cmdline, cut to fit. */
struct command_line {
    size_t length;
    char strings[4096];
};

/* One writer fills the slot that readers are not using, then counts up. */
#define POSTBOX(type)                                                                              \
    struct {                                                                                       \
        atomic_uint posts;                                                                         \
        type slots[2];                                                                             \
    }

#define POST(box, value) postbox_post(&(box).posts, (box).slots, sizeof(box).slots[0], value)
#define FETCH(box, value) postbox_fetch(&(box).posts, (box).slots, sizeof(box).slots[0], value)

/* Between the fork and the command's exec. */
struct from_launch {
    atomic_int gate_is_open;
    atomic_int exec_errno;
    atomic_bool has_tried_witness;
    atomic_ullong early_signals; /* bit N - 1: N reached the command before there was a witness */
};

struct from_front {
    atomic_llong continued_ms;
    atomic_llong helper_faults; /* of those that have ended */
    atomic_uint questions;      /* put to the witness */
    atomic_uint sightings_retired;
    atomic_bool wants_save; /* the writer clears it */
    atomic_bool was_told_to_stop;
    atomic_bool is_final;
    atomic_bool wants_last_look; /* at the input */
    struct findings final;
    POSTBOX(struct command_line) commands; /* of a watched process, after each exec */
};

struct from_witness {
    atomic_uint answers;
    atomic_uint sighting_count;
    struct sighting sightings[SIGHTINGS];
};

struct from_observer {
    atomic_bool is_blind;
    atomic_bool is_killing; /* for --kill-above */
    atomic_bool is_near_limit;
    atomic_bool script_has_ended;
    atomic_bool root_has_ended;
    atomic_uint rows_closed;
    POSTBOX(struct observation) observations;
    POSTBOX(struct parts_seen) parts;
    POSTBOX(struct pid_table) members;
    struct row rows[ROWS];
};

struct from_gpu_watcher {
    atomic_llong asked_at_ms; /* since launch, plus 1, while a call into the driver is under way */
    atomic_bool is_starting;
    atomic_int own_kib;
    atomic_llong now_bytes; /* 0 while unknown */
    atomic_llong row_bytes; /* the highest since the writer last cleared it */
    POSTBOX(struct gpu_peaks) peaks;
};

struct from_input_watcher {
    POSTBOX(struct input_sum) sums;
};

struct from_writer {
    atomic_bool log_has_header;
    atomic_bool has_finished;
    atomic_uint rows_written;
};

/* Each part is named for the process that writes it. */
struct shared_state {
    atomic_int helpers[HELPER_COUNT]; /* pids; 0 before the start and after the end */
    struct from_launch launch;
    struct from_writer writer;
    struct from_front front;
    struct from_witness witness;
    struct from_gpu_watcher gpu;
    struct from_observer observer;
    struct from_input_watcher input;
};

/* NULL where there is no memory for it. */
struct shared_state *shared_state_open(void);

void postbox_post(atomic_uint *posts, void *slots, size_t size, const void *value);

/* Leaves `value` alone and returns false if nothing has been posted. */
bool postbox_fetch(atomic_uint *posts, const void *slots, size_t size, void *value);

/* Wakes a helper that is waiting for signals. */
void shared_state_wake(struct shared_state *shared, enum helper helper);
