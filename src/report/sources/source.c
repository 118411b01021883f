#include "peakmem/report/sources/source.h"
#include "peakmem/job/need.h"
#include "peakmem/report/sources/row.h"

/* Page cache fills a limit to within this share. */
static const double AT_LIMIT = 0.97;

/* Slurm's default time between samples. */
static const double USUAL_INTERVAL_S = 30;

enum { KEPT_BYTES_MAX = 512, SHOWN_COLUMNS = 40 };

const struct source *const SOURCES[] = {&OWN_REPORT,   &SACCT,         &SEFF,        &SSTAT,
                                        &QSTAT,        &QHIST,         &QACCT,       &LSF,
                                        &OWN_COMMANDS, &PEAK_MEMUSAGE, &GNU_TIME,    &SLURM_KILL,
                                        &NEXTFLOW,     &SNAKEMAKE,     &PLAIN_TABLE, NULL};

_Static_assert(COUNT_OF(SOURCES) <= SOURCES_MAX, "a job's output has room for each source");

const struct source *source_named(const char *name)
{
    const struct source *const *source = SOURCES;
    while (*source && (*source)->name != name && (!name || strcmp((*source)->name, name) != 0))
        source++;
    return *source;
}

const char *source_name(const struct source *source)
{
    return source ? source->name : "peakmem";
}

int source_rank(const struct source *source)
{
    int rank = 0;
    while (source && SOURCES[rank++] != source)
        continue;
    return rank;
}

const char *source_caveat(const struct record *record)
{
    const struct source *source = source_named(record->source);
    if (!source)
        return NULL;
    if (!known(record->peak_bytes))
        return source->when_unknown
                   ? source->when_unknown
                   : "There is no figure, so the peak is unknown: run it under peakmem.";
    if (record->coverage == COVERAGE_ONE_TASK || record->coverage == COVERAGE_GAPS)
        return source->when_partial ? source->when_partial
                                    : "Part of the job has no figure, so it may need more.";
    if (record->coverage == COVERAGE_UNSAMPLED)
        return "The samples missed much of the work, so the figure may be far too low: run it "
               "under peakmem.";
    if (source->is_mean_of_nodes && record->nodes > 1)
        return "The total is spread evenly over the nodes here, and one may have held more.";
    if (record_failed(record) || !source->can_hide)
        return NULL;
    if (source->is_sampled && known(record->exit_code) &&
        ratio(need_of(record), record->limit_bytes) >= AT_LIMIT)
        return "A figure at the limit, in a job that finished, may be mostly page cache: run it "
               "under peakmem.";
    if (record->state == STATE_EXITED && !known(record->exit_code))
        return "Nothing says how the job ended, so it is taken to have finished.";
    /* A job that finished within its limit cannot have hidden a peak above that. */
    bool is_limit_kept = known(record->limit_bytes) && record->request_bytes >= record->limit_bytes;
    return is_limit_kept ? NULL : source->can_hide;
}

static int folded(char character)
{
    return character == ' ' || character == '-' ? '_' : tolower((unsigned char)character);
}

/* Whether the name is the spelling up to its bar. A name may have more blanks: "Job ID". */
static bool is_spelled(const char *spelling, const char *name, size_t length)
{
    for (const char *end = name + length; name < end; name++) {
        if (*spelling && *spelling != '|' && folded(*spelling) == folded(*name))
            spelling++;
        else if (*name != ' ')
            return false;
    }
    return !*spelling || *spelling == '|';
}

int source_role_of(const struct source *source, uint64_t roles, const char *name, size_t length)
{
    for (; roles; roles &= roles - 1) {
        int role = __builtin_ctzll(roles);
        for (const char *each = source->columns[role]; each; each = text_after(each, "|"))
            if (is_spelled(each, name, length))
                return role;
    }
    return UNKNOWN;
}

struct record *import_begin(struct import *import, const struct source *source)
{
    record_init(&import->record);
    import->record.schema = RECORD_SCHEMA;
    import->record.source = source->name;
    import->record.scheduler = source->is_accounting ? source->syntax : NULL;
    return &import->record;
}

const char *import_keep(struct import *import, const char *string, size_t length)
{
    struct record *record = &import->record;
    length = length < KEPT_BYTES_MAX ? length : KEPT_BYTES_MAX;
    if (length == 0 || length >= sizeof record->kept - record->kept_length)
        return NULL;
    char *copy = memcpy(record->kept + record->kept_length, string, length);
    copy[length] = '\0';
    record->kept_length += length + 1;
    return copy;
}

void import_count_waiting(struct import *import)
{
    import->waiting_jobs++;
    if (import->record.array_job_id && import->on_waiting_array)
        import->on_waiting_array(import->state, import->record.array_job_id);
}

void import_deliver(struct import *import)
{
    struct record *record = &import->record;
    const char *id = record->array_job_id ? record->array_job_id : record->job_id;
    if (!record->label && record->command.count == 0) {
        record->label = record->tool ? record->tool : record->job_name;
        if (!record->label)
            record->label = id ? record_keep(record, "job %s", id) : UNNAMED;
    }
    if (!record->tool)
        record->tool = record->label;
    if (known(record->limit_bytes))
        record->limit_source = LIMIT_SCHEDULER;
    /* The listing is all that is known of a running job, so its age does not make the job lost. */
    if (record->state == STATE_RUNNING && record->updated < 0)
        record->updated = import->now;
    const struct source *source = source_named(record->source);
    /* A job that ended before a scheduler's second sample may show only its shell. */
    if (source && source->is_sampled && record->elapsed_s >= 0 &&
        record->elapsed_s < USUAL_INTERVAL_S && known(record->peak_bytes) &&
        record->peak_bytes < IDLE_JOB_BYTES && record->coverage <= COVERAGE_WHOLE)
        record->coverage = COVERAGE_UNSAMPLED;
    import->runs++;
    import->on_record(import->state, record);
}

void import_refuse(struct import *import, int64_t line, const char *remedy)
{
    if (import->refusal.length == 0) {
        text_add(&import->refusal, remedy);
        import->refusal_line = line;
    }
}

void import_name_fault(struct import *import, const struct source *source, int64_t line, int column,
                       const struct fault *fault, const char *outcome)
{
    char what[512];
    if (fault->text) {
        const char *name = source->columns[fault->role];
        int length = (int)strcspn(name, "|");
        struct phrase place = column ? phrase_of("column %d (%.*s)", column, length, name)
                                     : phrase_of("%.*s", length, name);
        snprintf(what, sizeof what, "%s: \"%s\" %s; %s", place.text,
                 escaped_phrase(fault->text, SHOWN_COLUMNS).text, fault->why, outcome);
    } else {
        snprintf(what, sizeof what, "%s; %s", fault->why, outcome);
    }
    import->on_fault(import->state, line, what);
}
