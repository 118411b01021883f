/* Keeps the ledger's members in step with the live processes, at a cost that follows the tree. */
#pragma once

#include "peakmem/kernel/procfs.h"
#include "peakmem/measure/ledger.h"
#include "peakmem/site/outside.h"

enum { HELPERS_MAX = 4 };

/* Which processes are the tree. */
struct lineage {
    pid_t root;
    pid_t reaper; /* the front, which adopts orphans; 0 for a process that we did not start */
    pid_t helpers[HELPERS_MAX];
    int64_t launch_ticks;  /* known if the reaper had children of its own before then */
    int64_t helper_faults; /* of those that the reaper has reaped */
};

struct activity {
    bool changed;     /* the ledger needs an update */
    bool worked;      /* the cgroup may have changed, though no member did */
    bool ran;         /* some member used the CPU */
    bool reshaped;    /* members came or went */
    int64_t sleepers; /* members long asleep; 0 if a change had all of them read */
    double cpu_s;
};

struct tree {
    struct procfs *procfs;
    struct lineage lineage;
    struct ledger ledger;
    int64_t unread_processes;
    bool unsplit;
    struct outside outside;

    double refreshed_s;
    double rereads_due;
    size_t next_reread;
    size_t next_sleeper;

    double reaper_due_s;
    int64_t reaper_cpu_ns;
    int64_t reaper_faults_at_open;

    struct search {
        bool lists_children; /* the kernel has task/TID/children */
        bool trusts_hint;
        bool has_begun;
        bool has_run; /* some member has, since the last listing */
        int64_t last_pid;
        int64_t probe_from;
        int ticks_left;
        double due_s;
        struct pid_list found;
        struct pid_list threads;
        struct pid_list machine; /* every process at the last listing, where that is the way */
    } search;
};

void tree_open(struct tree *tree, struct procfs *procfs, const struct lineage *lineage);
void tree_close(struct tree *tree);

/* Finds new members and rereads those that may have changed. */
struct activity tree_refresh(struct tree *tree, double at_s);

/* Makes the next refresh look everywhere for new members. */
void tree_search_fully(struct tree *tree);

/* Members that have not ended. */
int64_t tree_living(const struct tree *tree);

bool lineage_is_helper(const struct lineage *lineage, pid_t pid);

/* Between tree.c, search.c and reapers.c. */
void tree_sample(struct tree *tree, struct member *member, bool thorough,
                 struct activity *activity);
bool tree_adopt(struct tree *tree, pid_t pid, pid_t parent, struct activity *activity);
void search_open(struct tree *tree);
void search_run(struct tree *tree, struct activity *activity);
void reapers_open(struct tree *tree);
void reapers_catch_up(struct tree *tree, struct activity *activity);
