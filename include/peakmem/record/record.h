/* The one struct in which everything meets: measured, then advised on, then rendered.
 * man/peakmem.5 defines each field. Numbers are UNKNOWN, strings NULL and choices 0 until known. */
#pragma once

#include "peakmem/record/timeline.h"

#define PEAKMEM_VERSION "1.2.0"

enum { RECORD_SCHEMA = 1 };
enum { TOP_MAX = 5, PARTS_MAX = 64, INPUTS_MAX = 8, GPUS_MAX = 64, NOTES_MAX = 16 };

enum state { STATE_UNKNOWN, STATE_RUNNING, STATE_EXITED, STATE_SIGNALLED, STATE_DETACHED };
enum killed_for {
    KILLED_FOR_NOTHING,
    KILLED_FOR_OOM,
    KILLED_FOR_KILL_ABOVE,
    KILLED_FOR_TIME_LIMIT
};
enum peak_source { SOURCE_UNKNOWN, SOURCE_PROCESS, SOURCE_TREE, SOURCE_CGROUP };
enum basis {
    BASIS_NONE,
    BASIS_MEASURED,
    BASIS_CEILING,
    BASIS_LOWER_BOUND,
    BASIS_GUESS,
    BASIS_PREDICTED
};
enum limit_source { LIMIT_UNKNOWN, LIMIT_OPTION, LIMIT_SCHEDULER, LIMIT_JOB_CGROUP, LIMIT_CGROUP };
enum doubt { DOUBT_NONE, DOUBT_SHARING, DOUBT_UNSEEN, DOUBT_UNMAPPED, DOUBT_STEPS };
enum gpu_scope { GPU_SCOPE_UNKNOWN, GPU_SCOPE_JOB, GPU_SCOPE_DEVICE };
enum gpu_fault { GPU_FAULT_NONE, GPU_FAULT_UNAVAILABLE, GPU_FAULT_STALLED, GPU_FAULT_CRASHED };
enum input_unit { INPUT_UNIT_UNKNOWN, INPUT_UNIT_BYTES, INPUT_UNIT_COUNT };
enum input_origin { INPUT_ORIGIN_UNKNOWN, INPUT_ORIGIN_FOUND, INPUT_ORIGIN_GIVEN };
enum runtime { RUNTIME_NONE, RUNTIME_JVM, RUNTIME_NODE, RUNTIME_DOTNET };

enum coverage {
    COVERAGE_UNKNOWN,
    COVERAGE_WHOLE,
    COVERAGE_GAPS,       /* sampling stalled or ended early */
    COVERAGE_NONE,       /* sampling was impossible */
    COVERAGE_ATTACHED,   /* the process was running before we came */
    COVERAGE_SOME_RANKS, /* only of a merged launch: records are missing */
    COVERAGE_ONE_TASK,   /* only from sacct: one task of an unknown number */
    COVERAGE_UNSAMPLED,  /* only from a scheduler: its samples missed much of the job */
};

struct program_use {
    const char *name;
    int64_t processes;
    int64_t bytes;
};

/* Words one after another, each with its terminator, as in /proc/PID/cmdline. */
struct packed_words {
    size_t count;
    const char *first;
};

/* All the runs of one tool that a script started. */
struct part {
    const char *tool;
    struct packed_words command; /* of the heaviest run */
    int64_t count;
    double start_s;         /* of the first run */
    double end_s;           /* of the last */
    double elapsed_s;       /* while any ran */
    int64_t peak_bytes;     /* of the heaviest run */
    int64_t together_bytes; /* of the runs alive at one moment */
    int64_t at_once;        /* how many those were */
    int64_t ceiling_bytes;  /* of together_bytes */
    int64_t at_peak;        /* this and the rest are flags: 0, 1 or UNKNOWN */
    int64_t running;
    int64_t failed;
};

struct input_file {
    const char *name;
    int64_t bytes;
    int64_t compressed_bytes;
};

struct gpu_use {
    const char *id;
    const char *name;
    int64_t peak_bytes;
    int64_t device_peak_bytes;
    int64_t total_bytes;
    enum gpu_scope scope;
};

struct note {
    const char *code;
    const char *text;
};

struct word_list {
    size_t count;
    const char *const *words;
};

#define TYPE_OF_INTEGER int64_t
#define TYPE_OF_BYTES int64_t
#define TYPE_OF_FLAG int64_t /* 0, 1 or UNKNOWN */
#define TYPE_OF_DECIMAL double
#define TYPE_OF_AMOUNT double    /* may be as large as any size */
#define TYPE_OF_TIMESTAMP double /* seconds since the epoch */
#define TYPE_OF_STRING const char *

struct record {
#define SCALAR(type, name) TYPE_OF_##type name;
#define CHOICE(type, name, ...) enum type name;
#define LIST(type, name, items)
#include "peakmem/record/field_list.h"
#undef SCALAR
#undef CHOICE
#undef LIST

    struct word_list command;
    size_t part_count;
    size_t input_count;
    struct input_file inputs[INPUTS_MAX];
    size_t top_count;
    struct program_use top[TOP_MAX];
    struct part parts[PARTS_MAX];
    size_t gpu_count;
    struct gpu_use gpus[GPUS_MAX];
    size_t note_count;
    struct note notes[NOTES_MAX];

    double timeline_bucket_s;
    struct series timeline;
    struct series timeline_pss;

    /* Holds the strings that were made for this record. */
    size_t kept_length;
    char kept[8192];
};

/* Makes every field unknown. */
void record_init(struct record *record);

/* The copy's strings stay where they are, so `from` must outlive it. */
void record_copy(struct record *to, const struct record *from);

/* Formats a string that lives as long as the record; "" once there is no room. */
PRINTF_LIKE(2) const char *record_keep(struct record *record, const char *format, ...);

void record_add_note(struct record *record, const char *code, const char *text);
#define NOTE(record, code, ...) record_add_note(record, code, record_keep(record, __VA_ARGS__))

/* Whether peakmem measured it. Records of release 1.0.0 do not say, and all are. */
bool record_is_own(const struct record *record);

/* One of several ranks. A launch of one is an ordinary run. */
bool record_is_rank(const struct record *record);

/* Ended with a code other than 0, by a signal, by the time limit, or with a process killed for
 * memory. */
bool record_failed(const struct record *record);

/* A process of it is known to have been killed for its size, by the kernel or by --kill-above. */
static inline bool record_ran_out(const struct record *record)
{
    return record->killed_for == KILLED_FOR_OOM || record->killed_for == KILLED_FOR_KILL_ABOVE;
}

/* The program's name without its folder, also where the command is a shell line. */
struct phrase record_program(const struct record *record);
