#include "peakmem/env/scheduler.h"
#include <sys/resource.h>

enum { JOB_ID_MAX = 128 };

/* "rusage[mem=4096.00]". The unit is the site's: megabytes unless it says otherwise. */
static int64_t lsf_reserved_bytes(environment variables, struct record *record)
{
    const char *request = environment_get(variables, "LSB_EFFECTIVE_RSRCREQ");
    const char *amount = request ? text_after(request, "rusage[") : NULL;
    amount = amount ? amount : "";
    while (*amount && *amount != ']' &&
           !(starts_with(amount, "mem=") && strchr("[:, ", amount[-1])))
        amount++;
    if (*amount != 'm')
        return UNKNOWN;
    amount += strlen("mem=");
    int length = (int)strcspn(amount, ":,/] ");
    const char *unit = environment_get(variables, "LSF_UNIT_FOR_LIMITS");
    int64_t bytes = parse_size(phrase_of("%.*s", length, amount).text);
    if (!known(bytes))
        bytes = parse_size(phrase_of("%.*s%s", length, amount, unit ? unit : "M").text);
    if (starts_with(amount + length, "/task")) {
        record->limit_per_cpu = 1;
        return product_of(bytes, record->cpus);
    }
    /* "mem=4" at a site that counts in gigabytes is not a job of 4 MiB. */
    return bytes >= 100 * MIB ? bytes : UNKNOWN;
}

static void add_lsf(environment variables, struct record *record)
{
    const char *hexadecimal = environment_get(variables, "LSB_CG_MEMLIMIT");
    char *end = NULL;
    int64_t bytes = hexadecimal ? strtoll(hexadecimal, &end, 0) : UNKNOWN;
    bool valid = end && rest_is(end, "") && bytes > 0 && bytes <= QUANTITY_MAX;
    int64_t reserved_bytes = lsf_reserved_bytes(variables, record);
    /* Where memory is counted per task, the variable may hold just one task's share. */
    bool is_one_share = record->limit_per_cpu == 1 && bytes < reserved_bytes;
    record->limit_bytes = valid && !is_one_share ? bytes : reserved_bytes;
}

static void add_grid_engine(environment variables, struct record *record)
{
    const char *per_slot = environment_get(variables, "SGE_HGR_m_mem_free");
    struct rlimit address_space;
    if (per_slot)
        record->limit_bytes = product_of(parse_size(per_slot), record->cpus);
    /* No variable holds h_vmem, but each process gets it, times the slots here, as this limit. */
    else if (getrlimit(RLIMIT_AS, &address_space) == 0 && address_space.rlim_max <= QUANTITY_MAX)
        record->limit_bytes = (int64_t)address_space.rlim_max;
}

/* The value on a ClassAd's line "Name = value", without quotes; else empty. */
static struct phrase ad_value(const char *ad, const char *name)
{
    for (const char *line = ad; line; line = next_line(line)) {
        if (strncasecmp(line, name, strlen(name)) != 0)
            continue;
        const char *at = line + strlen(name);
        at += strspn(at, " \t");
        if (*at != '=')
            continue;
        at += 1 + strspn(at + 1, " \t\"");
        return phrase_of("%.*s", (int)strcspn(at, "\"\r\n"), at);
    }
    return (struct phrase){""};
}

static void add_htcondor(environment variables, struct record *record)
{
    SCOPED(text) buffer = {0};
    const char *ad = site_file(environment_get(variables, "_CONDOR_MACHINE_AD"), &buffer);
    if (!known(record->cpus))
        record->cpus = product_of(parse_count(ad_value(ad, "Cpus").text), 1);
    record->limit_bytes = product_of(parse_count(ad_value(ad, "Memory").text), MIB);

    ad = site_file(environment_get(variables, "_CONDOR_JOB_AD"), &buffer);
    int64_t cluster = parse_count(ad_value(ad, "ClusterId").text);
    int64_t process = parse_count(ad_value(ad, "ProcId").text);
    if (known(cluster) && known(process))
        record->job_id = record_keep(record, "%" PRId64 ".%" PRId64, cluster, process);
    if (!record->user && *ad_value(ad, "Owner").text)
        record->user = record_keep(record, "%s", ad_value(ad, "Owner").text);
    if (*ad_value(ad, "AcctGroup").text)
        record->account = record_keep(record, "%s", ad_value(ad, "AcctGroup").text);
    record->job_start =
        (double)product_of(parse_count(ad_value(ad, "JobCurrentStartDate").text), 1);
}

