#include "peakmem/env/scheduler.h"
#include "peakmem/text/format.h"
#include "peakmem/text/log.h"
#include "peakmem/watch/descriptors.h"
#include "peakmem/watch/run.h"
#include <sys/socket.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

static bool needs_measuring(const struct plan *plan)
{
    bool gnu_only = plan->output == OUTPUT_FORMAT && !format_names_fields(plan->format) &&
                    (plan->persona == PERSONA_TIME || !plan->verbose);
    return !gnu_only || plan->record_folder || plan->log_path || plan->live || plan->watched_pid ||
           known(plan->kill_above_bytes);
}

static void describe_self(const struct plan *plan, struct record *context)
{
    struct utsname system;
    struct sysinfo memory;
    record_init(context);
    context->schema = RECORD_SCHEMA;
    context->version = PEAKMEM_VERSION;
    context->command = plan->shown_command;
    context->label = plan->label;
    context->cpus = plan->cpus;
    context->kill_above_bytes = plan->kill_above_bytes;
    if (plan->has_size) {
        context->input_size = plan->size.value;
        context->input_unit = plan->size.is_bytes ? INPUT_UNIT_BYTES : INPUT_UNIT_COUNT;
        context->input_origin = INPUT_ORIGIN_GIVEN;
    }
    context->start = clock_seconds(CLOCK_REALTIME);
    if (uname(&system) == 0)
        context->host = record_keep(context, "%s", system.nodename);
    if (sysinfo(&memory) == 0)
        context->node_bytes = (int64_t)memory.totalram * memory.mem_unit;
}

/* The proxy made the PMI socket, so its pid can be had without touching the conversation. */
static void name_hydra_launch(environment variables, struct record *context)
{
    int64_t fd = environment_count(variables, "PMI_FD", 0);
    struct ucred proxy;
    socklen_t size = sizeof proxy;
    if (context->launch_id || !known(context->rank) || !known(fd) ||
        getsockopt((int)fd, SOL_SOCKET, SO_PEERCRED, &proxy, &size) != 0)
        return;
    struct procfs *procfs = procfs_own();
    const char *port = procfs_read(procfs, proxy.pid, "cmdline")
                           ? hydra_control_port(procfs->buffer.data, procfs->buffer.length)
                           : NULL;
    if (port)
        context->launch_id = record_keep(context, "%s", port);
}

/* The job's own cgroup is what really kills; the scheduler's variables can be stale. A limit
 * further up counts where it is the smaller. */
static void choose_limit(struct run *run)
{
    struct record *context = &run->context;
    struct cgroup_limit limit = cgroup_read_limit(&run->cgroup);
    run->oom_kills_group = limit.kills_group;
    slurm_job_settle_memory(run->variables, limit.job_bytes, context);
    if (known(limit.job_bytes) && context->limit_source != LIMIT_OPTION)
        context->job_limit_bytes = limit.job_bytes;
    bool is_smaller = limit.bytes < context->limit_bytes || !known(context->limit_bytes);
    if (known(limit.bytes) &&
        (is_smaller || (limit.is_jobs && context->limit_source != LIMIT_OPTION))) {
        context->limit_bytes = limit.bytes;
        context->limit_source = limit.is_jobs ? LIMIT_JOB_CGROUP : LIMIT_CGROUP;
    }
}

void setup_run(struct run *run, const struct plan *plan, environment variables)
{
    static struct shared_state private_state;
    struct record *context = &run->context;
    descriptors_plug_standard();
    run->plan = plan;
    run->variables = variables;
    run->front = getpid();
    run->measures = needs_measuring(plan);
    run->output_fd = STDERR_FILENO;
    run->log_fd = -1;
    run->launch_stats = CGROUP_STATS_UNKNOWN;
    run->launch_job_bytes = run->oom_kills_before = UNKNOWN;
    run->shared = shared_state_open();
    run->has_shared_memory = run->shared != NULL;
    if (!run->shared)
        run->shared = &private_state;
    describe_self(plan, context);
    launcher_describe(variables, context);
    if (!run->measures)
        return;
    scheduler_describe(variables, context);
    struct stat error_file;
    if (fstat(STDERR_FILENO, &error_file) == 0)
        run->error_bytes_before = error_file.st_size;
    context->outside_via = outside_command(variables, context);
    if (!plan->watched_pid)
        name_hydra_launch(variables, context);
    if (known(plan->allocated_bytes)) {
        context->limit_bytes = context->job_limit_bytes = plan->allocated_bytes;
        context->limit_source = LIMIT_OPTION;
    }
}

