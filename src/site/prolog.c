/* The watcher of one Slurm task: a front like that of --pid, which prints nothing itself. It hands
 * the epilog the path of the job's output, a newline, and the report. */
#include "peakmem/env/slurm_log.h"
#include "peakmem/record/command.h"
#include "peakmem/site/site.h"
#include "peakmem/watch/descriptors.h"
#include "peakmem/watch/helper.h"
#include "peakmem/watch/job_share.h"
#include "peakmem/watch/signals.h"
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

/* The watcher is ready in a millisecond or two. The task starts after this long regardless. */
enum { READY_PATIENCE_MS = 1000 };

/* The kernel tells how a task ended only once Slurm has reaped it. */
enum { REAPED_PATIENCE_MS = 100 };

/* For a folder that hung when an earlier task of the job ended. */
static const double SECOND_CHANCE_S = 0.05;

/* Slurm runs the epilogs of a node's tasks in turn. */
enum { EPILOG_PATIENCE_MS = 30000 };

/* The exec follows within milliseconds, unless the user has a slow prolog too. */
enum { QUICK_LOOKS = 100, QUICK_LOOK_MS = 1, SLOW_LOOK_MS = 20 };

static struct {
    const struct site *site;
    struct plan plan;
    struct run run;
    struct findings findings;
    struct slurm_log log;
    int listener;
    int epilog;
} watcher = {.epilog = -1};

/* Runs in the writer. */
static void save_record(const struct record *record)
{
    static bool has_entered;
    has_entered = has_entered || site_folder_enter(watcher.site->folder) == 0;
    if (has_entered)
        site_folder_save(&watcher.site->task, record);
}

/* A peakmem inside the task leaves the request to us if our plan says that we print one. */
static bool job_gets_report(const struct site *site)
{
    const char *kind = environment_get(environ, "ENVIRONMENT");
    return !site->is_quiet && (site->task.is_batch || compare_strings(kind, "BATCH") == 0);
}

static void set_up(pid_t task)
{
    const struct site *site = watcher.site;
    struct run *run = &watcher.run;
    watcher.plan = (struct plan){
        .watched_pid = task,
        .output = job_gets_report(site) ? OUTPUT_REPORT : OUTPUT_JSON,
        .advice = site->advice,
        .cpus = UNKNOWN,
        .allocated_bytes = UNKNOWN,
        .kill_above_bytes = UNKNOWN,
        .interval_s = 1,
        .save_record = save_record,
        .title = site->title,
        .title_size = site->title_size,
    };
    setup_run(run, &watcher.plan, environ);
    run->context.pid = task;
    run->context.label = site->task.is_batch ? run->context.job_name : NULL;
    /* We adopt no orphans, but are in the task's cgroup as a wrapper would be. */
    run->lineage = (struct lineage){.root = task, .reaper = run->front, .launch_ticks = UNKNOWN};
    run->keeps_record = true;
    watcher.listener = site_link_listen(environ);
    setup_cgroup(run);
    setup_clock(run);
    job_slot_join(run);
    job_share_look_around(run);
}

/* Until then the task is a copy of slurmstepd, which hidepid hides. During the exec it has no
 * arguments yet. */
static bool is_before_exec(struct procfs *procfs, pid_t task)
{
    struct proc_stat stat;
    if (!procfs_stat(procfs, task, task, &stat))
        return known(process_cpu_ns(task));
    return stat.state != 'Z' &&
           (starts_with(stat.name, "slurmstepd") ||
            (procfs_read(procfs, task, "cmdline") && procfs->buffer.length == 0));
}

/* Makes the record's command the tool's name alone: the arguments go no further than this. */
static void await_exec(pid_t task, struct record *context)
{
    struct procfs *procfs = procfs_own();
    struct phrase scratch;
    char **words = NULL;
    size_t count = 0;
    for (int64_t looks = 0; is_before_exec(procfs, task); looks++)
        poll(NULL, 0, looks < QUICK_LOOKS ? QUICK_LOOK_MS : SLOW_LOOK_MS);
    if (procfs_read(procfs, task, "cmdline"))
        words = split_strings(procfs->buffer.data, procfs->buffer.length, &count);
    context->command = (struct word_list){words ? count : 0, (const char *const *)words};
    context->tool = record_keep(context, "%s", record_tool(context, &scratch));
    context->command = (struct word_list){1, &context->tool};
    free((void *)words);
}

static void take_signals(int signals)
{
    struct signalfd_siginfo info;
    while (read(signals, &info, sizeof info) > 0)
        if (info.ssi_signo == SIGCONT)
            run_note_continued(&watcher.run);
    helpers_reap(&watcher.run);
}

/* Until the observer has seen the task end, or the epilog has come to say so. */
static void await_end(int task_fd)
{
    struct run *run = &watcher.run;
    sigset_t all;
    sigfillset(&all);
    struct pollfd events[] = {{signalfd(-1, &all, SFD_NONBLOCK | SFD_CLOEXEC), POLLIN},
                              {watcher.listener, POLLIN},
                              {task_fd, POLLIN}};
    while (watcher.epilog < 0 && !events[2].revents && !run->shared->observer.root_has_ended &&
           known(process_cpu_ns(watcher.plan.watched_pid))) {
        poll(events, COUNT_OF(events), run->shared->helpers[HELPER_OBSERVER] ? -1 : 1000);
        take_signals(events[0].fd);
        if (events[1].revents)
            watcher.epilog = site_link_accept(watcher.listener);
    }
}

