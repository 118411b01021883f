#include "peakmem/watch/job_share.h"
#include "peakmem/record/command.h"
#include "peakmem/watch/ancestors.h"
#include <poll.h>

static const double COVERED_PATIENCE_S = 0.2;
enum { COVERED_POLL_MS = 5 };

/* What a peakmem still costs after it has last counted, and the shell's fork for it. */
static const struct effort EFFORT_OF_LEAVING = {16, 1000};

/* Less than this, beside the measured commands, is the job's shell. */
static const int64_t SHELL_BYTES = 16 * MIB;

/* From here on a cgroup's peak may be page cache that has since been pushed out. */
static const double FULL_SHARE = 0.97;

static pid_t topmost_pid(const struct run *run)
{
    return run->plan->watched_pid ? run->plan->watched_pid : run->front;
}

/* A step is no descendant of the job's script, so only a command outside one can find that. */
static void find_script(struct run *run)
{
    struct job_script *script = &job_file.script;
    bool finds_script = !script->pid && !run->context.step_id;
    bool finds_cgroup = !*script->sign_of_life && run->cgroup.job_length > 0;
    if (finds_script) {
        pid_t pid = ancestors_job_script(topmost_pid(run), run->variables, run->context.job_id);
        double age_s = ancestors_age_s(pid);
        double start = age_s < 0 ? 0 : clock_seconds(CLOCK_REALTIME) - age_s;
        *script = (struct job_script){pid, run->job.pid_namespace, (int64_t)(start * 1000),
                                      pid == topmost_pid(run)};
        snprintf(script->sign_of_life, sizeof script->sign_of_life, "/proc/%d", pid);
        job_file_write(run->job.fd, script, sizeof *script);
    } else if (finds_cgroup) {
        snprintf(script->sign_of_life, sizeof script->sign_of_life, "%.*s",
                 (int)run->cgroup.job_length, run->cgroup.folder.data);
        job_file_write(run->job.fd, script->sign_of_life, sizeof script->sign_of_life);
    }
    if (run->context.job_start < 0 && script->start_ms > 0)
        run->context.job_start = (double)script->start_ms / 1000;
}

static bool wraps_script(const struct slot *slot)
{
    return slot->pid_namespace == job_file.script.pid_namespace &&
           (slot->front == job_file.script.pid || slot->command == job_file.script.pid);
}

static void find_outer(struct run *run, struct slots slots)
{
    SCOPED(pid_list) above = {0};
    size_t nearest = SIZE_MAX;
    EACH_OTHER (slot, slots) {
        if (!slot->is_open)
            continue;
        if (above.count == 0)
            ancestors_list(topmost_pid(run), &above);
        /* An orphan has passed from the command to its front. */
        size_t place = pid_list_place(&above, slot->command);
        place = place < above.count ? place : pid_list_place(&above, slot->front);
        bool is_above = place < above.count && slot->pid_namespace == run->job.pid_namespace;
        bool covers = is_above || (run->context.step_id && wraps_script(slot));
        /* Of two that watch one process, the first to come counts it. */
        if (!covers || !job_slot_is_held(run, slot) ||
            (is_above && slot->command == run->lineage.root && slot > slots.own))
            continue;
        run->job.is_covered |= slot->prints_request != 0;
        if (is_above && place < nearest) {
            nearest = place;
            run->context.nested_in = slot->command;
        }
    }
    slots.own->is_covered = run->job.is_covered;
}

void job_share_find_outer_by_name(struct run *run, int generations)
{
    if (run->job.has_slot || run->job.is_covered || !run->measures || run->plan->watched_pid)
        return;
    pid_t outer = ancestors_outer_command(generations);
    run->job.is_covered = outer != 0;
    run->context.nested_in = outer ? outer : UNKNOWN;
}

/* Where the job's cgroup has peaked since the last measured command, other work did that. All of
 * the peak but the page cache, which stays until room is short, was needed. */
