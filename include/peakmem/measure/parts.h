/* What each tool of a script has held, and when. A run is one command with all its descendants;
 * a part is all the runs of one tool. Pure. */
#pragma once

#include "peakmem/measure/subset.h"

/* One look at a process that is smaller than this may have found it still starting. */
#define STARTING_BYTES (16 * MIB)

struct run_name {
    char tool[64];
    char words[256]; /* as in /proc/PID/cmdline, cut to fit */
    size_t word_count;
    bool is_own_work; /* a script, a subcommand or ./program, and so no utility of the system */
    bool is_outside;  /* its work runs outside the tree, as that of srun does */
};

/* Plain data, to be handed from one process to another. Start it as {0}. */
struct parts {
    size_t count;
    struct phrase unstarted; /* a command that the shell could not start, or "" */

    /* Of the whole tree, at the latest tick. */
    double at_s;
    int64_t tree_bytes;
    struct snapshot peak;

    struct part_tally {
        struct run_name name;   /* of the heaviest run */
        struct subset together; /* all its runs */
        int64_t runs;
        int64_t live_runs;
        int64_t at_once;
        double start_s;
        double end_s;
        double elapsed_s;
        int64_t heaviest_bytes;
        int64_t heaviest_ended_bytes;
        bool at_peak;
        bool at_confirmed_peak;
        bool is_sampled;
        bool has_failed;
    } list[PARTS_MAX];
};

/* A process's part_run is its run's place here plus 1. Start one as {0}. */
struct live_runs {
    size_t count;
    size_t capacity;
    struct live_run {
        struct run_name name;
        struct subset subset;
        size_t part;
        bool is_live; /* else the place is free */
        bool is_listed;
    } * list;
};

/* Returns the part_run for the run's processes, or 0 where there is no room. */
size_t parts_start_run(struct parts *parts, struct live_runs *runs, const struct run_name *name,
                       double at_s);

/* After the estimator has had a tick that lists processes. */
void parts_tick(struct parts *parts, struct live_runs *runs, const struct members *members,
                const struct estimate *estimate, bool has_walk);

/* How far a page walk could lower the ceiling of a running part, where that is enough to matter. */
int64_t parts_doubt_bytes(const struct parts *parts);

/* Takes in how one of the part's runs ended, as wait gives it. */
void part_note_exit(struct parts *parts, size_t part, int wait_status, double lasted_s);

/* For a record that has its outcome and its peak, from `estimate`. It then points into `parts`. */
void parts_report(const struct parts *parts, const struct estimate *estimate,
                  struct record *record);