struct scheduler {
    const char *name;
    const char *job_id;   /* this is set inside its jobs, */
    const char *marks[2]; /* and one of these, where any is named */
    const char *attempt;  /* differs each time that a requeued job starts */
    const char *job_name;
    const char *user;
    const char *account;
    const char *partition;
    const char *nodes;
    const char *time_limit_s;
    const char *array_job_id; /* where there is none, the job's id is the array's */
    const char *array_task_id;
    const char *array_tasks;
    int first_task;
    const char *cpus[2];
    const char *host_file;    /* names a file with the slots on each host */
    const char *host_pairs;   /* or holds them itself */
    bool slots_are_processes; /* each with `cpus` threads; else a slot is a CPU */
    void (*add_rest)(environment, struct record *);
};

/* The first that matches wins. Slurm's compatibility plugin also sets PBS_JOBID, and any of the
 * others may run inside Kubernetes. */
static const struct scheduler SCHEDULERS[] = {
    {.name = "slurm",
     .job_id = "SLURM_JOB_ID",
     .attempt = "SLURM_RESTART_COUNT",
     .job_name = "SLURM_JOB_NAME",
     .user = "SLURM_JOB_USER",
     .account = "SLURM_JOB_ACCOUNT",
     .partition = "SLURM_JOB_PARTITION",
     .array_job_id = "SLURM_ARRAY_JOB_ID",
     .array_task_id = "SLURM_ARRAY_TASK_ID",
     .array_tasks = "SLURM_ARRAY_TASK_COUNT",
     .cpus = {"SLURM_CPUS_ON_NODE", "SLURM_CPUS_PER_TASK"}},
    {.name = "torque",
     .marks = {"PBS_VERSION", "PBS_NUM_PPN"},
     .job_id = "PBS_JOBID",
     .attempt = "PBS_JOBCOOKIE",
     .job_name = "PBS_JOBNAME",
     .user = "PBS_O_LOGNAME",
     .partition = "PBS_QUEUE",
     .nodes = "PBS_NUM_NODES",
     .time_limit_s = "PBS_WALLTIME",
     .array_task_id = "PBS_ARRAYID",
     .cpus = {"PBS_NUM_PPN", "PBS_NP"}},
    {.name = "pbs",
     .job_id = "PBS_JOBID",
     .attempt = "PBS_JOBCOOKIE",
     .job_name = "PBS_JOBNAME",
     .user = "PBS_O_LOGNAME",
     .account = "PBS_ACCOUNT",
     .partition = "PBS_QUEUE",
     .array_task_id = "PBS_ARRAY_INDEX",
     .cpus = {"NCPUS"},
     .host_file = "PBS_NODEFILE",
     .slots_are_processes = true,
     .add_rest = pbs_select_find},
    {.name = "lsf",
     .job_id = "LSB_JOBID",
     .attempt = "LSB_JOBPID",
     .job_name = "LSB_JOBNAME",
     .account = "LSB_PROJECT_NAME",
     .partition = "LSB_QUEUE",
     .array_task_id = "LSB_JOBINDEX",
     .first_task = 1,
     .cpus = {"LSB_DJOB_NUMPROC", "LSB_MAX_NUM_PROCESSORS"},
     .host_pairs = "LSB_MCPU_HOSTS",
     .add_rest = add_lsf},
    {.name = "sge",
     .marks = {"SGE_JOB_SPOOL_DIR"},
     .job_id = "JOB_ID",
     .attempt = "RESTARTED",
     .job_name = "JOB_NAME",
     .account = "SGE_ACCOUNT",
     .partition = "QUEUE",
     .nodes = "NHOSTS",
     .array_task_id = "SGE_TASK_ID",
     .cpus = {"NSLOTS"},
     .host_file = "PE_HOSTFILE",
     .add_rest = add_grid_engine},
    {.name = "htcondor",
     .marks = {"_CONDOR_JOB_AD", "_CONDOR_MACHINE_AD"},
     .attempt = "_CONDOR_SCRATCH_DIR",
     .add_rest = add_htcondor},
    {.name = "kubernetes", .marks = {"KUBERNETES_SERVICE_HOST"}},
};

