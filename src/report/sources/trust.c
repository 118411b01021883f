#include "peakmem/report/sources/trust.h"

#include <string.h>

#include "peakmem/advice/request.h"
#include "peakmem/base/words.h"

/* Page cache fills a limit to within this share. */
static const double AT_LIMIT = 0.97;

/* Slurm's default time between samples. */
static const double USUAL_INTERVAL_S = 30;

static const char REMEDY[] = "For a surer figure, run it under peakmem.";

static const char *const LIMITATIONS[] = {
    [FROM_SACCT] =
        "sacct looks only now and then (usually every 30 s), so it can miss a peak; it "
        "may count page cache; and MaxRSS is one task's, so it is scaled to the tasks on "
        "a node.",
    [FROM_SEFF] = "seff rests on Slurm's samples (usually every 30 s), so it can miss a peak; it "
                  "may count page cache; and it may take every task to be as large as the largest.",
    [FROM_QSTAT] = "qstat's memory is sampled, so it can miss a peak, and may count shared pages "
                   "repeatedly or include page cache.",
    [FROM_NEXTFLOW] = "Nextflow's peak_rss is sampled, and adds up each process's own peak, so it "
                      "counts shared pages repeatedly.",
    [FROM_SNAKEMAKE] =
        "Snakemake's benchmarks look only every 30 s after the first 15, so they can "
        "miss a peak; and max_rss, which the request covers, counts shared pages "
        "repeatedly.",
    [FROM_TABLE] = "These figures come from a table, and are only as good as whatever measured "
                   "them.",
};

static bool is_from_scheduler(const struct record *record)
{
    return record->source == FROM_SACCT || record->source == FROM_SEFF ||
           record->source == FROM_QSTAT;
}

void trust_mark_brief_job(struct record *record)
{
    if (is_from_scheduler(record) && record->elapsed_s >= 0 &&
        record->elapsed_s < USUAL_INTERVAL_S && known(record->peak_bytes) &&
        record->peak_bytes < IDLE_JOB_BYTES && record->coverage <= COVERAGE_WHOLE)
        record->coverage = COVERAGE_UNSAMPLED;
}

bool trust_is_mean_of_nodes(enum run_source source, int64_t nodes)
{
    return nodes > 1 && (source == FROM_SEFF || source == FROM_QSTAT);
}

/* The one thing that matters most about this run's figure. */
static const char *particular_to(const struct record *record)
{
    if (!known(record->peak_bytes))
        return record->source == FROM_SACCT
                   ? "Here sacct has no figure: the work was too brief, or -X hid the steps."
                   : "Here there is no figure, so the peak is unknown.";
    if (record->coverage == COVERAGE_ONE_TASK)
        return "Here the number of tasks is unknown, so a node may have held many times this: add "
               "NTasks and NNodes to sacct's columns.";
    if (record->coverage == COVERAGE_UNSAMPLED)
        return "Here the samples missed much of the work, so the figure may be far too low.";
    if (trust_is_mean_of_nodes(record->source, record->nodes))
        return "The total is spread evenly over the nodes here, and one may have held more.";
    if (is_from_scheduler(record) && !record_failed(record) &&
        ratio(need_of(record), record->limit_bytes) >= AT_LIMIT)
        return "A figure at or above the limit, in a job that finished, says little.";
    if (record->state == STATE_EXITED && !known(record->exit_code) && !record_failed(record))
        return "Nothing says how the job ended, so it is taken to have finished.";
    return "";
}

const char *trust_limitation(enum run_source source)
{
    return LIMITATIONS[source];
}

void trust_add_note(struct record *record)
{
    const char *particular = particular_to(record);
    if (LIMITATIONS[record->source])
        NOTE(record, "source", "%s %s%s%s", LIMITATIONS[record->source], particular,
             *particular ? " " : "", REMEDY);
}

const char *trust_unsaid_part(struct record *record, const char *note, unsigned *described_sources)
{
    for (size_t source = 0; source < COUNT_OF(LIMITATIONS); source++) {
        if (!LIMITATIONS[source] || !starts_with(note, LIMITATIONS[source]))
            continue;
        if (*described_sources & 1U << source) {
            note += strlen(LIMITATIONS[source]) + 1;
            return record_keep(record, "%.*s", (int)excess((int64_t)strlen(note), sizeof REMEDY),
                               note);
        }
        *described_sources |= 1U << source;
    }
    return note;
}
