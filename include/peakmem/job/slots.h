/* How the commands of a job add up on one node while they run. Each running peakmem has a slot,
 * which it alone changes; a slot keeps what its earlier holders used. All zeros is a job that has
 * done nothing. Pure. */
#pragma once

#include "peakmem/job/usage.h"

enum { JOB_TOOL_SIZE = 64 };

/* What a command holds at one moment. */
struct holding {
    int64_t nonfile_bytes;
    int64_t file_bytes;
    int64_t virtual_bytes;
    int64_t millicpus;
};

struct job_total {
    struct usage usage;
    int64_t commands;
    int64_t first_start_ms; /* by the clock */
    char largest_tool[JOB_TOOL_SIZE];
    int64_t heap_bytes[RUNTIME_DOTNET + 1]; /* that each runtime was advised */
};

/* Page faults and kernel time, which taking memory costs. */
struct effort {
    int64_t faults;
    int64_t system_us;
};

struct slot {
    int32_t front; /* peakmem's pid, until it leaves */
    int32_t command;
    int64_t pid_namespace;
    uint8_t is_open;        /* the command's end has not been added */
    uint8_t prints_request; /* and so those inside its command do not */
    uint8_t is_covered;     /* by one that prints the request */
    struct holding now;     /* nothing where another slot's includes it */
    struct holding high;    /* the most of late */
    double began;           /* this and the next two by the clock */
    double looked;
    double high_seen;
    int64_t origin_ms; /* the clock less this is the time in which measured commands ran */
    struct job_total total;
    struct effort effort;      /* of the holders that the job's script has waited for */
    int64_t cgroup_peak_bytes; /* the job's, when a holder last ended */
};

struct slots {
    struct slot *items;
    size_t count;
    struct slot *own;
};

/* `start` is by the clock. */
void slots_begin(struct slots slots, double start);

/* `high` is the most that the command has held since the last call, and `at` is by the clock. */
void slots_hold(struct slots slots, struct holding now, struct holding high, double at);

/* Adds what the command is known to have used, as it runs or when it has ended. */
void slots_add(struct slots slots, const struct usage *usage, const char *tool);

/* Closes the slot with the command's advised record. */
void slots_end(struct slots slots, const struct record *record);

/* What one command knows of its job. Start one as {0}. */
struct job_view {
    bool is_known;   /* false outside a job, and where the slots could not be had */
    bool is_covered; /* another peakmem measures this one too, and prints the request */
    bool is_script;  /* this command is all of the job */
    int64_t origin_ms;
    struct job_total total;
};

struct job_view slots_view(struct slots slots);

/* The view's total with the record of the command that has the view. */
struct job_total job_total_with(const struct job_view *view, const struct record *record);

/* What the records of a job's steps add up to, over all its nodes. Start one as {0}. */
struct step_totals {
    struct usage usage;
    char heaviest_host[JOB_TOOL_SIZE];
    int64_t last_step;
    double whole_steps; /* each task adds its share of its step */
    int64_t records;
};

void steps_add(struct step_totals *totals, const struct record *step);

/* Partial where a step or a task is missing. */
struct usage steps_usage(const struct step_totals *totals);