static const struct scheduler *find_scheduler(environment variables)
{
    const char *self_named = environment_get(variables, "BATCH_SYSTEM");
    EACH_IN (each, SCHEDULERS) {
        bool is_marked = !each->marks[0] || environment_get(variables, each->marks[0]) ||
                         environment_get(variables, each->marks[1]) ||
                         (self_named && rest_is(self_named, each->name));
        if (is_marked && (!each->job_id || environment_get(variables, each->job_id)))
            return each;
    }
    return NULL;
}

/* Every scheduler's ids start with a number: 123, 123.server, 123[4].server. */
static const char *job_id_in(environment variables, const char *name)
{
    const char *id = environment_get(variables, name);
    if (!id || !starts_with_digit(id) || strlen(id) > JOB_ID_MAX)
        return NULL;
    for (const char *at = id; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("._-[]+@", *at))
            return NULL;
    return id;
}

/* Fills the nodes and tasks, and returns the CPUs on this node. */
static int64_t count_cpus(environment variables, const struct scheduler *scheduler,
                          struct record *record)
{
    int64_t cpus = environment_count(variables, scheduler->cpus[0], 1);
    cpus = known(cpus) ? cpus : environment_count(variables, scheduler->cpus[1], 1);
    const char *pairs = environment_get(variables, scheduler->host_pairs);
    struct host_counts counts =
        pairs ? hosts_count(pairs, record->host, true)
              : hosts_count_file(environment_get(variables, scheduler->host_file), record->host);
    if (counts.hosts == 0)
        return scheduler->host_file && record->nodes > 1 ? UNKNOWN : cpus;
    record->nodes = counts.hosts;
    /* A list of one host is of this one, whatever it is called there. */
    int64_t here = counts.hosts == 1 ? counts.slots : counts.here;
    if (!scheduler->slots_are_processes)
        return product_of(here, 1);
    record->job_tasks = counts.slots;
    /* A site may let the threads default to all the CPUs of a chunk that has a process for each. */
    int64_t threads = product_of(max_i64(here, 1), cpus);
    return here == cpus && threads > sysconf(_SC_NPROCESSORS_CONF) ? cpus : threads;
}

void scheduler_describe(environment variables, struct record *record)
{
    /* Looking the name up could hang on a directory server. */
    const char *user = environment_get(variables, "USER");
    record->user = user ? user : environment_get(variables, "LOGNAME");
    const struct scheduler *scheduler = find_scheduler(variables);
    if (!scheduler)
        return;
    record->scheduler = scheduler->name;
    record->job_id = job_id_in(variables, scheduler->job_id);
    record->job_name = environment_get(variables, scheduler->job_name);
    if (environment_get(variables, scheduler->user))
        record->user = environment_get(variables, scheduler->user);
    record->account = environment_get(variables, scheduler->account);
    record->partition = environment_get(variables, scheduler->partition);
    record->nodes = environment_count(variables, scheduler->nodes, 1);
    record->time_limit_s = environment_count(variables, scheduler->time_limit_s, 1);
    record->array_task_id =
        environment_count(variables, scheduler->array_task_id, scheduler->first_task);
    record->array_tasks = environment_count(variables, scheduler->array_tasks, 1);
    record->array_job_id = job_id_in(variables, scheduler->array_job_id);
    if (!scheduler->array_job_id && known(record->array_task_id) && record->job_id)
        record->array_job_id =
            record_keep(record, "%.*s", (int)strcspn(record->job_id, "[-."), record->job_id);
    bool were_given = known(record->cpus);
    int64_t cpus = count_cpus(variables, scheduler, record);
    record->cpus = were_given ? record->cpus : cpus;
    if (scheduler->add_rest)
        scheduler->add_rest(variables, record);
    if (strcmp(scheduler->name, "slurm") == 0) {
        slurm_job_describe(variables, were_given, record);
    } else {
        record->job_cpus = record->cpus;
        record->job_limit_bytes = record->limit_bytes;
    }
    if (known(record->limit_bytes))
        record->limit_source = LIMIT_SCHEDULER;
}

/* A hash, since the variable may hold a path or a secret. */
uint32_t scheduler_attempt(environment variables)
{
    const struct scheduler *scheduler = find_scheduler(variables);
    const char *text = scheduler ? environment_get(variables, scheduler->attempt) : NULL;
    uint32_t hash = 0;
    for (; text && *text; text++)
        hash = hash * 31 + (unsigned char)*text;
    return hash;
}
