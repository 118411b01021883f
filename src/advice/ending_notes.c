#include "peakmem/advice/notes.h"
#include "peakmem/job/need.h"

static void note_oom(struct record *record)
{
    if (record->killed_for == KILLED_FOR_KILL_ABOVE)
        NOTE(record, "kill_above",
             "peakmem killed the command for holding more than %s (--kill-above): raise that to "
             "let it finish.",
             known(record->kill_above_bytes) ? round_size_phrase(record->kill_above_bytes).text
                                             : "was allowed");
    else if (record->killed_for == KILLED_FOR_OOM)
        NOTE(record, "oom",
             "%s killed for memory%s, so the request is a guess: run again with it and measure.",
             record->signal == SIGKILL ? "The command was" : "A process was",
             record->exit_code == 0 ? ", although the command exited 0" : "");
    else if (!ran_out_of_memory(record))
        NOTE(record, "oom",
             "A command or step of the job was killed for memory, so the request is a guess: run "
             "again with it and measure.");
    else if (record->state == STATE_RUNNING)
        NOTE(record, "incomplete",
             "The command had not finished. If the job ended here, this near its limit, it "
             "probably ran out of memory: ask for more.");
    else
        NOTE(record, "killed_near_limit",
             "The command was killed near its limit, so it probably ran out of memory: run again "
             "with this guess and measure.");
}

static void note_sudden_death(struct record *record)
{
    const char *name = died_of(record, SIGKILL) ? "SIGKILL" : "SIGBUS";
    if (!known(record->limit_bytes))
        NOTE(record, "killed",
             "%s ended the command, with no limit in sight: look at the node's free memory, the "
             "time limit, /dev/shm and your disk quota.",
             name);
    else
        NOTE(record, "killed_far_from_limit",
             "%s ended the command far from its limit of memory: look at the time limit, free "
             "space in /dev/shm and your disk quota.",
             name);
}

static void note_failure(struct record *record)
{
    const char *remedy = "measure one that succeeds";
    if (died_of(record, SIGTERM) && record->job_id && !known(record->time_limit_s))
        remedy = "if the job reached its time limit, ask for more time";
    else if (limit_is_virtual(record))
        remedy = "if it complained of memory, raise h_vmem, which counts reserved memory too";
    /* A scheduler's listing does not tell the signal of a job that was cancelled. */
    bool was_stopped = died_of(record, SIGTERM) || died_of(record, SIGINT) ||
                       (record->state == STATE_SIGNALLED && !known(record->signal));
    bool is_whole_job = !known(record->pid) && record->job_commands > 1;
    NOTE(record, "failed", "%s %s, so a whole run may need much more: %s.",
         is_whole_job ? "A command" : "The command", was_stopped ? "was stopped" : "failed",
         remedy);
}

/* For a record that shows no trouble of its own. */
static void note_rest_of_job(struct record *record, const struct advice *offered)
{
    int64_t flags = offered->usage.flags & ~usage_of(record).flags;
    if (flags & (USAGE_FAILED | USAGE_CANCELLED))
        NOTE(record, "failed",
             "A command of the job failed, and may need more memory and time: measure again once "
             "that is mended.");
    else if (flags & (USAGE_CUT_SHORT | USAGE_PARTIAL) ||
             (usage_misses_work(&offered->usage) && !record->outside_via))
        NOTE(record, "missing_ranks",
             "Part of the job was cut short or not measured in full, so it may need more.");
    else if (offered->usage.flags & USAGE_END_UNKNOWN &&
             offered->request.basis == BASIS_LOWER_BOUND &&
             !(offered->usage.flags & (USAGE_PARTIAL | USAGE_GROWING))) {
        struct usage finished = usage_as_finished(offered->usage);
        NOTE(record, "end_unknown",
             "Nothing says how the job ended. If you know that it finished its work, %" PRId64
             "M would do.",
             advice_for(&finished, offered->policy).request.bytes / MIB);
    }
}

static void note_running(struct record *record)
{
    struct phrase time = {""};
    double since_s = record->job_start >= 0 ? max_f64(record->start - record->job_start, 0) : 0;
    if (record->elapsed_s >= 0 && known(record->time_limit_s))
        time = phrase_of(" after %s of its %s", clock_phrase(since_s + record->elapsed_s).text,
                         clock_phrase((double)record->time_limit_s).text);
    bool is_own = record_is_own(record);
    NOTE(record, "incomplete", "%s%s, so it may need more: %s.",
         is_own ? "The command had not finished" : "The job is still running", time.text,
         is_own ? "if the job ended here, look at its time limit" : "look again once it has ended");
}

void ending_notes_add(struct record *record, const struct advice *offered)
{
    int64_t flags = offered->usage.flags | usage_of(record).flags;
    /* A log may tell of a kill and give nothing to make a guess from. */
    if (!record_is_own(record) && record_failed(record) && !known(record->peak_bytes) &&
        !advice_has_line(offered))
        return;
    if (flags & USAGE_OUT_OF_MEMORY)
        note_oom(record);
    else if (flags & USAGE_OUT_OF_TIME)
        NOTE(record, "time_limit",
             "The job reached its time limit, so the time to ask for is a guess: run again with "
             "it and measure.");
    else if (record->state == STATE_RUNNING)
        note_running(record);
    else if (!known(record->peak_bytes))
        return;
    else if (died_of(record, SIGKILL) || died_of(record, SIGBUS))
        note_sudden_death(record);
    else if (record_failed(record))
        note_failure(record);
    else if (record->failed_part)
        NOTE(record, "part_failed",
             "%.30s failed and the script went on, so the peak may be too low: mend that and run "
             "it again.",
             record->failed_part);
    else if (advice_has_line(offered))
        note_rest_of_job(record, offered);
}
