/* Grid Engine's qacct -j: a block of "label value" for each job or array task. */
#include "peakmem/report/sources/history.h"

// clang-format off
#define EACH_ROLE(X) \
    X(JOB_ID, "jobnumber") X(TASK, "taskid") X(NAME, "jobname") X(OWNER, "owner") \
    X(ACCOUNT, "project") X(QUEUE, "qname") X(HOST, "hostname") X(START, "start_time") \
    X(ENVIRONMENT, "granted_pe") X(SLOTS, "slots") X(FAILED, "failed") \
    X(EXIT_STATUS, "exit_status") X(ELAPSED, "ru_wallclock") X(CPU_TIME, "cpu") \
    X(PROCESS_RSS, "ru_maxrss") X(RSS, "maxrss") X(VIRTUAL, "maxvmem") \
    X(REQUESTS, "category|hard_resources")
// clang-format on
DEFINE_ROLES(EACH_ROLE);

/* The one code for every limit that Grid Engine enforces, and what a shell adds to a signal. */
enum { OVER_A_LIMIT = 37, SIGNALLED = 128 };

/* From "-l h_rt=3600,h_vmem=4G -pe smp 4". Empty where it is missing. */
static struct phrase request_in(const struct row *row, const char *key)
{
    const char *value = text_after(row_text(row, REQUESTS), key);
    return phrase_until(value && starts_with_digit(value) ? value : "", ", ");
}

/* Univa's and Altair's builds put the month first. */
static double start_in(struct row *row)
{
    struct tm local = {.tm_isdst = -1};
    if (strptime(row_text(row, START), "%m/%d/%Y %T", &local))
        return max_f64((double)mktime(&local), UNKNOWN);
    return starts_with(row_text(row, START), "-/-") ? UNKNOWN : row_moment(row, START);
}

static void take_memory(struct row *row, struct record *record)
{
    struct phrase limit = request_in(row, "h_vmem=");
    record->limit_bytes = product_of(row_size_in(row, REQUESTS, limit.text, strlen(limit.text)),
                                     max_i64(record->cpus, 1));
    record->virtual_bytes = row_size(row, VIRTUAL, 1);
    /* Some builds add a unit to ru_maxrss as if its KiB were bytes. */
    int64_t process_bytes = product_of(row_size(row, PROCESS_RSS, 1), KIB);
    record->largest_process_bytes = process_bytes;
    record->peak_bytes = max_i64(row_size(row, RSS, 1), process_bytes);

    /* Son of Grid Engine, which writes "GB" and no maxrss, puts resident memory in maxvmem, while
     * its h_vmem still refuses memory that is only reserved. So the limit cannot be lowered. */
    bool is_resident = !row_has(row, RSS) && ends_with(row_text(row, VIRTUAL), "B");
    if (is_resident || record->virtual_bytes < record->peak_bytes) {
        record->peak_bytes = max_i64(record->peak_bytes, record->virtual_bytes);
        record->virtual_bytes = UNKNOWN;
        record->coverage = known(record->limit_bytes) ? COVERAGE_GAPS : COVERAGE_UNKNOWN;
    }

    /* Without maxrss only maxvmem, which is no smaller, covers several processes. */
    bool is_one_process = record->cpus <= 1 && record->user_s <= 1.2 * record->elapsed_s + 1;
    if (!known(record->peak_bytes))
        record->peak_bytes = record->virtual_bytes;
    else if (!known(row_size(row, RSS, 1)) && (!is_one_process || record_failed(record)))
        record->ceiling_bytes = max_i64(record->virtual_bytes, record->peak_bytes);
    const char *environment = row_text(row, ENVIRONMENT);
    if (record->cpus > 1 && (strcasestr(environment, "mpi") || strstr(environment, "orte")))
        record->coverage = COVERAGE_ONE_TASK;
}

static void take_outcome(struct row *row, struct record *record)
{
    const char *why = row_text(row, FAILED);
    const char *status = row_text(row, EXIT_STATUS);
    int64_t failure = take_integer(&why, INT32_MAX);
    int64_t code = take_integer(&status, INT32_MAX);
    record->state = failure > 0 ? STATE_SIGNALLED : STATE_EXITED;
    record->exit_code = failure > 0 ? UNKNOWN : code;
    record->signal =
        failure > 0 && code > SIGNALLED && code <= SIGNALLED + 64 ? code - SIGNALLED : UNKNOWN;

    bool is_late = record->time_limit_s > 0 && record->elapsed_s >= (double)record->time_limit_s;
    bool names_time = strstr(why, "h_rt");
    bool names_memory = strstr(why, "mem");
    if (failure > 0 && (is_late || (names_time && !names_memory)))
        record->killed_for = KILLED_FOR_TIME_LIMIT;
    else if (failure == OVER_A_LIMIT ? record->time_limit_s > 0 && !*request_in(row, "h_cpu=").text
                                     : names_memory)
        record->killed_for = KILLED_FOR_OOM;
}

static void take_row(struct import *import, struct row *row)
{
    struct record *record = import_begin(import, &QACCT);
    record->job_id = row_string(row, JOB_ID);
    record->array_task_id = positive_or_unknown(parse_count(row_text(row, TASK)));
    record->array_job_id = known(record->array_task_id) ? record->job_id : NULL;
    record->job_name = row_string(row, NAME);
    record->user = row_string(row, OWNER);
    record->account = row_name(row, ACCOUNT);
    record->partition = row_string(row, QUEUE);
    record->host = row_string(row, HOST);
    record->cpus = positive_or_unknown(row_count(row, SLOTS));
    record->start = start_in(row);
    record->elapsed_s = row_duration(row, ELAPSED, 1);
    record->user_s = row_duration(row, CPU_TIME, 1);
    record->time_limit_s =
        positive_or_unknown((int64_t)job_log_duration(request_in(row, "h_rt=").text));
    take_outcome(row, record);
    take_memory(row, record);
    if (record->state == STATE_SIGNALLED && !record->killed_for && known(record->limit_bytes) &&
        max_i64(record->virtual_bytes, record->peak_bytes) >= record->limit_bytes)
        record->killed_for = KILLED_FOR_OOM;
    if (!row->fault.why)
        import_deliver(import);
}

const struct source QACCT = {
    .name = "qacct",
    .syntax = "sge",
    .can_hide = "qacct samples, so it can miss a peak.",
    .when_partial = "qacct may leave out other hosts, or memory that is only reserved, which "
                    "h_vmem counts: run it under peakmem.",
    .is_accounting = true,
    .is_sampled = true,
    .columns = COLUMNS,
    .label_mark = " ",
    .key_roles =
        ROLE(QUEUE) | ROLE(NAME) | ROLE(JOB_ID) | ROLE(ELAPSED) | ROLE(PROCESS_RSS) | ROLE(VIRTUAL),
    .sufficient_roles = ROLE(ELAPSED) | ROLE(PROCESS_RSS) | ROLE(VIRTUAL),
    .take_row = take_row,
};
