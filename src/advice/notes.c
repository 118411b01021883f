#include "peakmem/advice/notes.h"
#include "peakmem/advice/growth.h"
#include "peakmem/job/need.h"

/* Counters lag, so a little more than the limit needs no explaining. */
static const double ABOVE_LIMIT = 1.02;

static void note_coverage(struct record *record)
{
    const char *effect =
        known(record->kill_above_bytes) ? "--kill-above had no effect" : "the peak may be higher";
    if (record->coverage == COVERAGE_GAPS && record_is_own(record))
        NOTE(record, "sampling_gaps",
             "Sampling stalled or was killed, so for part of the run only the largest process was "
             "measured, and %s.",
             effect);
    else if (record->coverage == COVERAGE_NONE)
        NOTE(record, "not_sampled",
             "Sampling needs /proc and a spare process, so only the largest process was measured, "
             "and %s.",
             effect);
    else if (record->coverage == COVERAGE_ATTACHED)
        NOTE(record, "attached",
             "Watching began late, so the real peak may be higher: wrap the command to measure all "
             "of it.");
    else if (record->coverage == COVERAGE_SOME_RANKS)
        NOTE(record, "missing_ranks",
             "Some ranks left no figure, so the real peak may be higher: record into a folder that "
             "every node can write to.");
    if (record->unread_processes > 0)
        NOTE(record, "unreadable",
             "%s could not be read, so the real peak may be higher: allow for what set-uid "
             "programs hold.",
             counted(record->unread_processes, "process").text);
}

/* Says why there is no line, where work that nobody measured may need more than it would ask. */
static void note_unmeasured(struct record *record, const struct advice *offered)
{
    const struct usage *usage = &offered->usage;
    if (usage->flags & USAGE_LEFT_GROWING || record->left_growing == 1)
        NOTE(record, "left_running",
             "A process was left running and still growing, so there is no request: have the "
             "command or script wait for it.");
    else if (!advice_has_line(offered) &&
             usage->unmeasured_bytes > request_size(usage->need_bytes, offered->policy))
        NOTE(record, "unmeasured_commands",
             "Commands run without peakmem may have held more, so there is no request: begin the "
             "script with #!/usr/bin/env -S peakmem bash");
    else if (record->left_running > 0 && record->state != STATE_SIGNALLED && !record->killed_for)
        NOTE(record, "left_running",
             "%" PRId64 " process%s left running, and later growth is not counted: have the "
             "command wait for its children.",
             record->left_running, record->left_running == 1 ? " was" : "es were");
}

static void note_ceiling(struct record *record)
{
    static const char *const CAUSES[] = {
        [DOUBT_NONE] = "not all of it could be checked",
        [DOUBT_SHARING] = "it is not known how much the processes still shared",
        [DOUBT_UNSEEN] = "some processes grew and ended between two samples",
        [DOUBT_UNMAPPED] = "files in tmpfs grew in a cgroup that others use too",
        [DOUBT_STEPS] = "the job's steps may have peaked at the same moment",
    };
    if (has_wide_ceiling(record))
        NOTE(record, "ceiling",
             "The peak may have been as high as %s, since %s: the request allows for that.",
             size_phrase(record->ceiling_bytes).text, CAUSES[record->ceiling_cause]);
}

static void note_outside(struct record *record, const struct advice *offered)
{
    const char *via = record->outside_via ? record->outside_via : record->partly_via;
    bool is_measured =
        offered->usage.flags & USAGE_STEPS_MEASURED && !usage_misses_work(&offered->usage);
    if (!via || is_measured)
        return;
    if (offered->usage.flags & USAGE_STEPS_IN_CGROUP) {
        NOTE(record, "outside_tree",
             "What srun starts counts as far as samples of the whole job caught it: for an exact "
             "figure, use srun peakmem ./model");
        return;
    }
    struct phrase remedy = phrase_of("%s%s peakmem --record=DIR ./model", via,
                                     strcmp(via, "pbsdsh") == 0 ? " --" : "");
    if (is_listed(via, "sbatch qsub bsub condor_submit"))
        remedy = phrase_of("peakmem ./model in the job script");
    else if (is_listed(via, "docker kubectl"))
        remedy = phrase_of("peakmem ./model in the container");
    else if (strcmp(via, "ssh") == 0)
        remedy = phrase_of("ssh HOST peakmem ./model");
    NOTE(record, "outside_tree",
         "The work that %s starts was not measured, so put peakmem on the inside: %s", via,
         remedy.text);
}

static void note_growth(struct record *record)
{
    struct phrase until = {""};
    if (growth_to_limit_s(record) > 0)
        until = phrase_of(", and would reach the limit in %s",
                          clock_phrase(growth_to_limit_s(record)).text);
    if (record->growth_bytes_per_s > 0)
        NOTE(record, "still_growing",
             "Memory was still growing at the end, by %s%s: look for a leak before you ask for "
             "less.",
             growth_phrase(record->growth_bytes_per_s).text, until.text);
}

/* Other sources have a note of their own on what they count. */
static void note_above_limit(struct record *record)
{
    if (!record_is_own(record) || record->killed_for == KILLED_FOR_OOM ||
        ratio(record->peak_bytes, record->limit_bytes) <= ABOVE_LIMIT)
        return;
    const char *cause = "this limit is not enforced, or is for each task";
    if (nonfile_need_of(record) <= record->limit_bytes)
        cause = "mapped files that were in memory already are not charged";
    else if (was_swapping(record))
        cause = "what is swapped out does not count toward it";
    NOTE(record, "above_limit", "More was held than the limit of %s, since %s: go by the request.",
         round_size_phrase(record->limit_bytes).text, cause);
}

static void note_gpu(struct record *record)
{
    static const char *const FAULTS[] = {
        [GPU_FAULT_UNAVAILABLE] = "could not be asked",
        [GPU_FAULT_STALLED] = "did not answer in time",
        [GPU_FAULT_CRASHED] = "crashed when asked",
    };
    if (record->gpu_fault != GPU_FAULT_NONE)
        NOTE(record, "gpu_unknown",
             "The job opened a GPU whose driver %s, so GPU memory is %s: check with nvidia-smi or "
             "rocm-smi.",
             FAULTS[record->gpu_fault], record->gpu_count ? "at least what is shown" : "unknown");
}

void notes_add(struct record *record, const struct advice *offered)
{
    if (!known(record->peak_bytes) && record_failed(record) && !record->killed_for)
        return;
    note_outside(record, offered);
    note_coverage(record);
    note_unmeasured(record, offered);
    note_ceiling(record);
    note_growth(record);
    note_above_limit(record);
    if (was_swapping(record))
        NOTE(record, "swapping",
             "Up to %s was swapped out, which counts in the peak and slows the run: measure its "
             "time again with enough memory.",
             size_phrase(record->swap_high_bytes).text);
    /* Without a cgroup to reclaim them, a scheduler that enforces its limit goes by RSS. */
    if (record->limit_source == LIMIT_SCHEDULER &&
        record->lazy_free_bytes > record->peak_bytes / 10)
        NOTE(record, "lazy_free",
             "The peak leaves out %s that the program gave back but RSS still shows: add that if "
             "your cluster kills by RSS.",
             size_phrase(record->lazy_free_bytes).text);
    heap_advise(record, offered);
    if (advice_has_line(offered))
        request_notes_add(record, offered);
    note_gpu(record);
}
