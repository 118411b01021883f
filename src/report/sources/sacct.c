/* Slurm's accounting: a row for each job, followed by one for each of its steps. sstat prints the
 * same columns for the steps that are running. */
#include "peakmem/report/sources/slurm.h"

// clang-format off
#define EACH_ROLE(X) \
    X(JOB_ID, "JobID") X(JOB_ID_RAW, "JobIDRaw") X(JOB_NAME, "JobName") X(USER, "User") \
    X(ACCOUNT, "Account") X(PARTITION, "Partition") X(STATE, "State") X(EXIT_CODE, "ExitCode") \
    X(START, "Start") X(END, "End") X(ELAPSED, "Elapsed") X(ELAPSED_RAW, "ElapsedRaw") \
    X(TIME_LIMIT, "Timelimit") X(TIME_LIMIT_RAW, "TimelimitRaw|TimelimitR") \
    X(TOTAL_CPU, "TotalCPU") X(NODES, "NNodes|AllocNodes") X(NODE_LIST, "NodeList") \
    X(TASKS, "NTasks") X(CPUS, "AllocCPUS|NCPUS") X(REQ_CPUS, "ReqCPUS") X(REQ_MEM, "ReqMem") \
    X(ALLOC_TRES, "AllocTRES") X(REQ_TRES, "ReqTRES") X(MAX_RSS, "MaxRSS") \
    X(USAGE_TOTAL, "TRESUsageInTot") X(USAGE_MAX, "TRESUsageInMax") \
    X(OTHER_SIZE, "MaxVMSize|AveVMSize|AveRSS") X(SUBMIT_LINE, "SubmitLine") \
    X(OTHER_TEXT, "Comment|Constraints")
// clang-format on
DEFINE_ROLES(EACH_ROLE);

/* The value in a list such as "cpu=4,mem=8G", unless the cell was cut there. */
static struct slice resource_in(const char *list, const char *key)
{
    for (const char *at = list; *at && (at = strstr(at, key)); at++) {
        if (at != list && at[-1] != ',')
            continue;
        at += strlen(key);
        size_t length = strcspn(at, ",+");
        return (struct slice){at[length] == '+' ? NULL : at, length};
    }
    return (struct slice){0};
}

static int64_t resource_bytes(struct row *row, int role)
{
    struct slice value = resource_in(row_text(row, role), "mem=");
    return value.start ? row_size_in(row, role, value.start, value.length) : UNKNOWN;
}

static int64_t resource_count(const struct row *row, int role, const char *key)
{
    const char *value = resource_in(row_text(row, role), key).start;
    return value ? positive_or_unknown(take_integer(&value, INT32_MAX)) : UNKNOWN;
}

/* From its own column, or else from the list of resources. */
static int64_t count_in(struct row *row, int role, const char *key)
{
    int64_t count = row_count(row, role);
    return count > 0 ? count : resource_count(row, row_either(row, ALLOC_TRES, REQ_TRES), key);
}

static int64_t nodes_in(struct row *row)
{
    int64_t nodes = count_in(row, NODES, "node=");
    return known(nodes) ? nodes : slurm_count_hosts(row_text(row, NODE_LIST));
}

static double elapsed_in(struct row *row, double start)
{
    if (row_has(row, ELAPSED_RAW) || row_has(row, ELAPSED))
        return row_has(row, ELAPSED_RAW) ? row_duration(row, ELAPSED_RAW, 1)
                                         : row_duration(row, ELAPSED, 0);
    double end = row_moment(row, END);
    return start >= 0 && end >= start ? end - start : UNKNOWN;
}

static double start_in(struct row *row)
{
    if (row_has(row, START))
        return row_moment(row, START);
    double end = row_moment(row, END);
    double elapsed_s = end >= 0 ? elapsed_in(row, UNKNOWN) : UNKNOWN;
    return elapsed_s >= 0 ? end - elapsed_s : UNKNOWN;
}

/* Under --hint=nomultithread a job is given all the threads of each core, and memory for one. Its
 * memory shows how many count; where it does not, the fewer are the safe choice. */
static int64_t threads_in(struct row *row, int64_t asked_bytes, int64_t per_cpu_bytes)
{
    enum { THREADS_MAX = 8 };
    int64_t given = count_in(row, CPUS, "cpu=");
    int64_t counted = max_i64(row_count(row, REQ_CPUS), resource_count(row, REQ_TRES, "cpu="));
    int64_t given_bytes = resource_bytes(row, ALLOC_TRES);
    if (known(given_bytes) && known(per_cpu_bytes))
        counted = given_bytes / per_cpu_bytes;
    else if (known(asked_bytes) && given_bytes > asked_bytes)
        counted =
            (int64_t)min_f64((double)counted * ratio(given_bytes, asked_bytes) + 0.5, INT32_MAX);
    return counted > 0 && given > 0 && given % counted == 0 && given / counted <= THREADS_MAX
               ? given / counted
               : 1;
}

