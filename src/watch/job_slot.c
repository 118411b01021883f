#include "peakmem/env/scheduler.h"
#include "peakmem/watch/ancestors.h"
#include "peakmem/watch/job_share.h"

static bool is_gone(const struct run *run, int64_t pid, int64_t pid_namespace)
{
    return pid_namespace == run->job.pid_namespace &&
           (pid <= 0 || (kill((pid_t)pid, 0) != 0 && errno == ESRCH));
}

bool job_slot_is_held(const struct run *run, const struct slot *slot)
{
    return slot->front && job_file_is_locked(run->job.fd, (size_t)(slot - job_file.slots), 1);
}

static void claim(const struct run *run, struct slot *slot)
{
    slot->front = run->front;
    slot->command = run->lineage.root;
    slot->pid_namespace = run->job.pid_namespace;
    slot->is_covered = run->job.is_covered;
    slot->prints_request = run->plan->persona == PERSONA_PEAKMEM &&
                           (!run->plan->watched_pid || run->plan->output == OUTPUT_REPORT);
}

struct slots job_slots_read(const struct run *run)
{
    size_t count = job_file_read(run->job.fd, run->job.slot + 1);
    struct slots slots = {job_file.slots, count, &job_file.slots[run->job.slot]};
    /* Someone has emptied the file, and what earlier commands used is lost. */
    if (run->job.has_slot && slots.own->front != run->front) {
        *slots.own = (struct slot){.is_open = true, .total.usage.flags = USAGE_PARTIAL};
        claim(run, slots.own);
    }
    return slots;
}

bool job_slot_write(const struct run *run, struct slots slots)
{
    return job_file_write(run->job.fd, slots.own, sizeof *slots.own);
}

/* An id is used again in time. Steps and ranks cannot tell, since no script is above them. */
static bool is_of_ended_job(const struct run *run)
{
    return job_file.script.pid && !job_file.script.is_peakmem && !run->context.step_id &&
           !known(run->context.rank) && run->context.nodes <= 1 &&
           is_gone(run, job_file.script.pid, job_file.script.pid_namespace);
}

static void forget_ended_job(const struct run *run)
{
    int fd = run->job.fd;
    if (!is_of_ended_job(run) || !job_file_lock(fd, F_WRLCK, 0, 0))
        return;
    job_slots_read(run);
    if (is_of_ended_job(run) && ftruncate(fd, 0) == 0)
        job_slots_read(run);
    job_file_lock(fd, F_UNLCK, 0, 0);
}

/* A command whose peakmem was killed keeps its slot, and counts with what it last held. It may
 * linger as a zombie, which has no status. */
bool job_slot_is_in_use(const struct run *run, const struct slot *slot)
{
    if (!slot->is_open || !is_gone(run, slot->front, slot->pid_namespace))
        return slot->is_open;
    struct proc_status status;
    return procfs_status(procfs_own(), slot->command, slot->command, &status);
}

static bool take_slot(struct run *run)
{
    struct job_part *part = &run->job;
    for (part->slot = 0; part->slot < JOB_SLOTS; part->slot++) {
        if (job_slot_is_in_use(run, &job_file.slots[part->slot]) ||
            !job_file_lock(part->fd, F_WRLCK, part->slot, 1))
            continue;
        struct slots slots = job_slots_read(run);
        part->is_first = slots.count == 1 && !slots.own->total.first_start_ms;
        slots_begin(slots, run->context.start);
        claim(run, slots.own);
        return job_slot_write(run, slots);
    }
    job_file.was_full = true;
    job_file_write(part->fd, &job_file.was_full, sizeof job_file.was_full);
    return false;
}

void job_slot_join(struct run *run)
{
    const struct record *context = &run->context;
    struct job_part *part = &run->job;
    if (!run->measures || !context->job_id)
        return;
    /* Some schedulers give every task of an array one id, and a requeued job keeps its own. */
    char name[200];
    snprintf(name, sizeof name, "%s-%s-%" PRId64 "-%" PRIx32 "-%.0f", context->scheduler,
             context->job_id, context->array_task_id + 1, scheduler_attempt(run->variables),
             max_f64(context->job_start, 0));
    part->fd = job_file_open(name);
    if (part->fd < 0)
        return;
    struct stat space = {0};
    stat("/proc/self/ns/pid", &space);
    part->pid_namespace = (int64_t)space.st_ino;
    part->inherited = effort_of(RUSAGE_CHILDREN);
    job_slots_read(run);
    forget_ended_job(run);
    part->has_slot = take_slot(run);
}

bool job_slot_folder_hangs(const struct run *run)
{
    return run->job.has_slot && job_slots_read(run).count && job_file.site_folder_hangs;
}

void job_slot_note_folder(const struct run *run, bool hangs)
{
    job_file.site_folder_hangs = hangs;
    if (run->job.has_slot)
        job_file_write(run->job.fd, &job_file.site_folder_hangs, sizeof job_file.site_folder_hangs);
}
