/* Finds the commands that a script starts, names them, and learns how they end. */
#pragma once

#include "peakmem/measure/parts.h"
#include "peakmem/tree/scan.h"

/* Of commands that run at once, the ends of this many are watched. */
enum { PART_HEADS_MAX = 32 };

/* The first process of a run. */
struct part_head {
    int64_t id;
    pid_t pid;
    int fd;        /* from process_open, in the observer */
    int waking_fd; /* the same, until it has woken the observer */
    size_t part;
    double start_s;
};

/* What the observer hands on. */
struct parts_seen {
    size_t head_count;
    struct part_head heads[PART_HEADS_MAX];
    struct parts parts;
};

struct run;

/* Start one as {0}. */
struct part_watch {
    enum { ROOT_UNSEEN, ROOT_IS_SCRIPT, ROOT_IS_COMMAND } root;
    struct parts_seen seen;
    struct live_runs runs;
    uint64_t saved_parts; /* a bit for each that the kept record has been told of */
};

/* After the estimator has had the tick. Does nothing where the run is a single command. */
void part_watch_update(struct part_watch *watch, struct run *run, struct scan *scan,
                       const struct tick *tick, const struct members *members,
                       const struct estimate *estimate);

/* A descriptor that tells when the script moves on to its next command, or NULL. */
int *part_watch_waker(struct part_watch *watch, double at_s);

/* The parts so far. With `is_over`, while the observer still lives, also the failures of those that
 * ended too late for it to see. */
void part_watch_fetch(const struct run *run, struct parts_seen *seen, bool is_over);
