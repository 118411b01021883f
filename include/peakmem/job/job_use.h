/* What a job's measured commands have used on one node. */
#pragma once

#include "peakmem/record/record.h"

/* Each is the highest so far, so that any command can raise it, in any order. 0 is unknown. */
enum job_high {
    HIGH_NEED_BYTES,
    HIGH_NONFILE_BYTES,
    HIGH_COMMAND_BYTES, /* of any one command alone */
    HIGH_PROCESS_BYTES,
    HIGH_VIRTUAL_BYTES,
    HIGH_PER_CPU_BYTES, /* of any step with a limit of its own */
    HIGH_STAGED_BYTES,  /* in tmpfs, and taken for the job's by their owner and age alone */
    HIGH_MILLICPUS,
    HIGH_BASIS,      /* an enum basis: the least sure of the commands' */
    HIGH_STEPS,      /* 1 once a step has been measured */
    HIGH_FAILED,     /* 1 once a command has failed for a reason other than memory */
    HIGH_HEAP_BYTES, /* plus an enum runtime: the heap that it was advised */
    HIGH_COUNT = HIGH_HEAP_BYTES + RUNTIME_DOTNET + 1,
};

enum { JOB_TOOL_SIZE = 64 };

struct job_use {
    int64_t highs[HIGH_COUNT];
    char largest_tool[JOB_TOOL_SIZE]; /* the command of HIGH_COMMAND_BYTES */
    int64_t commands;                 /* that have begun */
    double measured_s;                /* the longest that ended ones took, one after another */
};
