/* The known processes, and what reading them has shown at this tick. */
#pragma once

#include "peakmem/env/outside.h"
#include "peakmem/tree/lineage.h"
#include "peakmem/tree/table.h"

struct activity {
    bool changed;     /* some counter did */
    bool worked;      /* some process was in the kernel, and so may have written to tmpfs */
    bool ran;         /* some process used the CPU */
    bool reshaped;    /* processes came or went */
    bool reaped;      /* some, seen or not, were waited for */
    int64_t sleepers; /* processes long asleep; 0 if a change had all of them read */
    double cpu_s;     /* that of children too brief to see included */
};

struct scan {
    struct procfs *procfs;
    struct lineage lineage;
    struct table table;
    int64_t unread_processes;
    bool lacks_kinds; /* the kernel counts shared memory as files */
    struct outside outside;

    double at_s;
    double system_s;     /* used so far; all the time of reaped children counts as such */
    double reaped_cpu_s; /* what parents have reaped, less what we had seen those children use */
    struct activity activity;
};

/* Renews the process's counters, or marks it gone. Unless `thorough`, the slower status file is
 * read only when stat shows a change. */
void scan_sample(struct scan *scan, struct tracked *tracked, bool thorough);

/* The same, if its CPU clock shows that it may have run. */
void scan_visit(struct scan *scan, struct tracked *tracked);

/* Adds a process and reads it. May move the others. NULL when memory runs out. */
struct tracked *scan_adopt(struct scan *scan, pid_t pid, pid_t parent);
