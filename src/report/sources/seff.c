/* Slurm's seff: labelled lines about one job, without its name or time limit. */
#include "peakmem/report/sources/slurm.h"

// clang-format off
#define EACH_ROLE(X) \
    X(JOB_ID, "Job ID") X(ARRAY_ID, "Array Job ID") X(CLUSTER, "Cluster") X(USER, "User/Group") \
    X(STATE, "State") X(NODES, "Nodes") X(CPUS, "Cores per node|Cores") \
    X(CPU_TIME, "CPU Utilized") X(ELAPSED, "Job Wall-clock time") X(MEMORY, "Memory Utilized") \
    X(EFFICIENCY, "Memory Efficiency")
// clang-format on
DEFINE_ROLES(EACH_ROLE);

/* A size that a remark in brackets may follow. Unlike sacct, seff always writes a unit. */
static int64_t size_at(struct row *row, int role, const char *text)
{
    size_t length = strcspn(text, "(");
    while (length > 0 && text[length - 1] == ' ')
        length--;
    if (length > 0 && starts_with_digit(text + length - 1))
        row_check(row, role, "has no unit");
    return row_size_in(row, role, text, length);
}

static void take_row(struct import *import, struct row *row)
{
    struct record *record = import_begin(import, &SEFF);
    enum slurm_state state = slurm_state_in(row, STATE);
    record->exit_code = count_after(row_text(row, STATE), "exit code");
    slurm_set_outcome(record, state);
    record->job_id = row_string(row, JOB_ID);
    slurm_set_id(import, row_text(row, ARRAY_ID), strlen(row_text(row, ARRAY_ID)));
    record->user = import_keep(import, row_text(row, USER), strcspn(row_text(row, USER), "/"));
    record->nodes = max_i64(row_count(row, NODES), 1);
    record->cpus = positive_or_unknown(row_count(row, CPUS));
    record->elapsed_s = row_duration(row, ELAPSED, 0);
    double cpu_s = row_duration(row, CPU_TIME, 0);
    record->user_s = cpu_s > 0 ? cpu_s / (double)record->nodes : UNKNOWN;

    /* Both sizes are the whole job's. */
    record->peak_bytes = per_node(size_at(row, MEMORY, row_text(row, MEMORY)), record->nodes);
    const char *limit = text_after(row_text(row, EFFICIENCY), " of ");
    if (limit) {
        record->limit_bytes = per_node(size_at(row, EFFICIENCY, limit), record->nodes);
        record->limit_per_cpu = strstr(limit, "/core") ? 1 : UNKNOWN;
    } else if (starts_with_digit(row_text(row, EFFICIENCY))) {
        row_check(row, EFFICIENCY, "lacks the limit, as in \"50% of 8.00 GB\"");
    }
    import->waiting_jobs += state == SLURM_PENDING;
    if (!row->fault.why && state != SLURM_PENDING)
        import_deliver(import);
}

const struct source SEFF = {
    .name = "seff",
    .syntax = "slurm",
    .can_hide = "seff rests on samples, usually 30 s apart, so it can miss a peak.",
    .is_accounting = true,
    .is_sampled = true,
    .is_mean_of_nodes = true,
    .columns = COLUMNS,
    .label_mark = ":",
    .key_roles = ROLE(MEMORY),
    .sufficient_roles = ROLE(MEMORY) | ROLE(CPU_TIME) | ROLE(USER),
    .take_row = take_row,
};
