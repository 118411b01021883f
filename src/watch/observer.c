/* The helper that does all the sampling, and posts its latest summary for the others. */
#include "peakmem/measure/pace.h"
#include "peakmem/watch/helper.h"
#include "peakmem/watch/job_share.h"
#include "peakmem/watch/kill_above.h"
#include <poll.h>

static const double LONGEST_WALK_S = 1;
static const double WHILE_KILLING_S = 0.01;
static const double GAP_S = 0.5;
static const double NEAR_LIMIT = 0.85;
enum { FRONT_WAKES_WITHIN_MS = 20 };

struct observer {
    struct run *run;
    struct procfs procfs;
    struct tree tree;
    struct cgroup_watch cgroup;
    struct estimator estimator;
    struct pace pace;
    struct kill_above kill_above;
    struct part_watch parts;
    struct observation seen;
    double own_cpu_s;
    double row_due_s;
    int64_t announced_peak_bytes;
    int end_fd; /* of the watched process, or else of the job script; -1 once that has ended */
};

static void post_members(struct observer *observer)
{
    static struct pid_table table;
    table.count = 0;
    EACH (tracked, observer->tree.scan.table.list, observer->tree.scan.table.count)
        if (table.count < MEMBER_PIDS_MAX)
            table.pids[table.count++] = tracked->pid;
    POST(observer->run->shared->observer.members, &table);
}

/* A lone process keeps its own high mark. And while the whole job is stopped we are late too, but
 * then the front has been continued as well. */
static bool missed_something(const struct observer *observer, const struct estimate *now)
{
    const struct summary *summary = &observer->seen.summary;
    const struct estimate *before = &summary->estimate;
    bool is_alone = now->most_processes <= 1 && now->exited_growth_bytes == 0;
    if (before->most_processes == 0 || is_alone || now->faults == before->faults ||
        now->at_s - summary->next_at_s <= GAP_S)
        return false;
    poll(NULL, 0, FRONT_WAKES_WITHIN_MS);
    return run_continued_s(observer->run) < before->at_s;
}

static void take_estimate(struct observer *observer, const struct estimate *estimate)
{
    const struct scan *scan = &observer->tree.scan;
    struct observation *seen = &observer->seen;
    struct summary *summary = &seen->summary;
    summary->had_gap = summary->had_gap || missed_something(observer, estimate);
    summary_update(summary, estimate);
    row_observe(&seen->row, estimate);

    seen->row.cpu_s += scan->activity.cpu_s;
    summary->last_pid = observer->tree.search.last_pid;
    summary->unread_processes = scan->unread_processes;
    summary->lacks_kinds = seen->row.lacks_kinds = scan->lacks_kinds;
    summary->outside = scan->outside;
    seen->ancestry = observer->cgroup.ancestry;
    busiest_add(&seen->busiest, estimate->at_s, scan->activity.cpu_s);
    if (scan->activity.changed)
        runtime_watch_update(&seen->runtime, scan);
    job_share_publish(observer->run, seen);
    if (scan->activity.reshaped && observer->run->shared->helpers[HELPER_GPU])
        post_members(observer);
}

static void take_tick(struct observer *observer, bool walks)
{
    struct tree *tree = &observer->tree;
    double walk_cost_s = 0;
    if (walks) {
        double before_s = clock_seconds(CLOCK_THREAD_CPUTIME_ID);
        tree_walk(tree);
        walk_cost_s = clock_seconds(CLOCK_THREAD_CPUTIME_ID) - before_s;
        observer->own_cpu_s += walk_cost_s;
    }
    bool is_first = !tree->search.has_begun;
    tree->scan.lineage = helper_lineage(observer->run);
    struct tick tick = tree_read(tree, run_elapsed_s(observer->run));
    if (is_first && observer->run->plan->watched_pid)
        tree->scan.activity.cpu_s = 0;
    observer->cgroup.is_eager = known(observer->kill_above.limit_bytes) ||
                                observer->seen.summary.estimate.lazy_now_bytes > 0;
    tick.cgroup = cgroup_watch_read(&observer->cgroup, &tree->scan);
    tick.cgroup.helper_bytes = observer->run->shared->gpu.own_kib * KIB;

    struct estimate estimate = estimator_tick(&observer->estimator, &tick);
    observer->seen.estimator = observer->estimator.state;
    part_watch_update(&observer->parts, observer->run, &tree->scan, &tick,
                      &observer->estimator.members, &estimate);
    take_estimate(observer, &estimate);
    if (walks)
        pace_walked(&observer->pace, walk_cost_s, estimate.walk_left_doubt_bytes);
}

