/* All that the observer has learnt, in fixed space, and what it means for the record. Pure. */
#pragma once

#include "peakmem/env/outside.h"
#include "peakmem/measure/estimate.h"

struct summary {
    struct estimate estimate;
    double next_at_s;
    int64_t last_pid;
    int64_t unread_processes;
    bool had_gap;
    bool lacks_kinds; /* the kernel counts shared memory as files */
    struct outside outside;

    /* When the most was mapped, the lowest share of it that fell to this tree. */
    int64_t walked_mapped_bytes;
    double mapped_share;

    /* The data of which the most was resident, and the most that was held besides. */
    struct mapped_data data;
    int64_t resident_data_bytes;
    int64_t beside_data_bytes;

    /* The interval in which a process that exited may have taken the tree highest. */
    struct exit_interval {
        double from_s;
        double to_s;
        int64_t bytes;
    } highest_exit;

    struct timeline total;
    struct timeline unmapped; /* the part that no outsider can share */
};

/* Takes in a tick's estimate. */
void summary_update(struct summary *summary, const struct estimate *estimate);

/* Fills the record's peak, what it was made of, and the timelines. */
void summary_report(const struct summary *summary, struct record *record);

/* One interval of the log: its highest snapshot. Start one as {0}. */
struct row {
    double from_s;
    double to_s;
    double cpu_s; /* used within the interval */
    struct snapshot high;
    int64_t logged_high_bytes; /* the highest of the rows before */
    bool lacks_kinds;          /* the kernel counts shared memory as files */
};

void row_observe(struct row *row, const struct estimate *estimate);

/* Ends the row and returns it; `row` becomes the next. A row cannot be taken back, so none passes
 * the confirmed peak, and a peak that is confirmed late goes into the row of that time. */
struct row row_close(struct row *row, const struct estimate *estimate);

/* The most CPUs that a tree kept busy for a sustained stretch. Pure. */
enum { STRETCH_LENGTHS = 5 };

/* Start one as {0}. Several lengths are kept, since what is sustained depends on the run's. */
struct busiest {
    double at_s;
    double cpu_s;
    struct stretch {
        double from_s;
        double from_cpu_s;
        double highest_cpus;
    } stretches[STRETCH_LENGTHS];
};

/* `cpu_s` was used since the last call. */
void busiest_add(struct busiest *busiest, double at_s, double cpu_s);

/* Never below the mean. UNKNOWN before the first call. */
double busiest_cpus(const struct busiest *busiest);
