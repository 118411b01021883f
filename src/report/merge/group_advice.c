#include "peakmem/report/merge/group_advice.h"

#include <inttypes.h>
#include <string.h>

#include "peakmem/advice/request.h"
#include "peakmem/base/size.h"
#include "peakmem/base/words.h"
#include "peakmem/report/sources/trust.h"

/* What advice takes from other figures than the peak must cover every run too. Only peakmem
 * measures those, but for a virtual size. */
static void cover_all_runs(const struct group *group, struct record *record)
{
    int64_t nonfile_bytes = UNKNOWN;
    for (int64_t i = 0; i < group->run_count && group->run_count > 1; i++) {
        const struct job_run *run = group->runs[i];
        if (!entry_is_own(run->entries[0]) && run->entry_count == 1) {
            record->virtual_bytes =
                max_i64(record->virtual_bytes, run->entries[0]->detail->virtual_bytes);
            nonfile_bytes = max_i64(nonfile_bytes, node_need(run->nodes));
            continue;
        }
        struct record other;
        job_run_report(run, &other);
        record->virtual_bytes = max_i64(record->virtual_bytes, other.virtual_bytes);
        record->swap_high_bytes = max_i64(record->swap_high_bytes, other.swap_high_bytes);
        record->gpu_peak_bytes = max_i64(record->gpu_peak_bytes, other.gpu_peak_bytes);
        record->largest_process_bytes =
            max_i64(record->largest_process_bytes, other.largest_process_bytes);
        nonfile_bytes = max_i64(nonfile_bytes, nonfile_need_of(&other));
    }
    if (known(record->peak_bytes) && nonfile_bytes > nonfile_need_of(record))
        record->nonfile_high_bytes = excess(nonfile_bytes, need_of(record) - record->ceiling_bytes);
}

/* CPUs are asked for per task, and a step may be one of many that the job's tasks run. */
static bool shows_all_cpu_use(const struct job_run *run)
{
    for (int32_t i = 0; i < run->entry_count; i++) {
        const struct entry *entry = run->entries[i];
        bool is_step = entry->detail->step_id || known(entry->rank);
        if (is_step && entry->detail->job_tasks != 1)
            return false;
    }
    return run->nodes[0].busiest_cpus >= 0 && !job_run_failed(run) && !job_run_is_partial(run);
}

/* Fewer CPUs are advised only if they would do for every run. */
static double busiest_cpus_of(const struct group *group)
{
    double most = UNKNOWN;
    for (int64_t i = 0; i < group->run_count; i++) {
        const struct job_run *run = group->runs[i];
        if (!group_sets_aside(group, run) && !shows_all_cpu_use(run))
            return UNKNOWN;
        most = max_f64(most, run->nodes[0].busiest_cpus);
    }
    return group_sets_aside(group, group->deciding) ? UNKNOWN : most;
}

/* How a group's runs ended, as far as that bears on its request. */
struct endings {
    int64_t set_aside;
    int64_t partial;
    int64_t unmeasured;
    int64_t unmeasured_kills; /* for memory, with no limit to double */
    int64_t out_of_time;
    int64_t finished_request_bytes;
    bool has_concurrent;
    const struct job_run *disputed; /* the scheduler has seen more than we have */
};

static bool is_disputed(const struct job_run *run, int64_t request_bytes)
{
    const struct entry *theirs = run->accounting;
    return theirs && (theirs->peak_bytes > request_bytes ||
                      (theirs->outcome == OUTCOME_OOM && run->request_basis != BASIS_GUESS));
}

static struct endings endings_of(const struct group *group, int64_t request_bytes)
{
    struct endings endings = {.finished_request_bytes = UNKNOWN};
    for (int64_t i = 0; i < group->run_count; i++) {
        const struct job_run *run = group->runs[i];
        if (group_sets_aside(group, run))
            endings.set_aside++;
        else if (job_run_is_partial(run))
            endings.partial++;
        else if (!known(run->request_bytes) && run->worst->outcome == OUTCOME_OOM)
            endings.unmeasured_kills++;
        else if (!known(run->request_bytes))
            endings.unmeasured++;
        else
            endings.finished_request_bytes =
                max_i64(endings.finished_request_bytes, run->request_bytes);
        endings.out_of_time += run->worst->killed_for == KILLED_FOR_TIME_LIMIT;
        endings.has_concurrent |= run->is_concurrent && !known(run->nodes[0].other_bytes);
        if (run->is_all_of_job && is_disputed(run, request_bytes))
            endings.disputed = run;
    }
    return endings;
}

/* A run that was cut short and has no time of its own leaves the group's unknown, and so do
 * failures alone. */
static void cover_longest_run(const struct group *group, struct record *record)
{
    bool has_timed_run = false;
    for (int64_t i = 0; i < group->run_count && !has_timed_run; i++)
        has_timed_run = known(group->runs[i]->request_s);
    if (!has_timed_run)
        record->request_s = UNKNOWN;
    for (int64_t i = 0; i < group->run_count && known(record->request_s); i++) {
        const struct job_run *run = group->runs[i];
        int64_t request_s = run->request_s;
        if (group_sets_aside(group, run) || !known(run->request_bytes))
            request_s = job_run_least_time_s(run, record->margin_percent);
        record->request_s = known(request_s) ? max_i64(record->request_s, request_s) : UNKNOWN;
    }
}