/* Up to Slurm 20.11 ReqMem ends in n (each node) or c (each CPU). Later it is the whole job's. */
static void take_limit(struct import *import, struct row *row)
{
    struct record *record = &import->record;
    const char *text = row_text(row, REQ_MEM);
    size_t length = strlen(text);
    int scope = length > 1 && starts_with_digit(text) ? text[length - 1] | 0x20 : 0;
    /* Until it has a job's request, Slurm prints the largest number that it has. */
    scope = starts_with(text, "18446744073709") ? '?' : scope;
    bool has_scope = scope == 'c' || scope == 'n';
    int64_t each_bytes = has_scope ? row_size_in(row, REQ_MEM, text, length - 1) : UNKNOWN;
    int64_t asked_bytes = has_scope || scope == '?' ? UNKNOWN : row_size(row, REQ_MEM, 1);
    asked_bytes = known(asked_bytes) ? asked_bytes : resource_bytes(row, REQ_TRES);
    int64_t given_bytes = resource_bytes(row, ALLOC_TRES);
    int64_t threads = threads_in(row, asked_bytes, scope == 'c' ? each_bytes : UNKNOWN);
    import->sacct.threads = threads;

    if (scope == 'c' || strstr(row_text(row, SUBMIT_LINE), "--mem-per-cpu"))
        record->limit_per_cpu = 1;
    record->limit_bytes =
        known(given_bytes) || !has_scope
            ? per_node(known(given_bytes) ? given_bytes : asked_bytes, record->nodes)
            : product_of(each_bytes, scope == 'c' ? record->cpus / threads : 1);

    /* No other column tells whether the job asked for each GPU. */
    record->job_gpus = positive_or_unknown(resource_count(row, ALLOC_TRES, "gres/gpu=") /
                                           max_i64(record->nodes, 1));
    if (strstr(row_text(row, SUBMIT_LINE), "--mem-per-gpu"))
        record->limit_gpus = record->job_gpus;
}

static void take_outcome(struct import *import, struct row *row)
{
    struct record *record = &import->record;
    const char *code = row_text(row, EXIT_CODE);
    record->exit_code = take_integer(&code, INT32_MAX);
    code += *code == ':';
    record->signal = take_integer(&code, INT32_MAX);
    enum slurm_state state = slurm_state_in(row, STATE);
    slurm_set_outcome(record, state);
    import->sacct.never_started =
        state == SLURM_PENDING || strcasecmp(row_text(row, START), "None") == 0;
    if (state == SLURM_PENDING)
        import_count_waiting(import);
}

static const char *keep(struct import *import, const struct row *row, int role)
{
    return import_keep(import, row_text(row, role), strlen(row_text(row, role)));
}

/* Returns where the list is kept, or 0. */
static size_t keep_hosts(struct sacct_job *job, const struct row *row)
{
    const char *list = row_text(row, NODE_LIST);
    text_add_char(&job->host_lists, '\0');
    size_t place = job->host_lists.length;
    text_add(&job->host_lists, list);
    return *list && !job->host_lists.failed ? place : 0;
}

/* sstat has no rows for jobs, and none of the columns that describe one. */
static bool is_sstats(const struct import *import, const struct row *row)
{
    for (int role = JOB_NAME; role <= REQ_TRES; role++)
        if (row_has(row, role) && role != NODE_LIST && role != TASKS && role != ALLOC_TRES)
            return false;
    bool has_ids = row_has(row, JOB_ID) || row_has(row, JOB_ID_RAW);
    return !import->sacct_has_job_rows && (has_ids || !row->follows_blank);
}