static struct pace_decision decide(struct observer *observer)
{
    const struct estimate *estimate = &observer->seen.summary.estimate;
    const struct activity *activity = &observer->tree.scan.activity;
    double own_cpu_s = clock_seconds(CLOCK_THREAD_CPUTIME_ID);
    struct pace_input input = {
        .at_s = estimate->at_s,
        .cost_s = own_cpu_s - observer->own_cpu_s,
        .tree_cpu_s = activity->cpu_s,
        .now_bytes = snapshot_total(&estimate->certain),
        .doubt_bytes = estimate->doubt_bytes,
        .corroborated_doubt_bytes =
            snapshot_total(&estimate->corroborated) - snapshot_total(&estimate->certain),
        .lazy_doubt_bytes = estimate->lazy_doubt_bytes,
        .part_doubt_bytes = parts_doubt_bytes(&observer->parts.seen.parts),
        .spike_bytes = estimate->spike_doubt_bytes,
        .summed_bytes = estimate->summed_bytes,
        .mapped_bytes = snapshot_mapped(&estimate->certain),
        .peak_bytes = snapshot_total(&estimate->confirmed_peak),
        .processes = estimate->certain.processes,
        .sleepers = activity->sleepers,
        .faults = estimate->faults,
        .page_bytes = observer->procfs.page_bytes,
        .reshaped = activity->reshaped,
        .may_reuse = estimate->lazy_free_bytes > 0 && !activity->ran,
        .is_ours =
            estimate->certain.source == SOURCE_CGROUP &&
            estimate->mapped_data.bytes <= snapshot_mapped(&estimate->certain) + SMALL_MAPPED_BYTES,
        .is_attached = observer->run->plan->watched_pid != 0,
        .is_rank = record_is_rank(&observer->run->context),
        .kill_above_bytes = observer->kill_above.limit_bytes,
    };
    observer->own_cpu_s = own_cpu_s;
    return pace_next(&observer->pace, &input);
}

static void tell_front(struct observer *observer, atomic_bool *news)
{
    if (!atomic_exchange(news, true))
        kill(observer->run->front, SIGCHLD);
}

/* A row that the writer has no room for stays open, and so loses nothing. */
static void close_row_if_due(struct observer *observer)
{
    struct shared_state *shared = observer->run->shared;
    struct summary *summary = &observer->seen.summary;
    double interval_s = observer->run->plan->interval_s;
    if (observer->run->log_fd < 0 || summary->estimate.at_s < observer->row_due_s)
        return;
    observer->row_due_s = (double)((int64_t)(summary->estimate.at_s / interval_s) + 1) * interval_s;
    if (shared->observer.rows_closed - shared->writer.rows_written == ROWS)
        return;
    shared->observer.rows[shared->observer.rows_closed % ROWS] =
        row_close(&observer->seen.row, &summary->estimate);
    shared->observer.rows_closed++;
    POST(shared->observer.observations, &observer->seen);
    shared_state_wake(shared, HELPER_WRITER);
}

static void spread_news(struct observer *observer)
{
    struct run *run = observer->run;
    const struct estimate *estimate = &observer->seen.summary.estimate;
    POST(run->shared->observer.observations, &observer->seen);
    close_row_if_due(observer);
    int64_t peak_bytes = snapshot_total(&estimate->peak);
    if (run->keeps_record && peak_bytes - peak_bytes / 100 > observer->announced_peak_bytes) {
        observer->announced_peak_bytes = peak_bytes;
        shared_state_wake(run->shared, HELPER_WRITER);
    }
    int64_t charged_bytes = max_i64(snapshot_charged(&estimate->corroborated) +
                                        or_zero(estimate->corroborated.rest_of_job_bytes),
                                    observer->cgroup.held_bytes);
    if (run->oom_kills_group && ratio(charged_bytes, run->context.limit_bytes) >= NEAR_LIMIT)
        tell_front(observer, &run->shared->observer.is_near_limit);
}

