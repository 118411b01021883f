/* qstat -f of Torque and of PBS: a block of "key = value" for each job. */
#include "peakmem/report/sources/pbs.h"

// clang-format off
#define EACH_ROLE(X) \
    X(JOB_ID, "Job Id") X(NAME, "Job_Name") X(OWNER, "Job_Owner") X(ACCOUNT, "Account_Name") \
    X(QUEUE, "queue") X(STATE, "job_state") X(EXIT_STATUS, "exit_status") \
    X(START, "start_time|stime") X(HOSTS, "exec_host") X(CPU_TIME, "resources_used.cput") \
    X(MEMORY, "resources_used.mem") X(VIRTUAL, "resources_used.vmem") \
    X(ELAPSED, "resources_used.walltime") X(LIMIT, "Resource_List.mem") \
    X(PROCESS_LIMIT, "Resource_List.pmem") X(SELECT, "Resource_List.select") \
    X(NODE_LIST, "Resource_List.nodes") X(NODES, "Resource_List.nodect") \
    X(CPUS, "Resource_List.ncpus|Resource_List.procs") X(TIME_LIMIT, "Resource_List.walltime") \
    X(PBS_ONLY, "project|exec_vnode|schedselect|substate|resources_used.ncpus|" \
      "resources_used.cpupercent|Resource_List.place|jobdir|run_count") \
    X(TORQUE_ONLY, "exec_port|fault_tolerant|job_radix|start_count|total_runtime|comp_time|" \
      "resources_used.energy_used")
// clang-format on
DEFINE_ROLES(EACH_ROLE);

struct totals {
    int64_t nodes;
    int64_t cpus;
    int64_t bytes;
};

/* The value after `key` in the chunk from `chunk` to `end`, or NULL. */
static const char *value_in(const char *chunk, const char *end, const char *key)
{
    for (const char *at = chunk; at < end; at += strcspn(at, ":+") + 1)
        if (starts_with(at, key))
            return at + strlen(key);
    return NULL;
}

/* "2:ncpus=4:mem=8gb+1:mem=1gb" in PBS, "2:ppn=4+node7" in Torque. */
static struct totals add_up_chunks(struct row *row, int role)
{
    struct totals totals = {0};
    for (const char *chunk = row_text(row, role), *end; *chunk; chunk = end + (*end == '+')) {
        end = chunk + strcspn(chunk, "+");
        int64_t count = max_i64(take_integer(&chunk, INT16_MAX), 1);
        const char *cpus = value_in(chunk, end, role == SELECT ? "ncpus=" : "ppn=");
        const char *size = value_in(chunk, end, "mem=");
        int64_t bytes = size ? row_size_in(row, role, size, strcspn(size, ":+")) : UNKNOWN;
        totals.nodes += count;
        totals.cpus += count * (cpus ? or_zero(take_integer(&cpus, INT16_MAX)) : 1);
        add_bounded(&totals.bytes, product_of(bytes, count));
    }
    return totals;
}

/* "n1/0*4+n1/1*4+n2/0*4" has two. Several chunks may share a node. */
static int64_t count_hosts(const char *list)
{
    SCOPED(lookup) hosts = {0};
    for (const char *host = list; host && *host; host = text_after(host, "+"))
        lookup_add(&hosts, host, strcspn(host, "/+"));
    return (int64_t)hosts.count;
}

static void take_resources(struct row *row, struct record *record)
{
    struct totals asked = add_up_chunks(row, row_either(row, SELECT, NODE_LIST));
    int64_t nodes = count_hosts(row_text(row, HOSTS));
    nodes = nodes > 0 ? nodes : max_i64(row_count(row, NODES), asked.nodes);
    int64_t cpus = positive_or_unknown(max_i64(row_count(row, CPUS), asked.cpus));
    int64_t limit_bytes = row_size(row, LIMIT, 1);
    if (!known(limit_bytes))
        limit_bytes = asked.bytes ? asked.bytes
                                  : product_of(row_size(row, PROCESS_LIMIT, 1), max_i64(cpus, 1));
    record->nodes = positive_or_unknown(nodes);
    record->cpus = per_node(cpus, nodes);
    record->limit_bytes = per_node(limit_bytes, nodes);
    record->peak_bytes = per_node(row_size(row, MEMORY, 1), nodes);
    record->virtual_bytes = per_node(row_size(row, VIRTUAL, 1), nodes);
    double cpu_s = row_duration(row, CPU_TIME, 1);
    record->user_s = cpu_s > 0 ? cpu_s / (double)max_i64(nodes, 1) : UNKNOWN;
}

/* Torque has Resource_List.nodes, and PBS has it too for a job that asked in Torque's way. */
static bool is_from_torque(const struct row *row)
{
    if (row_has(row, TORQUE_ONLY))
        return true;
    if (row_has(row, SELECT) || row_has(row, PBS_ONLY) ||
        strspn(row_text(row, STATE), "FXBMfxbm") || strchr(row_text(row, HOSTS), '*'))
        return false;
    return row_has(row, NODE_LIST) || row_has(row, PROCESS_LIMIT) ||
           strspn(row_text(row, STATE), "Cc");
}

static void take_row(struct import *import, struct row *row)
{
    struct record *record = import_begin(import, &QSTAT);
    bool is_torque = is_from_torque(row);
    bool is_waiting = strspn(row_text(row, STATE), "QHWTqhwt");
    bool is_run = pbs_set_id(import, row_text(row, JOB_ID));
    if (is_waiting)
        import_count_waiting(import);
    record->scheduler = is_torque ? "torque" : "pbs";
    record->select = row_string(row, SELECT);
    record->job_name = row_string(row, NAME);
    /* Torque adds the index to the name of each task of an array. */
    const char *index =
        record->array_job_id && is_torque ? strrchr(row_text(row, NAME), '-') : NULL;
    if (index && parse_count(index + 1) == record->array_task_id)
        record->label = import_keep(import, record->job_name, (size_t)(index - record->job_name));
    record->user = import_keep(import, row_text(row, OWNER), strcspn(row_text(row, OWNER), "@"));
    record->account = row_string(row, ACCOUNT);
    record->partition = row_string(row, QUEUE);
    record->start = row_moment(row, START);
    record->elapsed_s = row_duration(row, ELAPSED, 1);
    record->time_limit_s = positive_or_unknown((int64_t)row_duration(row, TIME_LIMIT, 1));
    take_resources(row, record);
    bool has_ended = strspn(row_text(row, STATE), "CFXcfx") || !row_has(row, STATE);
    if (has_ended || row_has(row, EXIT_STATUS))
        pbs_set_outcome(row, EXIT_STATUS, record);
    else
        record->state = STATE_RUNNING;
    if (!row->fault.why && !is_waiting && is_run)
        import_deliver(import);
}

const struct source QSTAT = {
    .name = "qstat",
    .syntax = "pbs",
    .can_hide = "qstat's memory is sampled, so it can miss a peak.",
    .is_accounting = true,
    .is_sampled = true,
    .is_mean_of_nodes = true,
    .columns = COLUMNS,
    .label_mark = " =",
    .key_roles = ROLE(NAME) | ROLE(MEMORY) | ROLE(CPU_TIME),
    .sufficient_roles = ROLE(MEMORY) | ROLE(STATE) | ROLE(ELAPSED),
    .take_row = take_row,
};
