/* What sacct and seff have in common, and what to ask sacct for. Pure. */
#pragma once

#include "peakmem/report/sources/row.h"
#include "peakmem/report/sources/source.h"

/* The name comes last, since it may hold a bar. */
#define SACCT_COLUMNS                                                                              \
    "JobID,JobIDRaw,State,ExitCode,Start,Elapsed,Timelimit,TotalCPU,NNodes,NTasks,AllocCPUS,"      \
    "ReqCPUS,ReqMem,AllocTRES,MaxRSS,TRESUsageInTot,NodeList,User,Account,Partition,JobName"

#define SSTAT_COLUMNS "JobID,NTasks,NodeList,MaxRSS,TRESUsageInTot"

enum slurm_state {
    SLURM_UNKNOWN,
    SLURM_COMPLETED,
    SLURM_FAILED,
    SLURM_OUT_OF_MEMORY,
    SLURM_TIMEOUT,
    SLURM_STOPPED, /* from outside: cancelled, preempted, or its node failed */
    SLURM_RUNNING,
    SLURM_PENDING,
};

/* From "COMPLETED", "OUT_OF_ME+", "CANCELLED by 4000". */
enum slurm_state slurm_state_in(struct row *row, int role);

/* For a record that has the exit code and signal that Slurm gave, if any. */
void slurm_set_outcome(struct record *record, enum slurm_state state);

/* How many hosts a list such as "a1,b[01-03,07]" names, or UNKNOWN. */
int64_t slurm_count_hosts(const char *list);

/* From "810" or "810_3". */
void slurm_set_id(struct import *import, const char *id, size_t length);