/* Ranks start at different times, so one that emptied a shared file would lose another's line. */
static bool may_be_shared(const struct run *run)
{
    return record_is_rank(&run->context) && run->plan->persona != PERSONA_TIME;
}

static int open_output(const char *path, bool keeps_content)
{
    int fd = output_open(path, keeps_content);
    if (fd < 0)
        complain("%s: %s", path, strerror(errno));
    return fd;
}

/* A folder that is only a default is first touched by the writer, in case it hangs. A full one
 * may have room by the end, and is no mistake of the user's. */
static bool setup_store(struct run *run)
{
    const struct plan *plan = run->plan;
    store_init(&run->store, plan->record_folder, &run->context);
    run->keeps_record = true;
    int status = plan->record_is_optional ? 0 : store_check(&run->store);
    if (status == 0 || status == -ENOSPC || status == -EDQUOT)
        return true;
    complain("cannot keep a record in %s: %s", plan->record_folder, strerror(-status));
    return false;
}

bool setup_outputs(struct run *run)
{
    const struct plan *plan = run->plan;
    if (plan->record_folder && !setup_store(run))
        return false;
    if (plan->output_path)
        run->output_fd = open_output(plan->output_path, plan->appends || may_be_shared(run));
    return run->output_fd >= 0;
}

bool setup_log(struct run *run)
{
    const char *pattern = run->plan->log_path;
    if (!pattern)
        return true;
    SCOPED(text) path = {0};
    log_add_path(&path, pattern, &run->context);
    bool is_shared = may_be_shared(run) && !strstr(pattern, "%r") && !strstr(pattern, "%p");
    run->log_fd = open_output(text_string(&path), is_shared);
    return run->log_fd >= 0;
}

bool setup_cgroup_can_wait(const struct run *run)
{
    const struct plan *plan = run->plan;
    return plan->output == OUTPUT_REPORT && !plan->record_folder && !plan->log_path;
}

void setup_limit(struct run *run)
{
    const struct record *context = &run->context;
    if (!run->measures || run->has_limit_read)
        return;
    run->has_limit_read = true;
    /* A site's watcher is in its task's cgroup, and hidepid may still hide the task. */
    cgroup_open(&run->cgroup, "", run->lineage.reaper ? 0 : run->plan->watched_pid,
                context->job_id ? context->job_id : context->scheduler);
    struct cgroup_stats job = cgroup_read_job_stats(&run->cgroup);
    run->launch_job_bytes = cgroup_held_bytes(&job);
    run->launch_job_huge_faults = job.huge_faults;
    choose_limit(run);
}

void setup_cgroup(struct run *run)
{
    if (!run->measures || run->has_baseline)
        return;
    setup_limit(run);
    run->has_baseline = true;
    struct cgroup_stats *stats = &run->launch_stats;
    *stats = cgroup_read_stats(&run->cgroup, true);
    /* What the command has taken by now is not part of the baseline. */
    struct proc_status status;
    if (run->shared->launch.gate_is_open && known(stats->anon_bytes) &&
        procfs_status(procfs_own(), run->lineage.root, run->lineage.root, &status)) {
        int64_t taken_bytes = min_i64(status.anon_bytes, stats->anon_bytes);
        stats->anon_bytes -= taken_bytes;
        stats->usage_bytes -= known(stats->usage_bytes) ? taken_bytes : 0;
    }
    run->oom_kills_before = cgroup_read_oom_kills(&run->cgroup);
}

void setup_clock(struct run *run)
{
    run->context.start = clock_seconds(CLOCK_REALTIME);
    run->started_s = monotonic_s();
}
