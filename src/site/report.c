#include "peakmem/site/site.h"
#include "peakmem/text/layout.h"

enum { NAME_COLUMNS = 40 };

/* A limit is about right up to this far above the request, by either measure. */
static const double MEMORY_SLACK = 1.3;
static const int64_t MEMORY_SLACK_BYTES = 100 * MIB;
static const double TIME_SLACK = 3;
static const int64_t TIME_SLACK_S = 3600;

static bool has_little_slack(int64_t limit, int64_t request, double factor, int64_t amount)
{
    return limit <= max_i64(scale(request, factor), request + amount);
}

static bool is_about_right(const struct record *script, const struct advice *job)
{
    const struct usage *usage = &job->usage;
    return advice_has_line(job) && advice_is_measured(job) && !known(job->cpus) &&
           job->request.bytes <= usage->limit_bytes && !(usage->flags & USAGE_GROWING) &&
           !known(script->request_heap_bytes) &&
           has_little_slack(usage->limit_bytes, job->request.bytes, MEMORY_SLACK,
                            MEMORY_SLACK_BYTES) &&
           (!known(job->request.time_s) ||
            has_little_slack(usage->time_limit_s, job->request.time_s, TIME_SLACK, TIME_SLACK_S));
}

static void add_use(struct text *out, const struct advice *job, const char *host)
{
    const struct usage *usage = &job->usage;
    struct phrase limit = {""};
    struct phrase where = {""};
    bool is_whole = advice_has_line(job) && advice_is_measured(job);
    if (usage->limit_bytes)
        limit = phrase_of(", %s of the %s asked for",
                          percent_phrase(usage->need_bytes, usage->limit_bytes).text,
                          round_size_phrase(usage->limit_bytes).text);
    if (usage->nodes > 1 && host)
        where = phrase_of(", on %s, the fullest of %" PRId64 " nodes",
                          escaped_phrase(host, NAME_COLUMNS).text, usage->nodes);
    layout_entry(out, "peak", "%s%s%s%s", is_whole ? "" : "at least ",
                 size_phrase(usage->need_bytes).text, limit.text, where.text);
}

static void add_run(struct text *out, const struct record *script)
{
    struct phrase outcome = {""};
    if (script->state == STATE_RUNNING)
        outcome = phrase_of(", then killed");
    else if (script->killed_for == KILLED_FOR_OOM && !known(script->exit_code))
        outcome = phrase_of(", killed for memory");
    else if (record_failed(script) || known(script->exit_code))
        outcome = phrase_of(", %s", outcome_phrase(script).text);
    layout_entry(out, "run", "%s elapsed%s", elapsed_phrase(script->elapsed_s).text, outcome.text);
}

static void add_report(struct text *out, const struct record *script, const struct advice *job,
                       const char *host)
{
    struct phrase id = escaped_phrase(script->job_id ? script->job_id : "?", NAME_COLUMNS);
    if (usage_misses_work(&job->usage) && !advice_has_line(job) && script->outside_via) {
        text_printf(out,
                    "peakmem: job %s gets no request: the work that %s started was not measured.\n",
                    id.text, escaped_phrase(script->outside_via, NAME_COLUMNS).text);
        return;
    }
    if (is_about_right(script, job)) {
        text_printf(out, "peakmem: job %s used %s of its %s%s, which is about right.\n", id.text,
                    size_phrase(job->usage.need_bytes).text,
                    round_size_phrase(job->usage.limit_bytes).text,
                    job->usage.nodes > 1 ? " a node" : "");
        return;
    }
    text_printf(out, "peakmem: job %s", id.text);
    if (script->job_name)
        text_printf(out, " (%s)", escaped_phrase(script->job_name, NAME_COLUMNS).text);
    text_add_char(out, '\n');
    add_use(out, job, host);
    if (script->gpu_peak_bytes > 0)
        layout_entry(out, "gpu", "%s", size_phrase(script->gpu_peak_bytes).text);
    layout_parts(out, script, PART_ROWS);
    add_run(out, script);
    layout_request(out, script, job, "the whole job");
    layout_notes(out, script);
}

void site_report_add(struct text *out, const struct record *script, const struct job_view *view,
                     const struct step_totals *steps, const struct policy *policy)
{
    static struct record advised;
    struct job_view all = {.is_known = true, .total = view->total};
    struct usage reported = usage_reported_for_job(script);
    usage_add(&all.total.usage, &reported);
    bool is_heaviest = job_total_with(&all, script).usage.need_bytes >= steps->usage.need_bytes;
    struct usage elsewhere = steps_usage(steps);
    usage_add(&all.total.usage, &elsewhere);

    record_copy(&advised, script);
    struct offer offer = advise(&advised, &all, policy);
    if (offer.job.is_known)
        add_report(out, &advised, &offer.advice, is_heaviest ? script->host : steps->heaviest_host);
}
