#include "peakmem/watch/job_share.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

#include "peakmem/advice/ending.h"
#include "peakmem/advice/request.h"
#include "peakmem/base/clock.h"
#include "peakmem/env/scheduler.h"
#include "peakmem/record/tool.h"
#include "peakmem/watch/ancestors.h"
#include "peakmem/watch/staged.h"

static const double COVERED_PATIENCE_S = 0.2;
enum { COVERED_POLL_MS = 5 };

/* Too little can be staged in this time to be worth a brief command's search. */
static const double STAGING_TAKES_S = 0.03;

#define EACH_SLOT(slot, file)                                                                      \
    for (struct job_slot * (slot) = (file)->slots;                                                 \
         (slot) < (file)->slots + clamp_i64((file)->slots_used, 0, JOB_SLOTS); (slot)++)

/* Returns whether it rose. */
static bool raise_to(atomic_llong *high, int64_t value)
{
    for (long long seen = *high; seen < value;)
        if (atomic_compare_exchange_weak(high, &seen, value))
            return true;
    return false;
}

static void raise_command(struct job_file *file, int64_t bytes, const char *tool)
{
    if (raise_to(&file->highs[HIGH_COMMAND_BYTES], bytes))
        snprintf(file->largest_tool, sizeof file->largest_tool, "%s", tool);
}

static void clear_figures(struct job_slot *slot)
{
    slot->nonfile_bytes = 0;
    slot->file_bytes = 0;
    slot->millicpus = 0;
}

static struct job_slot *take_slot(struct job_file *file, pid_t front)
{
    for (int64_t i = 0; i < JOB_SLOTS; i++) {
        struct job_slot *slot = &file->slots[i];
        int holder = slot->front;
        if (job_slot_is_live(slot) || !atomic_compare_exchange_strong(&slot->front, &holder, front))
            continue;
        /* The slot was the only sign that its holder was killed. */
        if (holder)
            file->highs[HIGH_FAILED] = true;
        clear_figures(slot);
        raise_to(&file->slots_used, i + 1);
        return slot;
    }
    raise_to(&file->highs[HIGH_BASIS], BASIS_LOWER_BOUND);
    return NULL;
}

void job_share_join(struct run *run)
{
    const struct record *context = &run->context;
    struct job_part *part = &run->job;
    if (!run->measures || !context->job_id)
        return;
    /* Some schedulers give every task of an array one id, and a requeued job keeps its own. */
    char name[200];
    snprintf(name, sizeof name, "%s-%s-%" PRId64 "-%" PRIx32, context->scheduler, context->job_id,
             context->array_task_id + 1, scheduler_attempt(run->variables));
    struct job_file *file = job_file_open(name);
    part->slot = file ? take_slot(file, run->front) : NULL;
    if (!part->slot)
        return;
    part->file = file;
    part->measured_before_ms = clamp_i64(file->measured_ms, 0, QUANTITY_MAX);
    part->slot->command = run->lineage.root;
    part->slot->is_covered = false;
    part->slot->prints_request = run->plan->persona == PERSONA_PEAKMEM &&
                                 (!run->plan->watched_pid || run->plan->output == OUTPUT_REPORT);
    long long unset = 0;
    part->is_first = atomic_compare_exchange_strong(&file->first_start_ms, &unset,
                                                    (int64_t)(context->start * 1000));
}

static pid_t topmost_pid(const struct run *run)
{
    return run->plan->watched_pid ? run->plan->watched_pid : run->front;
}

/* A step is no descendant of the job's script, so only a command outside one can find that. */
static void find_script(struct run *run)
{
    struct job_file *file = run->job.file;
    double start = UNKNOWN;
    if (!file->script && !run->context.step_id) {
        pid_t script =
            ancestors_job_script(topmost_pid(run), run->variables, run->context.job_id, &start);
        file->script_start_ms = (int64_t)(max_f64(start, 0) * 1000);
        file->script = script;
        snprintf(file->sign_of_life, sizeof file->sign_of_life, "/proc/%d", script);
    }
    if (!*file->sign_of_life && run->cgroup.job_length > 0)
        snprintf(file->sign_of_life, sizeof file->sign_of_life, "%.*s", (int)run->cgroup.job_length,
                 run->cgroup.folder.data);
    if (run->context.job_start < 0 && file->script_start_ms > 0)
        run->context.job_start = (double)file->script_start_ms / 1000;
}

static size_t place_in(const struct pid_list *list, pid_t pid)
{
    size_t place = 0;
    while (place < list->count && list->pids[place] != pid)
        place++;
    return place;
}

