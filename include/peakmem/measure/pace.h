/* When to look next, and when a page walk is worth its cost. Pure. */
#pragma once

#include "peakmem/base/base.h"

struct pace_input {
    double at_s;
    double cost_s;     /* our CPU time since the last call, walks aside */
    double tree_cpu_s; /* the tree's */
    int64_t now_bytes;
    int64_t doubt_bytes;
    int64_t corroborated_doubt_bytes;
    int64_t part_doubt_bytes; /* in the peak of a script's running command */
    int64_t lazy_doubt_bytes; /* lazily freed pages that a walk should check */
    int64_t spike_bytes;      /* how far spikes may have passed unseen since the last call */
    int64_t summed_bytes;
    int64_t mapped_bytes;
    int64_t peak_bytes; /* the part that no walk can take back */
    int64_t processes;
    int64_t sleepers; /* those of them that this tick did not have to read */
    int64_t faults;
    int64_t page_bytes;
    bool reshaped;  /* processes came or went */
    bool may_reuse; /* pages that the peak leaves out as freed; no counter would show that */
    bool is_ours;   /* the cgroup gives the figure, and no mapped data can hide from it */
    bool is_rank;
    bool is_attached; /* so no ru_maxrss will come */
    int64_t kill_above_bytes;
};

struct pace {
    struct pace_input last;
    double interval_s;
    double tick_cost_s;
    double busy_cores;
    double tick_credit_s;
    double walk_credit_s;

    int64_t level_bytes; /* the ceiling when it last moved */
    double level_since_s;
    double doubt_since_s;
    int64_t highest_bytes;

    struct {
        double at_s;
        double patience_s;
        int64_t doubt_left_bytes;
        int64_t mapped_bytes;
        int64_t faults;
    } walked;
};

struct pace_decision {
    double interval_s;
    bool walk;
};

void pace_init(struct pace *pace);
struct pace_decision pace_next(struct pace *pace, const struct pace_input *input);
void pace_walked(struct pace *pace, double cost_s, int64_t doubt_left_bytes);