/* From the job's own row, or until that comes from its first step's. */
static void describe_job(struct import *import, struct row *row, bool is_own_row)
{
    bool is_live = !is_own_row && is_sstats(import, row);
    struct record *record = import_begin(import, is_live ? &SSTAT : &SACCT);
    const char *raw_id = row_text(row, JOB_ID_RAW);
    if (strcspn(raw_id, ".") < strcspn(raw_id, "+") || !cell_is_cut(raw_id))
        record->job_id = import_keep(import, raw_id, strcspn(raw_id, "."));
    slurm_set_id(import, import->sacct.id, strlen(import->sacct.id));
    record->job_name = is_own_row ? keep(import, row, JOB_NAME) : NULL;
    record->user = keep(import, row, USER);
    record->account = keep(import, row, ACCOUNT);
    record->partition = keep(import, row, PARTITION);
    record->nodes = nodes_in(row);
    if (record->nodes == 1 && known(slurm_count_hosts(row_text(row, NODE_LIST))))
        record->host = keep(import, row, NODE_LIST);
    record->cpus = per_node(count_in(row, row_either(row, CPUS, REQ_CPUS), "cpu="), record->nodes);
    if (record->nodes > 1)
        import->sacct.script_hosts = keep_hosts(&import->sacct, row);
    take_limit(import, row);
    take_outcome(import, row);
    if (is_live)
        record->state = STATE_RUNNING;

    record->start = start_in(row);
    record->elapsed_s = elapsed_in(row, record->start);
    /* From ten days on, these two do not fit their columns. The rest is still of use. */
    double cpu_s =
        cell_is_cut(row_text(row, TOTAL_CPU)) ? UNKNOWN : row_duration(row, TOTAL_CPU, 0);
    record->user_s = cpu_s > 0 ? cpu_s / (double)max_i64(record->nodes, 1) : UNKNOWN;
    int limit = row_either(row, TIME_LIMIT_RAW, TIME_LIMIT);
    if (starts_with_digit(row_text(row, limit)) && !cell_is_cut(row_text(row, limit)))
        record->time_limit_s = positive_or_unknown(
            (int64_t)row_duration(row, limit, limit == TIME_LIMIT_RAW ? 60 : 0));
}

static bool is_single_step(const char *name)
{
    static const char *const NAMES[] = {"batch", "extern", "interactive"};
    size_t length = strcspn(name, "+");
    for (size_t i = 0; i < COUNT_OF(NAMES) && length > 0; i++)
        if (strncasecmp(name, NAMES[i], length) == 0 && (name[length] || !NAMES[i][length]))
            return true;
    return false;
}

static void add_step(struct sacct_job *job, struct row *row, const char *name,
                     struct record *record)
{
    bool is_single = is_single_step(name);
    struct sacct_step step = {
        .is_single = is_single,
        .is_script = is_single && (*name | 0x20) == 'b',
        .cpus = count_in(row, CPUS, "cpu="),
        .largest_task_bytes =
            row_has(row, MAX_RSS) ? row_size(row, MAX_RSS, 1) : resource_bytes(row, USAGE_MAX),
        .total_bytes = resource_bytes(row, USAGE_TOTAL),
    };
    if (!is_single) {
        step.tasks = row_count(row, TASKS);
        step.nodes = nodes_in(row);
        /* All that sstat lists are running at this moment. */
        bool is_live = record->source == SSTAT.name;
        step.start = is_live ? 0 : start_in(row);
        step.elapsed_s = is_live ? 1 : elapsed_in(row, step.start);
        step.is_mpi_daemon = is_listed(row_text(row, JOB_NAME), "orted prted");
        step.hosts = step.nodes < record->nodes ? keep_hosts(job, row) : 0;
    } else if (step.is_script && record->nodes > 1 && *row_text(row, NODE_LIST)) {
        job->script_hosts = keep_hosts(job, row);
    }
    /* Without a row of its own, a job is at least as wide and as long as each step. */
    if (!job->has_own_row && !is_single && record->source != SSTAT.name) {
        record->nodes = max_i64(record->nodes, step.nodes);
        record->elapsed_s = max_f64(record->elapsed_s, step.elapsed_s);
    }
    if (row->unended_column == row->column_of[TASKS] && step.tasks > 0 &&
        10 * step.tasks <= step.cpus && row->unended_column)
        row_check(row, TASKS, UNENDED);
    int listed = row_either(row, USAGE_TOTAL, USAGE_MAX);
    if (!row_has(row, MAX_RSS) && !known(max_i64(step.total_bytes, step.largest_task_bytes)) &&
        cell_is_cut(row_text(row, listed)))
        row_check(row, listed, "is cut short");
    job->has_oom_step |= slurm_state_in(row, STATE) == SLURM_OUT_OF_MEMORY;
    struct sacct_step *steps =
        array_grow(job->steps, job->step_count, &job->step_capacity, sizeof step);
    if (steps) {
        job->steps = steps;
        steps[job->step_count++] = step;
    } else {
        row->fault = (struct fault){"memory ran out"};
    }
}

static void deliver_job(struct import *import)
{
    struct sacct_job *job = &import->sacct;
    struct record *record = &import->record;
    sacct_add_up_steps(job, record);
    if (job->threads > 1 && record->cpus >= job->threads) {
        record->cpus /= job->threads;
        record->step_per_cpu_bytes = product_of(record->step_per_cpu_bytes, job->threads);
    }
    if (job->has_oom_step)
        record->killed_for = KILLED_FOR_OOM;
    /* A kill for memory shows that the job needs more than its limit, even without a figure. */
    if (job->has_memory_column ||
        (record->killed_for == KILLED_FOR_OOM && known(record->limit_bytes)))
        import_deliver(import);
    else
        import_refuse(
            import, job->line,
            record_keep(
                record,
                "this output has no MaxRSS column, so its jobs have no figure. Run peakmem-report "
                "--job=%s, or --since=DATE, or sacct -P -o " SACCT_COLUMNS,
                record->job_id ? record->job_id : "ID"));
}