static void find_outer(struct run *run)
{
    struct job_part *part = &run->job;
    struct pid_list above = {0};
    size_t nearest = SIZE_MAX;
    EACH_SLOT (slot, part->file) {
        if (slot == part->slot || !slot->front)
            continue;
        if (above.count == 0)
            ancestors_list(topmost_pid(run), &above);
        /* An orphan has passed from the command to its front. */
        size_t place = place_in(&above, slot->command);
        place = place < above.count ? place : place_in(&above, slot->front);
        bool is_above = place < above.count && job_slot_is_live(slot);
        /* Of two that watch one process, the first to come counts it. */
        if (is_above && slot->command == run->lineage.root && slot > part->slot)
            continue;
        bool wraps_script =
            slot->front == part->file->script || slot->command == part->file->script;
        if (slot->prints_request &&
            (is_above || (run->context.step_id && wraps_script && job_slot_is_live(slot))))
            part->is_covered = true;
        if (is_above && place < nearest) {
            nearest = place;
            run->context.nested_in = slot->command;
        }
    }
    pid_list_free(&above);
    part->slot->is_covered = part->is_covered;
}

void job_share_find_outer_by_name(struct run *run, int generations)
{
    if (run->job.file || run->job.is_covered || !run->measures || run->plan->watched_pid)
        return;
    pid_t outer = ancestors_outer_command(generations);
    run->job.is_covered = outer != 0;
    run->context.nested_in = outer ? outer : UNKNOWN;
}

void job_share_look_around(struct run *run)
{
    struct job_part *part = &run->job;
    if (!part->file)
        return;
    find_script(run);
    find_outer(run);
    part->file->commands += !known(run->context.nested_in);
    if (part->is_first)
        job_files_sweep();
}

static bool counts_in_job(const struct run *run)
{
    return run->job.file && !known(run->context.nested_in);
}

void job_share_count_staged(struct run *run)
{
    const struct record *context = &run->context;
    if (!counts_in_job(run) || known(run->launch_job_bytes))
        return;
    double first_start = (double)run->job.file->first_start_ms / 1000;
    double job_start = context->job_start >= 0 ? context->job_start : first_start;
    double counted = max_f64((double)run->job.file->staged_at_ms / 1000, job_start);
    if (!run->is_observed && context->start - counted < STAGING_TAKES_S)
        return;
    run->job.file->staged_at_ms = (int64_t)(context->start * 1000);
    run->job.file->staged_bytes = staged_bytes_between(job_start, context->start);
}

/* Shared memory that others map too must count once. The job's cgroup sees to that, if there is
 * one; else only this tree's share counts, as far as a page walk has shown it. */
static int64_t nonfile_part(const struct run *run, const struct summary *summary,
                            const struct snapshot *level)
{
    double share = summary->walked_mapped_bytes > 0 ? summary->mapped_share : 1;
    return snapshot_total(level) - snapshot_mapped(level) +
           scale(level->bytes[KIND_SHMEM], known(run->launch_job_bytes) ? 0 : share);
}

/* Commands at once mostly map the same files, so the largest stands for them all. */
static void raise_by_sum(const struct run *run, int64_t own_nonfile_bytes, int64_t own_file_bytes)
{
    struct job_file *file = run->job.file;
    int64_t others_bytes = 0;
    int64_t file_bytes = own_file_bytes;
    int64_t millicpus = run->job.slot->millicpus;
    int64_t virtual_bytes = run->job.slot->virtual_bytes;
    EACH_SLOT (slot, file) {
        if (slot == run->job.slot || slot->nonfile_bytes <= 0 || !job_slot_is_live(slot))
            continue;
        others_bytes += slot->nonfile_bytes;
        file_bytes = max_i64(file_bytes, slot->file_bytes);
        millicpus += slot->millicpus;
        virtual_bytes += slot->virtual_bytes;
    }
    if (others_bytes == 0)
        return;
    int64_t nonfile_bytes = own_nonfile_bytes + others_bytes + file->staged_bytes;
    raise_to(&file->highs[HIGH_NONFILE_BYTES], nonfile_bytes);
    raise_to(&file->highs[HIGH_NEED_BYTES], nonfile_bytes + file_bytes);
    raise_to(&file->highs[HIGH_MILLICPUS], millicpus);
    raise_to(&file->highs[HIGH_VIRTUAL_BYTES], virtual_bytes);
}

