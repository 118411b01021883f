/* The one request that covers a group's runs, and the notes on it. */
#include "peakmem/advice/notes.h"
#include "peakmem/report/merge/parts.h"

/* How a group's runs ended, as far as that bears on its request. */
struct endings {
    int64_t failed;
    int64_t partial;
    int64_t unmeasured;
    int64_t unmeasured_kills; /* for memory, with no limit to double */
    int64_t out_of_time;

    bool is_in_jobs;                /* of several commands */
    const struct job_run *disputed; /* the scheduler has seen more than we have */
};

static bool is_disputed(const struct job_run *run, int64_t request_bytes)
{
    const struct entry *theirs = run->accounting;
    return theirs && (theirs->peak_bytes > request_bytes ||
                      (theirs->outcome == OUTCOME_OOM && run->request.basis != BASIS_GUESS));
}

/* A run without a request still took its time, and one that is set aside has no say on CPUs. */
static struct endings cover_runs(const struct group *group, struct advice *advice)
{
    struct endings endings = {0};
    bool is_timed = false;
    int64_t longest_s = 0;
    EACH_OF (run, group->runs, group->run_count) {
        struct request request = group_run_request(group, run, advice->policy);
        if (!known(request.bytes))
            request = (struct request){
                .time_s = max_i64(request.time_s,
                                  request_time_s(max_f64(run->elapsed_s, 0), advice->policy)),
                .busy_cpus = UNKNOWN};
        else if (group_sets_aside(group, run))
            request.busy_cpus = request.busy_cpus < 0 ? 0 : request.busy_cpus;
        advice_cover(advice, &request);
        if (group_sets_aside(group, run))
            endings.failed += !run->is_settled;
        else if (!known(run->request.bytes))
            ++*(run->outcome == OUTCOME_OOM ? &endings.unmeasured_kills : &endings.unmeasured);
        else
            endings.partial += job_run_is_partial(run);
        endings.out_of_time += run->killed_for == KILLED_FOR_TIME_LIMIT && !run->is_settled;
        endings.is_in_jobs |= run->job && !run->is_all_of_job && !run->is_nested;
        is_timed |= known(run->request.time_s);
        longest_s = max_i64(longest_s, max_i64(request.time_s, run->entries[0]->time_limit_s));
        if (run->is_all_of_job && is_disputed(run, advice->request.bytes))
            endings.disputed = run;
    }
    if (!is_timed) {
        advice->request.time_s = UNKNOWN;
    } else if (endings.out_of_time > 0 && !known(advice->request.time_s)) {
        /* More time is right even where another run's time is unknown. */
        advice->request.time_s = longest_s;
        advice->usage.flags |= USAGE_OUT_OF_TIME;
    }
    bool rests_on_failure =
        group_sets_aside(group, group->deciding) && !group->deciding->is_settled;
    if (advice_is_measured(advice) && (rests_on_failure || endings.unmeasured_kills > 0))
        advice->request.basis = BASIS_LOWER_BOUND;
    return endings;
}

static const char *it_or_them(int64_t count)
{
    return count == 1 ? "it" : "them";
}

static void note_endings(const struct group *group, const struct endings *endings,
                         struct record *record)
{
    int64_t partial = endings->partial;
    if (partial > 0 &&
        (!job_run_is_partial(group->deciding) || group_sets_aside(group, group->deciding)))
        NOTE(record, "partial_runs",
             "%" PRId64 " of the runs did not finish or could not be fully measured, and may need "
             "more: run %s again.",
             partial, it_or_them(partial));
    if (endings->unmeasured_kills > 0)
        NOTE(record, "unmeasured_kills",
             "%" PRId64
             " of the runs ran out of memory and left no figure: ask for more than %s had.",
             endings->unmeasured_kills, endings->unmeasured_kills == 1 ? "it" : "they");
    if (endings->failed > 0)
        NOTE(record, "failed_runs",
             "%s failed with no sign that memory was the cause, and may need more: measure again "
             "once that is mended.",
             counted(endings->failed, group->runs[0]->is_job ? "job" : "run").text);
    if (endings->out_of_time > 0 && record->killed_for != KILLED_FOR_TIME_LIMIT)
        NOTE(record, "time_limit", "%" PRId64 " of the runs reached the time limit, so %s.",
             endings->out_of_time,
             known(record->request_s) ? "the time here is a guess" : "ask for more time");
    if (endings->unmeasured > 0)
        NOTE(record, "unmeasured_runs",
             "%" PRId64
             " of the runs %s no figure for all of %s work, and the request does not allow for %s.",
             endings->unmeasured, endings->unmeasured == 1 ? "has" : "have",
             endings->unmeasured == 1 ? "its" : "their", it_or_them(endings->unmeasured));
    if (endings->is_in_jobs)
        NOTE(record, "concurrent_runs",
             "This is for one command of a job that has others: for the job's request, use "
             "--by=job.");
    if (endings->disputed) {
        const struct entry *theirs = endings->disputed->accounting;
        NOTE(record, "accounting_differs",
             "The scheduler says that job %.20s %s%s. If part of it ran without peakmem, measure "
             "the whole script.",
             theirs->job_id ? theirs->job_id : "?",
             theirs->outcome == OUTCOME_OOM ? "was killed for memory" : "held ",
             theirs->outcome == OUTCOME_OOM ? "" : size_phrase(theirs->peak_bytes).text);
    }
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
    const char *caveat = source_caveat(imported ? &other : record);
    if (caveat)
        record_add_note(record, "source", caveat);
}