static void count_earlier_work(struct run *run, struct slots slots)
{
    int64_t peak_bytes = run->job.cgroup_peak_bytes = cgroup_read_job_charge(&run->cgroup, true);
    bool is_explained = peak_bytes <= slots.own->cgroup_peak_bytes;
    EACH_OTHER (slot, slots)
        is_explained |= slot->is_open || peak_bytes <= slot->cgroup_peak_bytes;
    if (is_explained || ratio(peak_bytes, run->context.job_limit_bytes) >= FULL_SHARE ||
        !known(run->launch_job_bytes))
        return;
    int64_t cache_bytes =
        excess(cgroup_read_job_charge(&run->cgroup, false), run->launch_job_bytes);
    int64_t bytes = excess(peak_bytes, cache_bytes);
    slots_add(slots, &(struct usage){.need_bytes = bytes, .nonfile_bytes = bytes}, NULL);
}

void job_share_look_around(struct run *run)
{
    if (!run->job.has_slot)
        return;
    struct slots slots = job_slots_read(run);
    find_script(run);
    find_outer(run, slots);
    count_earlier_work(run, slots);
    slots.own->total.commands += !known(run->context.nested_in);
    job_slot_write(run, slots);
    if (run->job.is_first)
        job_files_sweep(run->job.fd);
}

/* Shared memory that others map too must count once. The job's cgroup sees to that, if there is
 * one; else only this tree's share counts, as far as a page walk has shown it. */
static struct holding holding_of(const struct run *run, const struct observation *seen,
                                 const struct snapshot *level)
{
    const struct summary *summary = &seen->summary;
    double share = summary->walked_mapped_bytes > 0 ? summary->mapped_share : 1;
    return (struct holding){
        snapshot_total(level) - snapshot_mapped(level) +
            scale(level->bytes[KIND_SHMEM], known(run->launch_job_bytes) ? 0 : share),
        level->bytes[KIND_FILE], or_zero(summary->estimate.virtual_bytes),
        or_zero(scale(1000, busiest_cpus(&seen->busiest)))};
}

void job_share_publish(const struct run *run, const struct observation *seen)
{
    if (!run->job.has_slot || known(run->context.nested_in))
        return;
    const struct estimate *estimate = &seen->summary.estimate;
    struct slots slots = job_slots_read(run);
    EACH_OTHER (slot, slots)
        if (slot->now.nonfile_bytes && !job_slot_is_in_use(run, slot))
            slot->now.nonfile_bytes = 0;
    /* A peak that shows only in the kernel's high mark is not among a tick's own figures. */
    const struct snapshot *high =
        estimate->peak.at_s >= estimate->at_s ? &estimate->peak : &estimate->high;
    slots_hold(slots, holding_of(run, seen, &estimate->corroborated), holding_of(run, seen, high),
               clock_seconds(CLOCK_REALTIME));

    /* What is sure counts already: this command may outlast the others, or be killed. */
    struct phrase tool;
    int64_t bytes = snapshot_total(&estimate->confirmed_peak);
    struct usage sure = {.peak_bytes = bytes,
                         .need_bytes = bytes,
                         .nonfile_bytes = bytes - estimate->confirmed_peak.bytes[KIND_FILE]};
    usage_share_step(&sure, &run->context);
    if (bytes > slots.own->total.usage.peak_bytes)
        slots_add(slots, &sure, record_tool(&run->context, &tool));
    job_slot_write(run, slots);
}

static bool descends_from_script(const struct run *run)
{
    return !run->context.step_id && !run->plan->watched_pid && !known(run->context.nested_in) &&
           job_file.script.pid_namespace == run->job.pid_namespace;
}

/* The slots are read again after the processes, so that a peakmem that ends meanwhile is not taken
 * for bare work. */
