/* What each tool of a script has held, and when. A run is one command with all its descendants;
 * a part is all the runs of one tool. Pure. */
#pragma once

#include "peakmem/base/text.h"
#include "peakmem/measure/subset.h"

enum { PART_TOOL_SIZE = 64, PART_COMMAND_SIZE = 256 };

/* One look at a process that is smaller than this may have found it still starting. */
#define STARTING_BYTES (16 * MIB)

struct run_name {
    char tool[PART_TOOL_SIZE];
    char words[PART_COMMAND_SIZE]; /* as in /proc/PID/cmdline, cut to fit */
    size_t word_count;
    bool is_own_work; /* a script, a subcommand or ./program, and so no utility of the system */
};

/* Plain data, to be handed from one process to another. Start it as {0}. */
struct parts {
    size_t count;
    double at_s;
    struct snapshot peak;    /* the tree's */
    struct phrase unstarted; /* a command that the shell could not start, or "" */
    uint64_t at_peak;        /* a bit for each part */
    struct part_tally {
        struct run_name name; /* of the heaviest run */
        int64_t runs;
        double start_s;
        double end_s;
        double elapsed_s;
        int64_t heaviest_bytes;
        struct subset_marks together;
        int64_t at_once;
        int64_t now_bytes; /* 0 while none runs */
        bool was_growing;  /* when it was last read */
        bool is_sampled;
        bool is_outside; /* its work runs outside the tree, as that of srun does */
        bool has_failed;
    } list[PARTS_MAX];
};

/* Start one as {0}. */
struct part_meter {
    struct parts parts;
    struct part_state {
        struct subset subset;
        int64_t live_runs;
        int64_t ended_peak_bytes; /* of the heaviest run that is over */
        bool had_exit;
    } states[PARTS_MAX];
    struct live_run *runs; /* a process's part_run is its place here plus 1 */
    size_t run_count;
    size_t run_capacity;
    size_t first_free_run;
    struct estimate before;
    uint64_t at_confirmed_peak;
};

/* Returns the part_run for the run's processes, or 0 where there is no room. */
size_t part_meter_start_run(struct part_meter *meter, const struct run_name *name, double at_s);

/* The place in `parts` of a run that has processes. */
size_t part_meter_part_of(const struct part_meter *meter, size_t part_run);

/* The run's first process has become another program, so that it only led up to the next run. */
void part_meter_discount(struct part_meter *meter, size_t part_run);

/* After the estimator has had a tick that lists processes. */
void part_meter_tick(struct part_meter *meter, const struct members *members,
                     const struct estimate *estimate, bool has_walk);

/* How far a page walk could lower the ceiling of a running part, where that is enough to matter. */
int64_t part_meter_doubt_bytes(const struct part_meter *meter);

void part_meter_free(struct part_meter *meter);
