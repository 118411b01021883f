/* One run: a single record, a launch's ranks on their nodes, or all the commands of a job. It needs
 * what its heaviest node needs. Pure. */
#pragma once

#include "peakmem/advice/advise.h"
#include "peakmem/report/merge/node.h"

struct job_run {
    struct entry **entries; /* a launch's by rank, a job's by start */
    struct node *nodes;     /* heaviest first */
    const char *name;
    const struct entry *worst;
    const struct entry *accounting; /* what the scheduler says of a job that we measured, or NULL */
    double start;
    double elapsed_s;
    int64_t request_bytes;

    /* Its part of what its job reserved and left unused, or UNKNOWN. */
    float reserved_gib_h;
    float unused_gib_h;

    int32_t request_s;
    int32_t entry_count;
    int32_t node_count;
    int32_t missing_ranks;
    int32_t command_count; /* 1, but for a job of several */
    uint8_t request_basis; /* an enum basis */
    bool is_job : 1;
    bool is_all_of_job : 1;    /* a job, or the only command of one */
    bool exceeds_commands : 1; /* a job that asks for more than one command's request says */
    bool has_step_kill : 1;    /* a job whose step probably ran out of memory under its own limit */
    bool is_nested : 1;        /* all its memory is part of another run's */
    bool is_concurrent : 1;    /* another run of its job was on its node at the same time */
    bool failed_unrelated : 1; /* it failed, and nothing points to memory or time */
    bool has_success : 1;      /* it, or one of its commands, succeeded */
    bool decides_request : 1;  /* of its group */
};

/* Call it for each of many runs in turn. A run's parts lie scattered, and waiting for them would
 * take most of such a loop's time. GCC drops the call unless it is inlined. */
__attribute__((always_inline)) static inline void job_runs_fetch_ahead(struct job_run *const *runs,
                                                                       size_t at, size_t count)
{
    enum { FAR = 16, NEAR = 8 };
    if (at + FAR >= count)
        return;
    __builtin_prefetch(runs[at + FAR]);
    __builtin_prefetch(&runs[at + FAR]->request_basis);
    const struct job_run *run = runs[at + NEAR];
    __builtin_prefetch(run->entries);
    __builtin_prefetch(&run->nodes->peak_bytes);
    __builtin_prefetch(run->worst);
    __builtin_prefetch(&run->worst->outcome);
}

/* One command, from its ranks or its single entry. */
void job_run_build(struct arena *arena, struct entry **entries, size_t count, double margin_percent,
                   struct job_run *run);

/* Orders the nodes and sets the request, for a run that has all else. */
void job_run_finish(struct job_run *run, double margin_percent);

/* The run as one record, not yet advised on. */
void job_run_report(const struct job_run *run, struct record *record);

/* Adds the CPU time of its heaviest node, and for one command its place in its job. */
void job_run_report_detail(const struct job_run *run, struct record *record);

/* The ranks that it had, whether or not each left a record; 1 for a job of several commands. */
int64_t job_run_ranks(const struct job_run *run);

/* The time to ask for on account of a run that has no request of its own: what it took, or twice
 * what it had if that ran out. */
int64_t job_run_least_time_s(const struct job_run *run, double margin_percent);

/* Also counts nodes that have no figure of their own, as in a scheduler's listing. */
int64_t job_run_nodes(const struct job_run *run);

/* What `request_bytes` on its heaviest node comes to on each CPU of the node where that is most,
 * or 0. */
int64_t job_run_per_cpu_bytes(const struct job_run *run, int64_t request_bytes);

/* What each CPU must have for every step of a job to fit into its own share, or 0. */
int64_t job_run_steps_per_cpu_bytes(const struct job_run *job, double margin_percent);

/* Whether its figure is only a lower bound. */
bool job_run_is_partial(const struct job_run *run);

bool job_run_failed(const struct job_run *run);

struct rank_spread {
    const struct entry *smallest;
    const struct entry *largest;
    int64_t median_bytes;
};
struct rank_spread job_run_rank_spread(const struct job_run *run);

/* Steps through the stretches of missing ranks. Start one as {0}. */
struct rank_gap {
    int64_t first;
    int64_t count;
    int64_t cursor;
};
bool job_run_next_gap(const struct job_run *run, struct rank_gap *gap);
