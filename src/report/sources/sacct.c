/* Slurm's accounting: a row for each job, followed by one for each of its steps. */
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "peakmem/base/array.h"
#include "peakmem/base/number.h"
#include "peakmem/report/sources/slurm.h"

// clang-format off
enum {
    JOB_ID, JOB_ID_RAW, JOB_NAME, USER, ACCOUNT, PARTITION, STATE, EXIT_CODE, START, END, ELAPSED,
    ELAPSED_RAW, TIME_LIMIT, TIME_LIMIT_RAW, TOTAL_CPU, NODES, NODE_LIST, TASKS, CPUS, REQ_CPUS,
    REQ_MEM, ALLOC_TRES, REQ_TRES, MAX_RSS, USAGE_TOTAL, USAGE_MAX, OTHER_TEXT, ROLES
};
// clang-format on

static const char *const COLUMNS[ROLES] = {
    [JOB_ID] = "JobID",
    [JOB_ID_RAW] = "JobIDRaw",
    [JOB_NAME] = "JobName",
    [USER] = "User",
    [ACCOUNT] = "Account",
    [PARTITION] = "Partition",
    [STATE] = "State",
    [EXIT_CODE] = "ExitCode",
    [START] = "Start",
    [END] = "End",
    [ELAPSED] = "Elapsed",
    [ELAPSED_RAW] = "ElapsedRaw",
    [TIME_LIMIT] = "Timelimit",
    [TIME_LIMIT_RAW] = "TimelimitRaw|TimelimitR",
    [TOTAL_CPU] = "TotalCPU",
    [NODES] = "NNodes|AllocNodes",
    [NODE_LIST] = "NodeList",
    [TASKS] = "NTasks",
    [CPUS] = "AllocCPUS|NCPUS",
    [REQ_CPUS] = "ReqCPUS",
    [REQ_MEM] = "ReqMem",
    [ALLOC_TRES] = "AllocTRES",
    [REQ_TRES] = "ReqTRES",
    [MAX_RSS] = "MaxRSS",
    [USAGE_TOTAL] = "TRESUsageInTot",
    [USAGE_MAX] = "TRESUsageInMax",
    [OTHER_TEXT] = "SubmitLine|Comment|Constraints",
};

/* Past this many, the refusal asks for the same jobs again instead of listing them. */
enum { LISTED_IDS_BYTES = 200 };

/* The value in a list such as "cpu=4,mem=8G", unless the cell was cut there. */
static const char *resource_in(const char *list, const char *key, size_t *length)
{
    for (const char *at = list; *at && (at = strstr(at, key)); at++) {
        if (at != list && at[-1] != ',')
            continue;
        at += strlen(key);
        *length = strcspn(at, ",+");
        return at[*length] == '+' ? NULL : at;
    }
    return NULL;
}

static int64_t resource_bytes(struct row *row, int role)
{
    size_t length = 0;
    const char *value = resource_in(row_text(row, role), "mem=", &length);
    return value ? row_size_in(row, role, value, length) : UNKNOWN;
}

/* From its own column, or else from the list of resources. */
static int64_t count_in(struct row *row, int role, const char *key)
{
    int64_t count = row_count(row, role);
    size_t length = 0;
    const char *value =
        count > 0 ? NULL
                  : resource_in(row_text(row, row_either(row, ALLOC_TRES, REQ_TRES)), key, &length);
    return positive_or_unknown(value ? take_integer(&value, INT32_MAX) : count);
}

/* "a1,b[01-03,07]" has five. */
static int64_t count_hosts(const char *list)
{
    if (!*list || cell_is_cut(list) || strchr(list, ' '))
        return UNKNOWN;
    int64_t count = 1;
    bool is_in_brackets = false;
    for (const char *at = list; *at;) {
        if (is_in_brackets && starts_with_digit(at)) {
            int64_t first = take_integer(&at, INT32_MAX);
            at += *at == '-';
            count += starts_with_digit(at) ? excess(take_integer(&at, INT32_MAX), first) : 0;
            continue;
        }
        is_in_brackets = *at == '[' || (is_in_brackets && *at != ']');
        count += *at++ == ',';
    }
    return min_i64(count, INT32_MAX);
}

