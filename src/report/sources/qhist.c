/* NCAR's qhist: a table of finished PBS jobs, whose memory is the total over their nodes. */
#include "peakmem/report/sources/pbs.h"

/* Every heading that holds a blank is listed, so that it can be told from two headings. */
// clang-format off
#define EACH_ROLE(X) \
    X(JOB_ID, "JobID") X(NAME, "JobName") X(USER, "User") X(ACCOUNT, "Account") X(QUEUE, "Queue") \
    X(NODES, "Nodes") X(CPUS, "NCPUs") X(GPUS, "NGPUs") X(STATUS, "ExitStatus|Exit") \
    X(START, "JobStart|Start") X(END, "JobEnd|End|FinishTime|Finish") X(SELECT, "Resources") \
    X(MEMORY, "UsedMem(GB)|UsedMem|Mem(GB)") X(BARE_MEMORY, "Mem") \
    X(LIMIT, "ReqMem(GB)|ReqMem|RMem(GB)|RMem") X(VIRTUAL, "VirtMem(GB)|VirtMem|VMem(GB)|VMem") \
    X(BUSY, "AvgCPU(%)|AvgCPU|CPU(%)|CPU") \
    X(OTHER, "JobSubmit|EligibleTime|NodeList|GPUType|CPUType|MPITasks|CPUTime|CPUPercent|NumRuns|" \
      "Waittime(h)|Waittime(m)|Waittime(s)|Waittime(d)") \
    X(ELAPSED, "Elapsed(h)|Elap(h)|Elapsed|Elap") X(ELAPSED_M, "Elapsed(m)|Elap(m)") \
    X(ELAPSED_S, "Elapsed(s)|Elap(s)") X(ELAPSED_D, "Elapsed(d)|Elap(d)") \
    X(TIME_LIMIT, "Walltime(h)|Wall(h)|Walltime|Wall") X(TIME_LIMIT_M, "Walltime(m)|Wall(m)") \
    X(TIME_LIMIT_S, "Walltime(s)|Wall(s)") X(TIME_LIMIT_D, "Walltime(d)|Wall(d)")
// clang-format on
DEFINE_ROLES(EACH_ROLE);

static double time_in(struct row *row, int first_role)
{
    static const double UNITS_S[] = {3600, 60, 1, 86400};
    for (int i = 0; i < (int)COUNT_OF(UNITS_S); i++)
        if (row_has(row, first_role + i))
            return row_duration(row, first_role + i, UNITS_S[i]);
    return UNKNOWN;
}

/* Its usual dates have no year. */
static double moment_in(struct row *row, int role)
{
    return strlen(row_text(row, role)) > strlen("03-02T17:40") ? row_moment(row, role) : UNKNOWN;
}

/* "0.1" may be nearly 0.15. */
static int64_t rounding_bytes(const char *gibibytes)
{
    const char *point = strpbrk(gibibytes, ".,");
    int64_t bytes = GIB / 2;
    for (size_t digits = point ? strlen(point + 1) : 0; digits > 0 && bytes > 0; digits--)
        bytes /= 10;
    return point ? bytes : 0;
}

static void take_row(struct import *import, struct row *row)
{
    struct record *record = import_begin(import, &QHIST);
    int memory = row_either(row, MEMORY, BARE_MEMORY);
    const char *id = row_text(row, JOB_ID);
    if (!pbs_set_id(import, id) || (row_has(row, JOB_ID) && !starts_with_digit(id)))
        return;
    record->job_name = row_string(row, NAME);
    record->user = row_string(row, USER);
    record->account = row_string(row, ACCOUNT);
    record->partition = row_string(row, QUEUE);
    record->nodes = positive_or_unknown(row_count(row, NODES));
    record->cpus = per_node(positive_or_unknown(row_count(row, CPUS)), record->nodes);
    int64_t gpus = per_node(row_count(row, GPUS), record->nodes);
    record->select = row_string(row, SELECT);
    if (!record->select && gpus > 0 && record->cpus > 0)
        record->select = record_keep(record, "%d:ncpus=%d:ngpus=%d", (int)max_i64(record->nodes, 1),
                                     (int)record->cpus, (int)gpus);

    record->peak_bytes = per_node(row_size(row, memory, GIB), record->nodes);
    if (known(record->peak_bytes))
        record->ceiling_bytes =
            record->peak_bytes + per_node(rounding_bytes(row_text(row, memory)), record->nodes);
    record->limit_bytes = per_node(row_size(row, LIMIT, GIB), record->nodes);
    record->virtual_bytes = per_node(row_size(row, VIRTUAL, GIB), record->nodes);
    record->elapsed_s = time_in(row, ELAPSED);
    record->time_limit_s = positive_or_unknown((int64_t)time_in(row, TIME_LIMIT));
    record->start = moment_in(row, START);
    if (record->start < 0 && moment_in(row, END) > record->elapsed_s && record->elapsed_s >= 0)
        record->start = moment_in(row, END) - record->elapsed_s;
    pbs_set_outcome(row, STATUS, record);
    if (!row->fault.why)
        import_deliver(import);
}

const struct source QHIST = {
    .name = "qhist",
    .syntax = "pbs",
    .can_hide = "qhist's memory is sampled, so it can miss a peak.",
    .is_accounting = true,
    .is_sampled = true,
    .is_mean_of_nodes = true,
    .columns = COLUMNS,
    .key_roles = ROLE(MEMORY) | ROLE(GPUS),
    .has_blanks_in_names = true,
    .take_row = take_row,
    .memory_roles = ROLE(MEMORY) | ROLE(BARE_MEMORY),
    .remedy = "this qhist output has no memory column, so it is skipped. Run qhist -w",
};