static void finish_job(struct import *import)
{
    struct sacct_job *job = &import->sacct;
    bool is_due = job->is_open && !job->is_spoiled && !job->never_started;
    if (is_due && !job->has_own_row && import->sacct_has_job_rows && job->has_memory_column) {
        import->on_fault(import->state, job->line,
                         "this step is apart from its job's row, so the job's figure may be too "
                         "low: sort the rows by JobID; skipped");
    } else if (is_due) {
        deliver_job(import);
    }
    text_truncate(&job->host_lists, 0);
    *job = (struct sacct_job){
        .host_lists = job->host_lists, .steps = job->steps, .step_capacity = job->step_capacity};
}

/* An id that is cut, as in "1234567_10+", belongs with any that begins so. */
static bool is_same_job(const struct sacct_job *job, const char *id, size_t length)
{
    if (length > 0 && id[length - 1] == '+')
        return strncmp(job->id, id, length - 1) == 0;
    return strncmp(job->id, id, length) == 0 && !job->id[length];
}

static void take_row(struct import *import, struct row *row)
{
    struct sacct_job *job = &import->sacct;
    int id_role = row_either(row, JOB_ID, JOB_ID_RAW);
    const char *id = row_text(row, id_role);
    size_t length = strcspn(id, ".");
    if (*id && (!starts_with_digit(id) || length >= sizeof job->id) &&
        !row_check(row, id_role, "is not a job's id"))
        return;
    /* Where the id does not tell, only steps have memory. */
    const char *step = id[length] ? id + length + 1 : "";
    bool is_told = id[length] || (*id && !cell_is_cut(id));
    step = *step && *step != '+' ? step : row_text(row, JOB_NAME);
    bool has_memory =
        *row_text(row, row_either(row, MAX_RSS, row_either(row, USAGE_TOTAL, USAGE_MAX)));
    bool is_step = is_told ? id[length] == '.'
                           : has_memory || *row_text(row, OTHER_SIZE) || is_single_step(step);
    bool is_script = is_step && strcasecmp(step, "batch") == 0;

    if (!job->is_open || !is_same_job(job, id, length) || (!is_step && job->has_own_row) ||
        (!*id && !job->has_own_row && (!is_step || (is_script && job->has_script)))) {
        finish_job(import);
        job->line = row->line;
    }
    if (!job->is_open || !is_step) {
        memcpy(job->id, id, length);
        job->id[length] = '\0';
        describe_job(import, row, !is_step);
    }
    job->is_open = true;
    job->has_own_row |= !is_step;
    job->has_script |= is_script;
    job->has_memory_column =
        row_has(row, MAX_RSS) || row_has(row, USAGE_TOTAL) || row_has(row, USAGE_MAX);
    import->sacct_has_job_rows |= !is_step;
    if (is_step || has_memory)
        add_step(job, row, is_step ? step : "", &import->record);
    job->is_spoiled |= row->fault.why != NULL;
}

static void finish(struct import *import)
{
    finish_job(import);
    import->sacct_has_job_rows = false;
}

#define NO_TASK_COUNT                                                                              \
    "The number of tasks is unknown, so a node may have held many times this: peakmem-report "     \
    "--job=ID asks for it."

const struct source SSTAT = {
    .name = "sstat",
    .syntax = "slurm",
    .when_partial = NO_TASK_COUNT,
    .is_accounting = true,
    .is_sampled = true,
};

const struct source SACCT = {
    .name = "sacct",
    .syntax = "slurm",
    .can_hide = "sacct samples, usually every 30 s, so it can miss a peak.",
    .when_partial = NO_TASK_COUNT,
    .when_unknown =
        "sacct has no figure: the work was too brief, or -X hid the steps. Run it under peakmem.",
    .is_accounting = true,
    .is_sampled = true,
    .columns = COLUMNS,
    .key_roles = ROLE(JOB_ID) | ROLE(JOB_ID_RAW) | ROLE(MAX_RSS) | ROLE(REQ_MEM) |
                 ROLE(USAGE_TOTAL) | ROLE(OTHER_SIZE),
    .sufficient_roles = ROLE(MAX_RSS) | ROLE(USAGE_TOTAL) | ROLE(OTHER_SIZE),
    .free_text_roles = ROLE(JOB_NAME) | ROLE(SUBMIT_LINE) | ROLE(OTHER_TEXT),
    .take_row = take_row,
    .finish = finish,
};
