/* From what was used to what to ask for. Every request is worked out here. Pure. */
#pragma once

#include "peakmem/job/usage.h"

#define DEFAULT_MARGIN_PERCENT 15.0
#define LARGEST_MARGIN_PERCENT 1000.0

/* Slurm counts its own step daemon against the job, so no margin makes a tiny request safe. */
#define SMALLEST_REQUEST_BYTES (100 * MIB)

/* A shorter run shows only its start-up, both of memory and of CPUs. */
#define SHORTEST_TELLING_RUN_S 10.0

struct policy {
    double margin_percent;
    const struct syntax *syntax;   /* asked for, or NULL */
    const struct syntax *fallback; /* outside a job, or NULL for Slurm's */
};

struct request {
    int64_t bytes; /* on each node. UNKNOWN where no line may be offered */
    int64_t job_bytes;
    int64_t process_bytes;
    int64_t virtual_bytes;
    int64_t per_cpu_bytes; /* at least, whatever their number; and the same for GPUs */
    int64_t per_gpu_bytes;
    int64_t time_s;
    float busy_cpus; /* at its busiest, where that shows how many would do; else UNKNOWN */
    enum basis basis;
};

struct advice {
    struct usage usage;
    struct request request;
    int64_t cpus; /* to ask for, where clearly fewer would do; else UNKNOWN */
    const struct policy *policy;
};

struct advice advice_for(const struct usage *usage, const struct policy *policy);

/* Raises the advice to cover another run too, which has a request. */
void advice_cover(struct advice *advice, const struct request *other);

static inline bool advice_has_line(const struct advice *advice)
{
    return known(advice->request.bytes);
}

/* Whether it comes from a whole run, and is neither a lower bound nor a guess. */
bool advice_is_measured(const struct advice *advice);

/* In a few words, how the request came about: "peak + 18%". */
struct phrase advice_reason(const struct advice *advice, bool of_virtual_size);

enum scope { PER_NODE, WHOLE_JOB, PER_CPU, PER_GPU, PER_PROCESS, VIRTUAL_PER_CPU };

/* The memory to ask for, in whole units, on each of `parts` CPUs or GPUs; 1 for other scopes. */
int64_t request_units(const struct advice *advice, enum scope scope, int64_t parts,
                      int64_t unit_bytes);

/* The roundest size from the margin to 5 points more above the need; never below the smallest. */
int64_t request_size(int64_t need_bytes, const struct policy *policy);

/* With the margin, in whole minutes, at least five. From 1:56 on, :56 to :59 become the hour. */
int64_t request_time_s(double elapsed_s, const struct policy *policy);

/* As many CPUs as keep up with that much work. */
int64_t request_cpus(double busy_cpus);

/* 1.15 for a margin of 15%. */
double margin_factor(const struct policy *policy);