static void add_bare_work(const struct run *run, int64_t own_bytes, struct usage *usage)
{
    struct bare_work work = {run->job.inherited, .most_huge_pages = run->launch_job_huge_faults};
    SCOPED(pid_list) wrappers = {0};
    struct slots slots = {job_file.slots, job_file_read(run->job.fd, 0)};
    pid_list_add(&wrappers, run->front);
    EACH_OTHER (slot, slots)
        if (slot->pid_namespace == run->job.pid_namespace && job_slot_is_held(run, slot))
            pid_list_add(&wrappers, slot->front);
    bare_work_read((pid_t)job_file.script.pid, &wrappers, &work);

    struct effort measured = {0};
    slots.count = job_file_read(run->job.fd, 0);
    EACH_OTHER (slot, slots) {
        measured.faults += clamp_i64(slot->effort.faults, 0, QUANTITY_MAX);
        measured.system_us += clamp_i64(slot->effort.system_us, 0, QUANTITY_MAX);
    }
    struct usage bare = {.unmeasured_bytes =
                             min_known(bare_work_most_bytes(&work, measured, sysconf(_SC_PAGESIZE)),
                                       run->job.cgroup_peak_bytes)};
    /* A job's cgroup shows what runs beside this command all along, and without one this is all. */
    if (!known(run->launch_job_bytes) && work.anon_bytes >= SHELL_BYTES)
        bare.need_bytes = bare.nonfile_bytes = own_bytes + work.anon_bytes;
    usage_add(usage, &bare);
}

void job_share_read(const struct run *run, struct findings *findings)
{
    struct job_view *view = &findings->job;
    *view = (struct job_view){.is_covered = run->job.is_covered};
    if (!run->job.has_slot)
        return;
    struct slots slots = job_slots_read(run);
    *view = slots_view(slots);
    view->is_covered = run->job.is_covered;
    view->is_script = wraps_script(slots.own);
    int64_t *flags = &view->total.usage.flags;
    *flags |= job_file.was_full ? USAGE_PARTIAL : 0;
    /* Those on this node say nothing of the steps on the others. */
    *flags &= run->context.nodes > 1 ? ~USAGE_STEPS_MEASURED : ~0;
    /* A peakmem that was killed never told how its command ended. One that is leaving just now has
     * closed its slot before it lets go of it. */
    EACH_OTHER (slot, slots)
        if (slot->is_open && !job_slot_is_held(run, slot) && job_slots_read(run).count &&
            slot->is_open)
            *flags |= USAGE_FAILED;
    if (descends_from_script(run))
        add_bare_work(run, snapshot_total(&findings->observation.summary.estimate.peak),
                      &view->total.usage);
}

void job_share_add(struct run *run, const struct record *record)
{
    if (!run->job.has_slot)
        return;
    struct slots slots = job_slots_read(run);
    slots_end(slots, record);
    slots.own->cgroup_peak_bytes = cgroup_read_job_charge(&run->cgroup, true);
    job_slot_write(run, slots);
}

static bool has_covered(const struct run *run)
{
    struct slots slots = job_slots_read(run);
    EACH_OTHER (slot, slots)
        if (slot->is_covered && job_slot_is_held(run, slot))
            return true;
    return false;
}

void job_share_await_covered(const struct run *run)
{
    double deadline_s = monotonic_s() + COVERED_PATIENCE_S;
    while (run->job.has_slot && !run->job.is_covered && has_covered(run) &&
           monotonic_s() < deadline_s)
        poll(NULL, 0, COVERED_POLL_MS);
}

void job_share_leave(const struct run *run)
{
    if (!run->job.has_slot)
        return;
    struct slots slots = job_slots_read(run);
    struct slot *slot = slots.own;
    if (descends_from_script(run) && !wraps_script(slot)) {
        struct effort own = effort_of(RUSAGE_SELF);
        struct effort children = effort_of(RUSAGE_CHILDREN);
        slot->effort.faults +=
            own.faults + children.faults + EFFORT_OF_LEAVING.faults - run->job.inherited.faults;
        slot->effort.system_us += own.system_us + children.system_us + EFFORT_OF_LEAVING.system_us -
                                  run->job.inherited.system_us;
    }
    slot->front = 0;
    slot->is_open = false;
    slot->now = (struct holding){0};
    job_slot_write(run, slots);
    close(run->job.fd);
}
