#include "peakmem/env/slurm_job.h"

#include <stdlib.h>

#include "peakmem/base/number.h"
#include "peakmem/env/hosts.h"

/* A job with no time limit is given an end a year away. */
static const int64_t UNLIMITED_S = (int64_t)365 * 24 * 3600;

static int64_t mebibytes_in(environment variables, const char *name)
{
    return product_of(environment_count(variables, name, 1), MIB);
}

/* Past 2038 these do not fit a count. */
static int64_t moment_in(environment variables, const char *name)
{
    const char *text = environment_get(variables, name);
    int64_t epoch_s = text ? take_integer(&text, QUANTITY_MAX) : UNKNOWN;
    return epoch_s > 0 && rest_is(text, "") ? epoch_s : UNKNOWN;
}

static void add_times(environment variables, struct record *record)
{
    int64_t start_s = moment_in(variables, "SLURM_JOB_START_TIME");
    int64_t limit_s = moment_in(variables, "SLURM_JOB_END_TIME") - start_s;
    record->job_start = (double)start_s;
    if (known(start_s) && limit_s > 0 && limit_s < UNLIMITED_S)
        record->time_limit_s = limit_s;
}

/* With one thread to a core, some versions count the idle threads too, though --mem-per-cpu is
 * multiplied only by those that are used. */
static int64_t threads_counted_per_cpu(environment variables, bool in_step, int64_t cpus)
{
    const char *hint = environment_get(variables, "SLURM_HINT");
    if (!(hint && rest_is(hint, "nomultithread")) &&
        environment_count(variables, "SLURM_THREADS_PER_CORE", 1) != 1)
        return 1;
    const char *list = in_step ? "SLURM_STEP_TASKS_PER_NODE" : "SLURM_TASKS_PER_NODE";
    int64_t tasks =
        min_known(hosts_count_at(environment_get(variables, list),
                                 or_zero(environment_count(variables, "SLURM_NODEID", 0))),
                  max_i64(environment_count(variables, "SLURM_NTASKS", 1), 1));
    int64_t asked = tasks * max_i64(environment_count(variables, "SLURM_CPUS_PER_TASK", 1), 1);
    for (int64_t threads = 2; threads <= 8; threads *= 2)
        if (cpus % threads == 0 && cpus / threads == asked)
            return threads;
    return 1;
}

/* SLURM_NODEID counts within the step, so the node is found in the job's list by name. */
static int64_t job_cpus_here(environment variables)
{
    int64_t position = hosts_position_of(environment_get(variables, "SLURM_JOB_NODELIST"),
                                         environment_get(variables, "SLURMD_NODENAME"));
    return hosts_count_at(environment_get(variables, "SLURM_JOB_CPUS_PER_NODE"), position);
}

static void add_cpus(environment variables, bool cpus_were_given, struct record *record)
{
    bool in_step = record->step_id != NULL;
    int64_t threads =
        cpus_were_given ? 1 : threads_counted_per_cpu(variables, in_step, record->cpus);
    record->cpus /= threads;
    int64_t all = in_step ? job_cpus_here(variables) : UNKNOWN;
    if (known(all))
        record->job_cpus = max_i64(all / threads, record->cpus);
    else if (!in_step)
        record->job_cpus = record->cpus;
}

/* A step replaces SLURM_NTASKS with its own number, which is the job's only if it fills the job. */
static void add_shape(environment variables, struct record *record)
{
    record->nodes = environment_count(variables, "SLURM_JOB_NUM_NODES", 1);
    int64_t tasks = environment_count(variables, "SLURM_NTASKS", 1);
    if (!record->step_id)
        record->job_tasks = known(tasks) ? tasks : record->nodes;
    else if (known(record->job_cpus) && record->cpus == record->job_cpus &&
             environment_count(variables, "SLURM_STEP_NUM_NODES", 1) == record->nodes)
        record->job_tasks = tasks;
}

/* A step's own --mem is in no variable: SLURM_MEM_PER_NODE stays the job's. */
static void set_memory(environment variables, bool per_cpu, struct record *record)
{
    int64_t bytes = mebibytes_in(variables, per_cpu ? "SLURM_MEM_PER_CPU" : "SLURM_MEM_PER_NODE");
    record->limit_per_cpu = per_cpu;
    record->limit_bytes = per_cpu ? product_of(bytes, record->cpus) : bytes;
    record->job_limit_bytes = per_cpu ? product_of(bytes, record->job_cpus) : bytes;
}

static void add_memory(environment variables, struct record *record)
{
    bool per_cpu = known(mebibytes_in(variables, "SLURM_MEM_PER_CPU"));
    if (per_cpu || known(mebibytes_in(variables, "SLURM_MEM_PER_NODE"))) {
        set_memory(variables, per_cpu, record);
        return;
    }
    record->limit_bytes = product_of(mebibytes_in(variables, "SLURM_MEM_PER_GPU"),
                                     environment_count(variables, "SLURM_GPUS_ON_NODE", 1));
    record->job_limit_bytes = record->step_id ? UNKNOWN : record->limit_bytes;
}

void slurm_job_describe(environment variables, enum slurm_role role, bool cpus_were_given,
                        struct record *record)
{
    if (role != SLURM_NO_STEP)
        record->step_id = environment_get(variables, "SLURM_STEP_ID");
    add_times(variables, record);
    add_cpus(variables, cpus_were_given, record);
    add_shape(variables, record);
    add_memory(variables, record);
}

void slurm_job_settle_memory(environment variables, int64_t cgroup_bytes, struct record *record)
{
    int64_t per_node_bytes = mebibytes_in(variables, "SLURM_MEM_PER_NODE");
    if (record->limit_source == LIMIT_SCHEDULER && known(cgroup_bytes) && known(per_node_bytes) &&
        llabs(per_node_bytes - cgroup_bytes) < llabs(record->job_limit_bytes - cgroup_bytes))
        set_memory(variables, false, record);
}
