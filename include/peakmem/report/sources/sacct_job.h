/* A Slurm job's steps, folded into what its heaviest node held. Pure. */
#pragma once

#include "peakmem/record/record.h"

/* What sacct says of one step. Numbers are UNKNOWN where it does not. */
struct sacct_step {
    bool is_single; /* the batch script, an interactive shell or the container "extern" */
    bool is_script;
    bool is_mpi_daemon; /* which mpirun starts on each node but its own */
    size_t hosts;       /* where its NodeList is in the job's `host_lists`, or 0 */
    int64_t largest_task_bytes;
    int64_t total_bytes;
    int64_t tasks;
    int64_t nodes;
    int64_t cpus;
    double start;
    double elapsed_s;
};

/* The job whose rows are being read. */
struct sacct_job {
    bool is_open;
    bool has_own_row;
    bool is_spoiled; /* one of its rows could not be read, so its figure might be too low */
    bool never_started;
    bool has_oom_step;
    bool has_memory_column;
    bool has_script;
    char id[64]; /* as printed, without the step */
    int64_t line;
    int64_t threads; /* CPUs that it was given for each that has memory */
    size_t script_hosts;
    struct text host_lists;
    struct sacct_step *steps;
    size_t step_count;
    size_t step_capacity;
};

/* Sets the peak, ceiling and coverage of a record that has its job's nodes, CPUs and time. */
void sacct_add_up_steps(const struct sacct_job *job, struct record *record);
