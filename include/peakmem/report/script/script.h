/* What a job script asks of its scheduler, and where in its text. Pure. */
#pragma once

#include "peakmem/report/script/lines.h"

/* Slurm's default max_script_size. */
#define SCRIPT_BYTES_MAX (4 * MIB)

enum { SETTINGS_MAX = 256 };

enum meaning {
    /* Memory. With IS_VIRTUAL added, the same limit on virtual size. */
    MEMORY_PER_NODE,
    MEMORY_PER_CPU,
    MEMORY_PER_GPU,
    MEMORY_PER_CHUNK,
    MEMORY_PER_JOB,
    MEMORY_PER_PROCESS,
    IS_VIRTUAL = 8,

    TIME_LIMIT = 16,
    TIME_SOFT,   /* the job is signalled after this long */
    TIME_LEAST,  /* may not exceed the limit */
    TIME_SIGNAL, /* the job is signalled this long before its limit */

    CPUS_PER_TASK,
    CPUS_PER_GPU,
    CPUS_PER_JOB,
    TASKS,
    TASKS_PER_NODE,
    NODES,
    CHUNK, /* of PBS Pro's select */
    GPUS_PER_JOB,
    GPUS_PER_NODE,
    GPUS_PER_TASK,
    JOB_NAME,
    ARRAY,
    EXCLUSIVE,
};

struct setting {
    unsigned meaning;
    struct span value; /* without quotes */
    struct span whole; /* the option with its value */
    int64_t number;    /* bytes, seconds or a count; UNKNOWN if it is none */
    int64_t line;
    const char *own_line; /* its start, if nothing else is on it */
    bool is_in_text;      /* in a here-document, where some schedulers read it too */
    bool is_missing;      /* this and the rest are for the memory of a chunk */
    int64_t chunks;
    int64_t chunk_cpus;
};

/* PBS Pro and Torque read a script alike, and differ in which resources they have. */
struct dialect {
    const char *syntax;
    const char *prefix;
    bool may_indent;
    bool reads_past_commands;
    int64_t bare_bytes; /* what a number without a unit counts */
    int64_t bare_s;
    const struct script_option *options;
    const char *time_option; /* this and the rest are for a script that has none */
    const char *memory_option;
    unsigned memory_meaning;
};

enum { DIALECT_SLURM, DIALECT_PBS, DIALECT_LSF, DIALECT_SGE, DIALECT_COUNT };

extern const struct dialect DIALECTS[DIALECT_COUNT];

struct script {
    struct span text;
    const struct dialect *dialect;
    const char *fault;     /* why it cannot be changed, or NULL */
    const char *block_end; /* past the last directive above the first command */
    int64_t ignored_line;  /* the first directive that the scheduler does not read, or 0 */
    bool limits_resident;  /* and not only virtual size */
    struct script_work work;
    size_t count;
    struct setting settings[SETTINGS_MAX];
};

/* The scheduler is the one whose directives the text has; `syntax` decides where it has those of
 * several or none. The text ends in a NUL, may hold others, and must outlive the script. */
void script_read(struct script *script, const struct text *text, const char *syntax);

/* Whether its text is that one. */
bool script_reads(const struct script *script, const struct text *text);

/* The last with that meaning, or NULL. */
const struct setting *script_find(const struct script *script, unsigned meaning);
int64_t script_number(const struct script *script, unsigned meaning, int64_t otherwise);
int64_t script_gpus_on_node(const struct script *script, int64_t nodes);

/* Whether a job of that name may have come from the script at `path`. */
bool script_names_job(const struct script *script, const char *path, const char *job_name);

static inline bool is_memory(const struct setting *setting)
{
    return setting->meaning < TIME_LIMIT;
}

static inline bool script_is(const struct script *script, int dialect)
{
    return script->dialect == &DIALECTS[dialect];
}