/* Returns the task's wait status, if the epilog has it. */
static int await_epilog(void)
{
    struct pollfd caller = {watcher.listener, POLLIN};
    SCOPED(text) said = {0};
    while (watcher.epilog < 0 && watcher.listener >= 0 && poll(&caller, 1, EPILOG_PATIENCE_MS) > 0)
        watcher.epilog = site_link_accept(watcher.listener);
    site_link_receive(watcher.epilog, &said);
    return (int)parse_count(said.data);
}

static void note_ending(struct outcome *outcome, int task_fd, enum slurm_stop stop)
{
    pid_t task = watcher.plan.watched_pid;
    for (int ms = 0; ms < REAPED_PATIENCE_MS && known(process_cpu_ns(task)); ms++)
        poll(NULL, 0, 1);
    int status = process_exit_status(task_fd);
    if (!known(status) && watcher.site->wait_status)
        status = await_epilog();
    /* A script that catches the signal may exit 0, and has been cut short all the same. */
    if (stop != SLURM_NOT_STOPPED && status <= 0)
        status = SIGTERM;
    outcome->has_status = known(status);
    outcome->wait_status = status;
    outcome->state = known(status) && WIFSIGNALED(status) ? STATE_SIGNALLED : STATE_EXITED;
    outcome->was_told_to_stop = stop != SLURM_NOT_STOPPED || !known(status);
    outcome->was_timed_out = stop == SLURM_TIMED_OUT;
}

/* Returns false if the folder hangs. That may cost a job one wait, but not one for each step. */
static bool save_last_record(void)
{
    struct run *run = &watcher.run;
    helper_hand_to_writer(run, &watcher.findings);
    double patience_s = job_slot_folder_hangs(run) ? SECOND_CHANCE_S : SITE_PATIENCE_S;
    bool is_saved = helper_await(run, HELPER_WRITER, monotonic_s() + patience_s);
    job_slot_note_folder(run, !is_saved);
    return is_saved;
}

static void conclude(int task_fd, int64_t first_rss_bytes)
{
    static struct record record;
    const struct site *site = watcher.site;
    struct run *run = &watcher.run;
    struct findings *findings = &watcher.findings;
    /* As in a wrapper's ru_maxrss, and the only figure of a task that ended before any sample. */
    findings->outcome =
        (struct outcome){.elapsed_s = run_elapsed_s(run), .usage.ru_maxrss = first_rss_bytes / KIB};
    run_conclude(run, findings);
    struct slurm_log_end end = slurm_log_read_end(&watcher.log, environ);
    if (site->task.is_batch)
        findings->parts.parts.unstarted = shell_error_in_log(&watcher.log, run->context.command);
    note_ending(&findings->outcome, task_fd, end.stop);
    findings_record(findings, &run->context, &site->advice, &record);

    if (!site->task.is_batch)
        job_share_add(run, &record);
    bool is_folder_alive = save_last_record();

    struct text answer = {0};
    if (site->task.is_batch && !site->is_quiet) {
        job_share_await_covered(run);
        job_share_read(run, findings);
        text_printf(&answer, "%s\n%s", strchr(watcher.log.path, '\n') ? "" : watcher.log.path,
                    end.lacks_newline ? "\n" : "");
        size_t empty_length = answer.length;
        site_summary_add(&answer, site, &record, &findings->job, is_folder_alive);
        text_truncate(&answer, answer.length > empty_length ? answer.length : 0);
    }
    job_share_leave(run);
    await_epilog();
    site_link_send(watcher.epilog, text_string(&answer));
}

static void watch(pid_t task, int ready)
{
    struct run *run = &watcher.run;
    signals_take_over();
    prctl(PR_SET_NAME, "pm-site");
    set_up(task);
    int task_fd = process_open(task);
    struct proc_status first = {0};
    procfs_status(procfs_own(), task, task, &first);
    close(ready);
    if (!run->context.job_id)
        return;

    await_exec(task, &run->context);
    if (watcher.site->task.is_batch)
        slurm_log_find(task, &watcher.log);
    helpers_start_measuring(run);
    await_end(task_fd);
    conclude(task_fd, or_zero(first.rss_bytes));
}

void site_prolog(const struct site *site)
{
    pid_t task = (pid_t)environment_count(environ, "SLURM_TASK_PID", 2);
    int ready[2];
    watcher.site = site;
    descriptors_close_inherited();
    /* Slurm kills the prolog's process group as soon as the prolog has ended. */
    setsid();
    if (!known(process_cpu_ns(task)) || chdir("/") != 0 || pipe2(ready, O_CLOEXEC) != 0)
        return;
    pid_t pid = fork();
    if (pid == 0) {
        watch(task, ready[1]);
        _exit(0);
    }
    close(ready[1]);
    poll(&(struct pollfd){ready[0], POLLIN}, 1, READY_PATIENCE_MS);
}