static int64_t nodes_in(struct row *row)
{
    int64_t nodes = count_in(row, NODES, "node=");
    return known(nodes) ? nodes : count_hosts(row_text(row, NODE_LIST));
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

/* Up to Slurm 20.11 ReqMem ends in n (each node) or c (each CPU). Later it is the whole job's. */
static void take_limit(struct row *row, struct record *record)
{
    const char *text = row_text(row, REQ_MEM);
    size_t length = strlen(text);
    int scope = length > 1 && starts_with_digit(text) ? text[length - 1] | 0x20 : 0;
    record->limit_per_cpu = scope == 'c' ? 1 : UNKNOWN;
    int64_t whole_bytes = resource_bytes(row, ALLOC_TRES);
    if (!known(whole_bytes) && (scope == 'c' || scope == 'n')) {
        int64_t bytes = row_size_in(row, REQ_MEM, text, length - 1);
        record->limit_bytes = product_of(bytes, scope == 'c' ? record->cpus : 1);
        return;
    }
    if (!known(whole_bytes) && scope != '?')
        whole_bytes = row_size(row, REQ_MEM, 1);
    record->limit_bytes =
        per_node(known(whole_bytes) ? whole_bytes : resource_bytes(row, REQ_TRES), record->nodes);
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
}

static const char *keep(struct import *import, const struct row *row, int role)
{
    return import_keep(import, row_text(row, role), strlen(row_text(row, role)));
}

/* From the job's own row, or until that comes from its first step's. */
static void describe_job(struct import *import, struct row *row, bool is_own_row)
{
    struct record *record = import_begin(import, &SACCT);
    const char *raw_id = row_text(row, JOB_ID_RAW);
    if (strcspn(raw_id, ".") < strcspn(raw_id, "+") || !cell_is_cut(raw_id))
        record->job_id = import_keep(import, raw_id, strcspn(raw_id, "."));
    slurm_set_id(import, import->sacct.id, strlen(import->sacct.id));
    record->job_name = is_own_row ? keep(import, row, JOB_NAME) : NULL;
    record->user = keep(import, row, USER);
    record->account = keep(import, row, ACCOUNT);
    record->partition = keep(import, row, PARTITION);
    record->nodes = nodes_in(row);
    if (record->nodes == 1 && known(count_hosts(row_text(row, NODE_LIST))))
        record->host = keep(import, row, NODE_LIST);
    record->cpus = per_node(count_in(row, row_either(row, CPUS, REQ_CPUS), "cpu="), record->nodes);
    take_limit(row, record);
    take_outcome(import, row);

    record->start = start_in(row);
    record->elapsed_s = elapsed_in(row, record->start);
    /* From ten days on, these two do not fit their columns. The rest is still of use. */
    if (!cell_is_cut(row_text(row, TOTAL_CPU)))
        record->user_s = row_duration(row, TOTAL_CPU, 0);
    if (record->user_s > 0)
        record->user_s /= (double)max_i64(record->nodes, 1);
    else
        record->user_s = UNKNOWN;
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

static void add_step(struct sacct_job *job, struct row *row, const char *name)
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
        step.start = start_in(row);
        step.elapsed_s = elapsed_in(row, step.start);
    }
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

static void finish_job(struct import *import)
{
    struct sacct_job *job = &import->sacct;
    bool is_due = job->is_open && !job->is_spoiled && !job->never_started;
    if (is_due && !job->has_own_row && import->sacct_has_job_rows) {
        import->on_fault(import->state, job->line,
                         "this step is apart from its job's row, so the job's figure may be too "
                         "low: sort the rows by JobID; skipped");
    } else if (is_due) {
        sacct_add_up_steps(job->steps, job->step_count, &import->record);
        if (job->has_oom_step)
            import->record.killed_for = KILLED_FOR_OOM;
        import_deliver(import);
    }
    *job = (struct sacct_job){.steps = job->steps, .step_capacity = job->step_capacity};
}

/* An id that is cut, as in "1234567_10+", belongs with any that begins so. */
static bool is_same_job(const struct sacct_job *job, const char *id, size_t length)
{
    size_t own_length = strlen(job->id);
    if (length > 0 && id[length - 1] == '+')
        return strncmp(job->id, id, length - 1) == 0;
    return own_length == length && memcmp(job->id, id, length) == 0;
}

static void list_id(struct import *import, const struct row *row, const char *id)
{
    struct text *ids = &import->sacct_refused_ids;
    import->sacct.line = import->sacct.line ? import->sacct.line : row->line;
    if (ids->length <= LISTED_IDS_BYTES && *id && !id[strspn(id, "0123456789_")])
        text_printf(ids, "%s%s", ids->length ? "," : "", id);
}

static void take_row(struct import *import, struct row *row)
{
    struct sacct_job *job = &import->sacct;
    int id_role = row_either(row, JOB_ID, JOB_ID_RAW);
    const char *id = row_text(row, id_role);
    if (!row_has(row, MAX_RSS) && !row_has(row, USAGE_TOTAL) && !row_has(row, USAGE_MAX)) {
        list_id(import, row, id);
        return;
    }
    size_t length = strcspn(id, ".");
    if (*id && (!starts_with_digit(id) || length >= sizeof job->id) &&
        !row_check(row, id_role, "is not a job's id"))
        return;
    /* Where the id does not tell, only steps have memory. */
    const char *step = id[length] ? id + length + 1 : "";
    bool is_told = id[length] || (*id && !cell_is_cut(id));
    step = *step && *step != '+' ? step : row_text(row, JOB_NAME);
    bool has_memory = *row_text(row, row_either(row, MAX_RSS, USAGE_TOTAL));
    bool is_step = is_told ? id[length] == '.' : has_memory || is_single_step(step);

    if (!job->is_open || !is_same_job(job, id, length) || (!is_step && job->has_own_row) ||
        (!*id && !job->has_own_row)) {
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
    import->sacct_has_job_rows |= !is_step;
    if (is_step || has_memory)
        add_step(job, row, is_step ? step : "");
    job->is_spoiled |= row->fault.why != NULL;
}

static void finish(struct import *import)
{
    struct text *ids = &import->sacct_refused_ids;
    if (import->sacct.line && !import->sacct.is_open) {
        bool is_listed = ids->length > 0 && ids->length <= LISTED_IDS_BYTES;
        char what[1024];
        snprintf(what, sizeof what,
                 "this sacct output has no memory column, so it is skipped. %s: sacct -P%s%s -o %s",
                 is_listed ? "Run" : "With the options that chose the jobs, run",
                 is_listed ? " -j " : "", is_listed ? ids->data : "", SACCT_COLUMNS);
        import->on_fault(import->state, import->sacct.line, what);
    }
    text_truncate(ids, 0);
    finish_job(import);
    import->sacct_has_job_rows = false;
}

const struct source SACCT = {
    .name = "sacct",
    .syntax = "slurm",
    .can_hide = "sacct samples, usually every 30 s, so it can miss a peak.",
    .is_accounting = true,
    .columns = COLUMNS,
    .role_count = ROLES,
    .key_roles = ROLE(JOB_ID) | ROLE(JOB_ID_RAW) | ROLE(MAX_RSS),
    .sufficient_roles = ROLE(MAX_RSS),
    .free_text_roles = ROLE(JOB_NAME) | ROLE(OTHER_TEXT),
    .take_row = take_row,
    .finish = finish,
};