void job_share_publish(const struct run *run, const struct observation *seen)
{
    if (!counts_in_job(run))
        return;
    const struct summary *summary = &seen->summary;
    const struct estimate *estimate = &summary->estimate;
    struct job_file *file = run->job.file;
    struct job_slot *slot = run->job.slot;
    slot->nonfile_bytes = nonfile_part(run, summary, &estimate->corroborated);
    slot->file_bytes = estimate->corroborated.bytes[KIND_FILE];
    slot->virtual_bytes = or_zero(estimate->virtual_bytes);
    slot->millicpus = (int)or_zero(scale(1000, busiest_cpus(&seen->busiest)));
    raise_by_sum(run, nonfile_part(run, summary, &estimate->high), estimate->high.bytes[KIND_FILE]);

    /* What is sure counts already: this command may outlast the others, or be killed. */
    int64_t peak_bytes = snapshot_total(&estimate->confirmed_peak);
    struct phrase tool;
    raise_to(&file->highs[HIGH_NEED_BYTES], peak_bytes);
    raise_to(&file->highs[HIGH_NONFILE_BYTES],
             peak_bytes - estimate->confirmed_peak.bytes[KIND_FILE]);
    int64_t request_bytes = request_for(peak_bytes - estimate->confirmed_peak.bytes[KIND_FILE],
                                        run->plan->advice.margin_percent);
    raise_to(&file->highs[HIGH_PER_CPU_BYTES],
             job_step_per_cpu_bytes(&run->context, request_bytes));
    if (peak_bytes > file->highs[HIGH_COMMAND_BYTES])
        raise_command(file, peak_bytes, record_tool(&run->context, &tool));
}

/* A peakmem that was killed keeps its slot, and never told how its command ended. */
static bool has_abandoned_slot(const struct run *run)
{
    EACH_SLOT (slot, run->job.file) {
        /* One that is leaving just now clears its slot before it is gone. */
        pid_t front = slot->front;
        if (slot != run->job.slot && front && !job_slot_is_live(slot) && slot->front == front)
            return true;
    }
    return false;
}

void job_share_read(const struct run *run, struct job_view *view)
{
    const struct job_file *file = run->job.file;
    *view = (struct job_view){.is_known = file != NULL, .is_covered = run->job.is_covered};
    if (!file)
        return;
    struct job_use *use = &view->use;
    view->was_stopped = run->shared->front.was_told_to_stop;
    for (enum job_high high = 0; high < HIGH_COUNT; high++)
        use->highs[high] = clamp_i64(file->highs[high], 0, QUANTITY_MAX);
    use->highs[HIGH_BASIS] = min_i64(use->highs[HIGH_BASIS], BASIS_GUESS);
    use->highs[HIGH_FAILED] = use->highs[HIGH_FAILED] || has_abandoned_slot(run);
    memcpy(use->largest_tool, file->largest_tool, sizeof use->largest_tool - 1);
    use->commands = file->commands;
    use->measured_s = (double)file->measured_ms / 1000;
    view->measured_before_s = (double)run->job.measured_before_ms / 1000;
    view->script_start = (double)file->script_start_ms / 1000;
    view->first_start = (double)file->first_start_ms / 1000;
    view->staged_bytes = clamp_i64(file->staged_bytes, 0, QUANTITY_MAX);
}

void job_share_add(const struct run *run, const struct record *record, int64_t staged_bytes)
{
    struct job_file *file = run->job.file;
    if (!file)
        return;
    struct job_use use = job_use_of(record, staged_bytes);
    if (!counts_in_job(run)) {
        /* It may have outlived the peakmem around it. */
        raise_to(&file->highs[HIGH_NEED_BYTES], record->peak_bytes);
        raise_to(&file->highs[HIGH_NONFILE_BYTES],
                 record->peak_bytes - or_zero(record->file_bytes));
        /* The script around a command that failed may well go on, and succeed. */
        raise_to(&file->highs[HIGH_FAILED], use.highs[HIGH_FAILED]);
        if (record_failed(record) || ran_out_of_memory(record))
            raise_to(&file->highs[HIGH_BASIS], use.highs[HIGH_BASIS]);
        return;
    }
    /* Work that left the tree, and that the job's figures missed too, may need any amount. */
    if (record->outside_via && !known(record->job_need_bytes))
        use.highs[HIGH_BASIS] = max_i64(use.highs[HIGH_BASIS], BASIS_LOWER_BOUND);
    clear_figures(run->job.slot);
    raise_command(file, use.highs[HIGH_COMMAND_BYTES], use.largest_tool);
    for (enum job_high high = 0; high < HIGH_COUNT; high++)
        raise_to(&file->highs[high], use.highs[high]);
    raise_to(&file->measured_ms, run->job.measured_before_ms + (int64_t)(use.measured_s * 1000));
}

static bool has_covered(const struct run *run)
{
    EACH_SLOT (slot, run->job.file)
        if (slot->is_covered && job_slot_is_live(slot))
            return true;
    return false;
}

void job_share_await_covered(const struct run *run)
{
    double deadline_s = monotonic_s() + COVERED_PATIENCE_S;
    while (run->job.file && !run->job.is_covered && has_covered(run) && monotonic_s() < deadline_s)
        poll(NULL, 0, COVERED_POLL_MS);
}

void job_share_leave(const struct run *run)
{
    if (run->job.file) {
        run->job.slot->command = 0;
        run->job.slot->front = 0;
    }
}
