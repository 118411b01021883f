#include "peakmem/env/scheduler.h"

/* A job with no time limit is given an end a year away. */
static const int64_t UNLIMITED_S = (int64_t)365 * 24 * 3600;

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

static void add_cpus(environment variables, bool cpus_were_given, struct record *record)
{
    bool in_step = record->step_id != NULL;
    int64_t threads =
        cpus_were_given ? 1 : threads_counted_per_cpu(variables, in_step, record->cpus);
    record->cpus /= threads;
    /* SLURM_NODEID counts within the step, so the node is found in the job's list by name. */
    int64_t position = hosts_position_of(environment_get(variables, "SLURM_JOB_NODELIST"),
                                         environment_get(variables, "SLURMD_NODENAME"));
    int64_t all = hosts_count_at(environment_get(variables, "SLURM_JOB_CPUS_PER_NODE"), position);
    if (!in_step || known(all))
        record->job_cpus = in_step ? max_i64(all / threads, record->cpus) : record->cpus;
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

/* Slurm before 21.08 only lists them. */
static int64_t gpus_listed(environment variables, const char *name)
{
    int64_t count = 0;
    for (const char *at = environment_get(variables, name); at; at = strchr(at + 1, ','))
        count++;
    return product_of(count, 1);
}

/* Takes the first form that is set, or the one nearest to the limit on the job's cgroup. A step's
 * own --mem is in no variable: SLURM_MEM_PER_NODE stays the job's. */
static void add_memory(environment variables, int64_t cgroup_bytes, struct record *record)
{
    int64_t gpus = environment_count(variables, "SLURM_GPUS_ON_NODE", 1);
    if (!known(gpus))
        gpus = gpus_listed(variables, record->step_id ? "SLURM_STEP_GPUS" : "SLURM_JOB_GPUS");
    const struct {
        const char *name;
        int64_t count; /* in this step */
        int64_t job_count;
    } forms[] = {
        {"SLURM_MEM_PER_CPU", record->cpus, record->job_cpus},
        {"SLURM_MEM_PER_NODE", 1, 1},
        {"SLURM_MEM_PER_GPU", gpus,
         record->step_id ? gpus_listed(variables, "SLURM_JOB_GPUS") : gpus},
    };
    int64_t least_gap_bytes = INT64_MAX;
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        int64_t bytes = product_of(environment_count(variables, forms[i].name, 1), MIB);
        int64_t job_bytes = product_of(bytes, forms[i].job_count);
        int64_t gap_bytes = known(cgroup_bytes) ? llabs(job_bytes - cgroup_bytes) : 0;
        if (!known(bytes) || gap_bytes >= least_gap_bytes)
            continue;
        least_gap_bytes = gap_bytes;
        record->limit_per_cpu = ends_with(forms[i].name, "CPU");
        record->limit_gpus = ends_with(forms[i].name, "GPU") ? max_i64(gpus, 1) : UNKNOWN;
        record->limit_bytes = product_of(bytes, forms[i].count);
        record->job_limit_bytes = job_bytes;
    }
}

void slurm_job_describe(environment variables, bool cpus_were_given, struct record *record)
{
    if (slurm_role(variables) != SLURM_NO_STEP)
        record->step_id = environment_get(variables, "SLURM_STEP_ID");
    add_times(variables, record);
    add_cpus(variables, cpus_were_given, record);
    add_shape(variables, record);
    add_memory(variables, UNKNOWN, record);
}

void slurm_job_settle_memory(environment variables, int64_t cgroup_bytes, struct record *record)
{
    if (record->limit_source == LIMIT_SCHEDULER && compare_strings(record->scheduler, "slurm") == 0)
        add_memory(variables, cgroup_bytes, record);
}
