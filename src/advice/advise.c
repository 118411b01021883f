#include "peakmem/advice/advise.h"
#include "peakmem/advice/notes.h"

static void report_line(const struct advice *advice, struct record *record, const char **size,
                        const char **directive)
{
    *size = *directive = NULL;
    if (!advice_has_line(advice))
        return;
    *size = record_keep(record, "%" PRId64 "M", advice->request.bytes / MIB);
    *directive = record_keep(record, "%s", syntax_write(record, advice).memory.line.text);
}

void advice_report(const struct advice *advice, struct record *record)
{
    record->syntax = syntax_name_for(advice->policy, record->scheduler);
    record->margin_percent = advice->policy->margin_percent;
    record->request_basis = advice->request.basis;
    record->request_bytes = advice->request.bytes;
    record->request_s = advice_has_line(advice) ? advice->request.time_s : UNKNOWN;
    record->request_cpus = advice->cpus;
    report_line(advice, record, &record->request, &record->directive);
}

void advice_report_job(const struct advice *job, struct record *record)
{
    record->job_request_bytes = job->request.bytes;
    record->job_request_s = advice_has_line(job) ? job->request.time_s : UNKNOWN;
    report_line(job, record, &record->job_request, &record->job_directive);
}

struct offer advise(struct record *record, const struct job_view *view, const struct policy *policy)
{
    const struct advice none = advice_for(&(struct usage){0}, policy);
    struct usage usage = usage_of(record);
    struct advice own = record_is_rank(record) ? none : advice_for(&usage, policy);
    struct offer offer = {view->is_covered ? none : own, *view};
    offer.job.total = job_total_with(view, record);
    offer.job.is_known &= known(record->peak_bytes);
    if (offer.job.is_known && !known(record->nested_in)) {
        usage_report_job(&offer.job.total.usage, record);
        record->job_commands = offer.job.total.commands;
        record->job_decided_by = record_keep(record, "%s", offer.job.total.largest_tool);
    }
    offer.job.is_known &= !view->is_covered && !record_is_rank(record);
    if (offer.job.is_known) {
        offer.advice = advice_for(&offer.job.total.usage, policy);
        own.cpus = offer.advice.cpus;
    }
    advice_report(&own, record);
    advice_report_job(offer.job.is_known ? &offer.advice : &none, record);
    if (offer.job.is_known && !record->job_directive)
        record->directive = NULL;

    record->note_count = 0;
    ending_notes_add(record, &offer.advice);
    notes_add(record, &offer.advice);
    for (enum runtime runtime = RUNTIME_JVM; runtime <= RUNTIME_DOTNET && record->job_request;
         runtime++)
        heap_recall(record, runtime, view->total.heap_bytes[runtime]);
    return offer;
}
