/* A Nextflow trace: a row for each attempt at a task, in human or raw units. */
#include "peakmem/report/sources/row.h"
#include "peakmem/report/sources/source.h"

/* input_size is not Nextflow's own, but people add it. */
// clang-format off
#define EACH_ROLE(X) \
    X(HASH, "hash") X(NATIVE_ID, "native_id") X(NAME, "name") X(PROCESS, "process") \
    X(STATUS, "status") X(EXIT, "exit") X(SUBMIT, "submit") X(START, "start") \
    X(COMPLETE, "complete") X(DURATION, "duration") X(REAL_TIME, "realtime") \
    X(CPU_PERCENT, "%cpu") X(PEAK_RSS, "peak_rss") X(PEAK_VMEM, "peak_vmem") X(LIMIT, "memory") \
    X(TIME_LIMIT, "time") X(CPUS, "cpus") X(QUEUE, "queue") X(HOST, "hostname") \
    X(INPUT_SIZE, "input_size")
// clang-format on
DEFINE_ROLES(EACH_ROLE);

static const double RAW_UNIT_S = 1e-3;

/* Nextflow has Slurm warn a task with SIGUSR2 shortly before its time is up, as LSF does. For
 * memory, LSF sends SIGINT first, and its later signals may leave the task no status at all. */
enum { EXIT_INTERRUPTED = 128 + SIGINT, EXIT_KILLED = 128 + SIGKILL, EXIT_WARNED = 128 + SIGUSR2 };
static const double NEAR_TIME_LIMIT = 0.95;

static bool has_status(const struct row *row, const char *status)
{
    return strcasecmp(row_text(row, STATUS), status) == 0;
}

static void take_outcome(struct row *row, struct record *record)
{
    int64_t code = row_count(row, EXIT);
    record->exit_code = code == INT32_MAX ? UNKNOWN : code;
    record->state = has_status(row, "RUNNING") ? STATE_RUNNING : STATE_EXITED;
    if (has_status(row, "COMPLETED") || has_status(row, "CACHED"))
        record->exit_code = 0;
    if ((has_status(row, "FAILED") || has_status(row, "ABORTED")) && record->exit_code <= 0) {
        record->state = STATE_SIGNALLED;
        record->exit_code = UNKNOWN;
    }
    bool is_late = record->time_limit_s > 0 &&
                   record->elapsed_s >= NEAR_TIME_LIMIT * (double)record->time_limit_s;
    bool left_no_status = has_status(row, "FAILED") && row_has(row, EXIT) &&
                          (!known(code) || code == INT32_MAX) && row_name(row, REAL_TIME);
    bool was_killed = left_no_status || code == EXIT_INTERRUPTED || code == EXIT_KILLED;
    if (code == EXIT_WARNED || ((code > 128 || was_killed) && is_late && record_failed(record)))
        record->killed_for = KILLED_FOR_TIME_LIMIT;
    /* A kill for memory ends Nextflow's own measuring too, so the peak cannot tell against it. */
    else if (was_killed && !has_status(row, "ABORTED") && record_failed(record))
        record->killed_for = KILLED_FOR_OOM;
}

/* A resumed run lists the tasks that it took from its cache again, with their old figures. */
static bool is_repeat(struct import *import, const struct row *row)
{
    const struct record *record = &import->record;
    if (!row_name(row, HASH) || record->exit_code != 0)
        return false;
    struct phrase task = phrase_of("%s %.0f %" PRId64 " %s", row_text(row, HASH), record->elapsed_s,
                                   record->peak_bytes, record->label ? record->label : "");
    return !lookup_add(&import->seen_tasks, task.text, strlen(task.text));
}

static void take_row(struct import *import, struct row *row)
{
    struct record *record = import_begin(import, &NEXTFLOW);
    const char *name = row_text(row, row_either(row, PROCESS, NAME));
    const char *tag = strstr(name, " (");
    record->label = import_keep(import, name, tag ? (size_t)(tag - name) : strlen(name));
    record->job_name = row_name(row, NAME);
    record->job_id = row_name(row, NATIVE_ID);
    record->partition = row_name(row, QUEUE);
    record->host = row_name(row, HOST);
    record->start = row_moment(row, row_name(row, START) ? START : SUBMIT);
    /* "duration" includes the wait in the queue. */
    record->elapsed_s =
        row_duration(row, row_has(row, REAL_TIME) ? REAL_TIME : DURATION, RAW_UNIT_S);
    double percent = row_number(row, CPU_PERCENT);
    if (percent >= 0 && record->elapsed_s >= 0)
        record->user_s = percent / 100 * record->elapsed_s;
    /* "realtime" leaves out the staging of files, which counts toward the time limit. */
    if (row_name(row, START) && record->start >= 0 && record->elapsed_s >= 0)
        record->elapsed_s = max_f64(record->elapsed_s, row_moment(row, COMPLETE) - record->start);
    record->peak_bytes = row_size(row, PEAK_RSS, 1);
    record->virtual_bytes = row_size(row, PEAK_VMEM, 1);
    record->limit_bytes = row_size(row, LIMIT, 1);
    record->time_limit_s = positive_or_unknown((int64_t)row_duration(row, TIME_LIMIT, RAW_UNIT_S));
    record->cpus = positive_or_unknown(row_count(row, CPUS));
    record->input_size = (double)row_size(row, INPUT_SIZE, 1);
    take_outcome(row, record);
    if (!row->fault.why && !has_status(row, "NEW") && !has_status(row, "SUBMITTED") &&
        !is_repeat(import, row))
        import_deliver(import);
}

const struct source NEXTFLOW = {
    .name = "nextflow",
    .syntax = "nextflow",
    .can_hide = "Nextflow's peak_rss is sampled, and counts shared pages repeatedly.",
    .columns = COLUMNS,
    .key_roles = ROLE(PEAK_RSS) | ROLE(NATIVE_ID) | ROLE(REAL_TIME),
    .take_row = take_row,
    .memory_roles = ROLE(PEAK_RSS),
    .remedy = "this Nextflow trace has no memory column, so it is skipped. Add peak_rss to "
              "trace.fields",
};