static void note_unfinished(const struct group *group, const struct endings *endings,
                            struct record *record)
{
    int64_t partial = endings->partial;
    if (partial > 0 && record->request_basis < BASIS_LOWER_BOUND) {
        record->request_basis = BASIS_LOWER_BOUND;
        NOTE(record, "partial_runs",
             "%" PRId64 " of the runs did not finish or could not be fully measured, and may need "
             "more: run %s again.",
             partial, partial == 1 ? "it" : "them");
    } else if (partial > 0 && known(endings->finished_request_bytes) &&
               endings->finished_request_bytes < record->request_bytes) {
        NOTE(record, "finished_runs",
             "The runs that finished would do with %" PRId64 "M: if the other%s no longer "
             "count%s, leave %s out and report again.",
             endings->finished_request_bytes / MIB, plural(partial, "s"), partial == 1 ? "s" : "",
             partial == 1 ? "it" : "them");
    }
    if (endings->unmeasured_kills > 0) {
        if (record->request_basis < BASIS_LOWER_BOUND)
            record->request_basis = BASIS_LOWER_BOUND;
        NOTE(record, "unmeasured_kills",
             "%" PRId64 " of the runs ran out of memory and left no figure: unless a retry is "
             "among the others, ask for more than %s had.",
             endings->unmeasured_kills, endings->unmeasured_kills == 1 ? "it" : "they");
    }
    if (endings->set_aside > 0)
        NOTE(record, "failed_runs",
             "%" PRId64 " %s%s failed with no sign that memory was the cause, and count%s only "
             "with what %s held until then: measure again once that is mended.",
             endings->set_aside, group->runs[0]->is_job ? "job" : "run",
             plural(endings->set_aside, "s"), endings->set_aside == 1 ? "s" : "",
             endings->set_aside == 1 ? "it" : "they");
    if (group_sets_aside(group, group->deciding) && record->request_basis < BASIS_LOWER_BOUND)
        record->request_basis = BASIS_LOWER_BOUND;
    if (endings->out_of_time > 0 && record->killed_for != KILLED_FOR_TIME_LIMIT)
        NOTE(record, "time_limit", "%" PRId64 " of the runs reached the time limit, so %s.",
             endings->out_of_time,
             known(record->request_s) ? "the time here is a guess" : "ask for more time");
}

static void note_unseen(const struct endings *endings, struct record *record)
{
    if (endings->unmeasured > 0)
        NOTE(record, "unmeasured_runs",
             "%" PRId64 " of the runs %s no figure, and the request does not allow for %s.",
             endings->unmeasured, endings->unmeasured == 1 ? "has" : "have",
             endings->unmeasured == 1 ? "it" : "them");
    if (endings->has_concurrent)
        NOTE(record, "concurrent_runs",
             "Runs of one job shared a node at the same time, and this request is for one of "
             "them: the whole job's (--by=job) adds them up.");
    if (endings->disputed) {
        const struct entry *theirs = endings->disputed->accounting;
        NOTE(record, "accounting_differs",
             "The scheduler says that job %.40s %s%s. It may count page cache, but if part of the "
             "job ran without peakmem, measure the whole script.",
             theirs->job_id ? theirs->job_id : "?",
             theirs->outcome == OUTCOME_OOM ? "was killed for memory" : "held ",
             theirs->outcome == OUTCOME_OOM ? "" : size_phrase(theirs->peak_bytes).text);
    }
}

/* The job's record has only the job's limit, which is not the one that was reached. */
static void reword_step_kill(const struct entry *step, struct record *record)
{
    for (size_t i = 0; i < record->note_count; i++)
        if (strcmp(record->notes[i].code, "oom") == 0)
            record->notes[i].text = record_keep(
                record,
                "A step %s out of memory at its own limit of %s, so the true need is unknown and "
                "the request is a guess: run again with more and measure.",
                step->outcome == OUTCOME_OOM ? "ran" : "probably ran",
                round_size_phrase(step->limit_bytes).text);
}

static void drop_note(struct record *record, const char *code)
{
    size_t kept = 0;
    for (size_t i = 0; i < record->note_count; i++)
        if (strcmp(record->notes[i].code, code) != 0)
            record->notes[kept++] = record->notes[i];
    record->note_count = kept;
}

/* One note, on the source of the run that decides, or else of the heaviest that has a caveat. */
static void note_source(const struct group *group, struct record *record)
{
    const struct job_run *imported = NULL;
    for (int64_t i = 0; i < group->run_count && !source_named(record->source); i++) {
        const struct job_run *run = group->runs[i];
        if (!entry_is_own(run->entries[0]) &&
            (!imported || run->nodes->peak_bytes > imported->nodes->peak_bytes))
            imported = run;
    }
    struct record other;
    if (imported)
        job_run_report(imported, &other);
    const char *caveat = trust_caveat(imported ? &other : record);
    if (caveat)
        record_add_note(record, "source", caveat);
}

void group_advise(const struct group *group, const struct advice_options *options,
                  struct record *record)
{
    struct advice_options advice = *options;
    advice.reach = group->reach;
    group_report_run(group, group->deciding, record);
    cover_all_runs(group, record);
    record->busiest_cpus = busiest_cpus_of(group);
    advise(record, &advice);

    if (known(record->request_bytes)) {
        struct endings endings = endings_of(group, record->request_bytes);
        cover_longest_run(group, record);
        note_unfinished(group, &endings, record);
        note_unseen(&endings, record);
    }
    if (record->request_basis >= BASIS_LOWER_BOUND)
        drop_note(record, "over_requested");
    if (group->deciding->has_step_kill)
        reword_step_kill(group->deciding->worst, record);
    note_source(group, record);
    record->peak_bytes = group->max_bytes;
    record->ceiling_bytes = max_i64(record->ceiling_bytes, group->max_bytes);
}