static bool is_over(struct observer *observer, bool has_survivors)
{
    const struct scan *scan = &observer->tree.scan;
    const struct tracked *root = table_find(&scan->table, scan->lineage.root);
    bool root_has_ended = !root || (root->stat.state == 'Z' && root->stat.threads <= 1);
    if (observer->run->shared->observer.is_killing
            ? has_survivors || scan->activity.reshaped
            : !observer->run->plan->watched_pid || !root_has_ended)
        return false;
    observer->run->shared->observer.root_has_ended = true;
    return true;
}

/* The job script leads our process group. The front sees it go only if it is the front's parent. */
static int open_script(const struct run *run, struct procfs *procfs)
{
    pid_t leader = getpgrp();
    struct proc_stat stat = {.parent = run->front, .group = leader};
    if (!run->context.scheduler || leader == run->front)
        return -1;
    while (stat.group == leader && stat.parent != leader)
        if (!procfs_stat(procfs, stat.parent, stat.parent, &stat))
            return -1;
    return stat.parent == leader ? process_open(leader) : -1;
}

/* The end of `end_fd`'s process, or of the script's newest command, cuts this short, once. Without
 * pidfds it is only a sleep. */
static void sleep_until(struct observer *observer, double wake_s)
{
    struct run *run = observer->run;
    int *command_fd = part_watch_waker(&observer->parts, observer->seen.summary.estimate.at_s);
    struct pollfd ends[] = {{observer->end_fd, POLLIN}, {command_fd ? *command_fd : -1, POLLIN}};
    struct timespec timeout = timespec_of(wake_s - run_elapsed_s(run));
    ppoll(ends, COUNT_OF(ends), &timeout, NULL);
    if (ends[0].revents)
        observer->end_fd = -1;
    if (ends[0].revents && !run->plan->watched_pid)
        tell_front(observer, &run->shared->observer.script_has_ended);
    if (command_fd && ends[1].revents)
        *command_fd = -1;
}

static bool open_observer(struct observer *observer, struct run *run)
{
    const struct plan *plan = run->plan;
    observer->run = run;
    struct proc_stat own;
    if (!procfs_open_own(&observer->procfs) ||
        !procfs_stat(&observer->procfs, getpid(), getpid(), &own))
        return false;
    struct lineage lineage = helper_lineage(run);
    tree_open(&observer->tree, &observer->procfs, &lineage);
    observer->tree.scan.outside.job_spans_nodes =
        outside_job_spans_nodes(run->variables, run->context.host);
    cgroup_watch_open(&observer->cgroup, &run->cgroup, &observer->tree.scan);
    pace_init(&observer->pace);
    run_begin_observation(run, &observer->seen);
    observer->estimator.state = observer->seen.estimator;
    observer->kill_above.limit_bytes = plan->kill_above_bytes;
    observer->row_due_s = plan->interval_s;
    observer->end_fd =
        plan->watched_pid ? process_open(plan->watched_pid) : open_script(run, &observer->procfs);
    return true;
}

void observer_main(struct run *run)
{
    static struct observer observer;
    struct summary *summary = &observer.seen.summary;
    if (!open_observer(&observer, run)) {
        run->shared->observer.is_blind = true;
        return;
    }
    for (struct pace_decision next = {0};;) {
        take_tick(&observer, next.walk);
        next = decide(&observer);
        int64_t held_bytes = snapshot_total(&summary->estimate.certain);
        int64_t limit_bytes = observer.kill_above.limit_bytes;
        bool has_survivors = false;
        if (run->shared->observer.is_killing || (known(limit_bytes) && held_bytes > limit_bytes)) {
            run->shared->observer.is_killing = true;
            has_survivors = kill_above_enforce(&observer.kill_above, &observer.tree, held_bytes);
            next = (struct pace_decision){WHILE_KILLING_S, false};
        }
        summary->next_at_s =
            summary->estimate.at_s + (next.walk ? LONGEST_WALK_S : next.interval_s);
        spread_news(&observer);
        if (is_over(&observer, has_survivors))
            return;
        double wake_s =
            run->log_fd < 0 ? summary->next_at_s : min_f64(summary->next_at_s, observer.row_due_s);
        if (!next.walk)
            sleep_until(&observer, wake_s);
    }
}