static int64_t count_tasks(const struct group *group, const char *array_job_id)
{
    SCOPED(lookup) tasks = {0};
    for (int64_t i = 0; i < group->run_count; i++) {
        const struct job_run *task = group->runs[i]->job ? group->runs[i]->job : group->runs[i];
        if (task->entries[0]->array_job_id == array_job_id)
            lookup_add(&tasks, &task, sizeof(struct job_run *));
    }
    return (int64_t)tasks.count;
}

/* Where the runs are too few to speak for the rest of their array, it keeps what it was given. */
static void mind_missing_tasks(const struct group *group, struct advice *advice,
                               struct record *record)
{
    /* The worst of this many is passed by one task in twenty. */
    enum { TELLING_TASKS = 20 };
    int64_t count = group->run_count;
    const struct entry *latest = group->runs[count - 1]->entries[0];
    int64_t tasks = latest->detail->array_tasks;
    int64_t found = tasks > 1 ? count_tasks(group, latest->array_job_id) : 0;
    if (!advice_has_line(advice) || (!latest->array_is_waiting && (tasks <= 1 || found >= tasks)))
        return;
    bool is_held = count < TELLING_TASKS && (!known(tasks) || 2 * count < tasks);
    if (is_held) {
        struct usage usage = advice->usage;
        usage.flags |= USAGE_PARTIAL | USAGE_UNTIMED;
        struct request held = advice_for(&usage, advice->policy).request;
        held.busy_cpus = UNKNOWN;
        advice_cover(advice, &held);
    }
    NOTE(record, "missing_tasks",
         "%s of this array's tasks are waiting or left no record, and may need more: %s.",
         tasks > 1 ? phrase_of("%" PRId64, tasks - found).text : "Some",
         is_held ? "ask for no less until more have run" : "report again when all have run");
}

struct advice group_advise(const struct group *group, const struct policy *policy,
                           struct record *record)
{
    struct advice advice = group_run_advice(group, group->deciding, policy, record);
    struct endings endings = {0};
    if (advice_has_line(&advice))
        endings = cover_runs(group, &advice);
    for (int64_t i = 0; i < group->run_count; i++)
        for (int32_t k = 0; k < group->runs[i]->entry_count; k++) {
            const struct entry_detail *detail = group->runs[i]->entries[k]->detail;
            record->gpu_peak_bytes = max_i64(record->gpu_peak_bytes, detail->gpu_peak_bytes);
            bool is_known = record->busiest_cpus >= 0 && detail->busiest_cpus >= 0;
            record->busiest_cpus =
                is_known ? max_f64(record->busiest_cpus, detail->busiest_cpus) : UNKNOWN;
        }
    job_run_report_parts(group->deciding, record);
    mind_missing_tasks(group, &advice, record);
    advice_report(&advice, record);
    if (!group_sets_aside(group, group->deciding))
        ending_notes_add(record, &advice);
    notes_add(record, &advice);
    note_endings(group, &endings, record);
    note_source(group, record);
    record->peak_bytes = group->max_bytes;
    record->ceiling_bytes = max_i64(record->ceiling_bytes, group->max_bytes);
    return advice;
}
