/* From what was seen of a script's parts to the record's. */
#include "peakmem/measure/parts.h"
#include <sys/wait.h>

/* Their status is an answer, or their failure leaves the work to be done all the same. */
#define MAY_FAIL                                                                                   \
    "grep egrep fgrep rg diff cmp test [ expr false which find ls rm rmdir mkdir ln chmod pgrep "  \
    "pkill kill ps ping nc squeue sacct scontrol nvidia-smi module lmod modulecmd git pip pip3 "   \
    "conda"

static const double BRIEF_S = 0.25;

/* A signal that stops a job reaches its processes, and we see them go, within this long. */
static const double STOPPING_S = 0.3;
static const double STOPPED_WITHIN_S = 2;

static bool part_may_fail(const char *tool)
{
    return is_listed_part(tool, strcspn(tool, " "), MAY_FAIL);
}

/* Scripts run many small utilities whose failure means nothing. */
static bool is_work(const struct part_tally *tally, double lasted_s)
{
    return tally->name.is_own_work || lasted_s >= BRIEF_S ||
           tally->heaviest_bytes >= STARTING_BYTES;
}

/* A pipe's writer is stopped once its reader has had enough, and a script stops its own monitors
 * and servers. Only a large part that gets SIGKILL is likely to have been killed for its size. */
void part_note_exit(struct parts *parts, size_t part, int wait_status, double lasted_s)
{
    struct part_tally *tally = &parts->list[part];
    int code = WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
    bool is_large = 2 * tally->together.marks.peak_bytes >= snapshot_total(&parts->peak);
    bool was_stopped = code == 128 + SIGPIPE || code == 128 + SIGTERM || code == 128 + SIGINT ||
                       code == 128 + SIGHUP || (code == 128 + SIGKILL && !is_large);
    if (code != 0 && !was_stopped && is_work(tally, lasted_s) && !part_may_fail(tally->name.tool))
        tally->has_failed = true;
}

static struct part part_of(const struct part_tally *tally, double unseen_s, int64_t unseen_bytes)
{
    struct part part = {.tool = tally->name.tool,
                        .command = {tally->name.word_count, tally->name.words},
                        .count = tally->runs,
                        .start_s = tally->start_s,
                        .end_s = tally->end_s,
                        .elapsed_s = tally->elapsed_s,
                        .peak_bytes = tally->heaviest_bytes,
                        .together_bytes =
                            max_i64(tally->together.marks.peak_bytes, tally->heaviest_bytes),
                        .at_once = max_i64(tally->at_once, 1),
                        .ceiling_bytes = tally->together.marks.ceiling_bytes,
                        .at_peak = tally->at_peak,
                        .failed = tally->has_failed};
    if (tally->together.level.processes > 0) {
        part.end_s += unseen_s;
        part.elapsed_s += unseen_s;
        part.ceiling_bytes =
            max_i64(part.ceiling_bytes, tally->together.level.certain_bytes + unseen_bytes);
    }
    return part;
}

/* ru_maxrss, which comes at the end, can show that some process went higher than any tick saw. That
 * is a part's only if no other can have got there, and it was on its way. */
static void give_last_rise(const struct parts *parts, struct record *record)
{
    struct part *owner = NULL;
    size_t owners = 0;
    int64_t peak_bytes = record->peak_bytes;
    if (peak_bytes - snapshot_total(&parts->peak) <= noise_bytes(peak_bytes))
        return;
    for (size_t i = 0; i < parts->count; i++) {
        struct part *part = &record->parts[i];
        part->at_peak = part->at_peak && part->together_bytes > peak_bytes - peak_bytes / 10;
        if (parts->list[i].together.level.is_growing &&
            part->ceiling_bytes >= peak_bytes - peak_bytes / 20) {
            owner = part;
            owners++;
        }
    }
    if (owners != 1)
        return;
    owner->peak_bytes = max_i64(owner->peak_bytes, record->largest_process_bytes);
    owner->together_bytes = max_i64(owner->together_bytes, owner->peak_bytes);
    owner->at_peak = 1;
}

/* What ran when the job was stopped may have been seen to end just before the script did. A
 * kill for memory takes one process, and the script may run to its end. */
static void mark_running(const struct parts *parts, struct record *record)
{
    bool is_over = record->state == STATE_EXITED || record->state == STATE_SIGNALLED;
    bool was_stopped = record->state == STATE_SIGNALLED ||
                       (is_over && record->killed_for && record->killed_for != KILLED_FOR_OOM);
    double last_s = record->elapsed_s - STOPPED_WITHIN_S;
    for (size_t i = 0; i < parts->count; i++)
        last_s = max_f64(last_s, record->parts[i].end_s);
    for (size_t i = 0; i < parts->count; i++) {
        struct part *part = &record->parts[i];
        bool was_followed = false;
        for (size_t j = 0; j < parts->count; j++)
            was_followed |= j != i && record->parts[j].start_s >= part->end_s;
        part->running =
            parts->list[i].together.level.processes > 0
                ? was_stopped || !is_over
                : was_stopped && !was_followed && part->end_s >= max_f64(last_s - STOPPING_S, 0);
    }
}

static void fit_sizes(struct part *part, const struct part_tally *tally,
                      const struct record *record)
{
    bool is_known =
        (tally->is_sampled || part->elapsed_s / (double)max_i64(part->count, 1) > BRIEF_S) &&
        part->peak_bytes > 0;
    part->peak_bytes = min_i64(part->peak_bytes, record->peak_bytes);
    part->together_bytes = min_i64(part->together_bytes, record->peak_bytes);
    part->ceiling_bytes =
        clamp_i64(part->ceiling_bytes, part->together_bytes, record->ceiling_bytes);
    if (!is_known || tally->name.is_outside)
        part->peak_bytes = part->together_bytes = part->ceiling_bytes = UNKNOWN;
}

static int by_start(const void *a, const void *b)
{
    const struct part *first = a;
    const struct part *second = b;
    return first->start_s != second->start_s ? ORDER_OF(first->start_s, second->start_s)
                                             : strcmp(first->tool, second->tool);
}

void parts_report(const struct parts *parts, const struct estimate *estimate, struct record *record)
{
    const char *unstarted = base_name(parts->unstarted.text);
    if (*unstarted && !part_may_fail(unstarted) && !record_failed(record))
        record->failed_part = unstarted;
    for (size_t i = 0; i < parts->count; i++)
        record->parts[i] = part_of(&parts->list[i], max_f64(record->elapsed_s - parts->at_s, 0),
                                   estimate->is_last ? estimate->exited_growth_bytes : 0);
    give_last_rise(parts, record);
    mark_running(parts, record);
    for (size_t i = 0; i < parts->count; i++) {
        fit_sizes(&record->parts[i], &parts->list[i], record);
        if (record->parts[i].count > 0)
            record->parts[record->part_count++] = record->parts[i];
    }
    qsort(record->parts, record->part_count, sizeof *record->parts, by_start);
    EACH (part, record->parts, record->part_count)
        if (part->failed && !record->failed_part && !record_failed(record))
            record->failed_part = part->tool;
}
