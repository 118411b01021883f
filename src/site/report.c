#include "peakmem/site/report.h"

#include <inttypes.h>

#include "peakmem/base/duration.h"
#include "peakmem/base/escape.h"
#include "peakmem/base/size.h"
#include "peakmem/text/layout.h"
#include "peakmem/text/part_table.h"

enum { NAME_COLUMNS = 40 };

static void add_use(struct text *out, const struct site_job *job)
{
    const struct record *whole = &job->whole.record;
    struct phrase limit = {""};
    struct phrase where = {""};
    bool is_partial =
        whole->request_basis == BASIS_LOWER_BOUND || whole->request_basis == BASIS_GUESS;
    if (known(whole->limit_bytes))
        limit = phrase_of(", %s of the %s asked for",
                          percent_phrase(whole->peak_bytes, whole->limit_bytes).text,
                          round_size_phrase(whole->limit_bytes).text);
    if (job->heaviest_host)
        where = phrase_of(", on %s, the fullest of %" PRId64 " nodes",
                          escaped_phrase(job->heaviest_host, NAME_COLUMNS).text, whole->nodes);
    layout_entry(out, "peak", "%s%s%s%s", is_partial ? "at least " : "",
                 size_phrase(whole->peak_bytes).text, limit.text, where.text);
    if (whole->gpu_peak_bytes > 0)
        layout_entry(out, "gpu", "%s", size_phrase(whole->gpu_peak_bytes).text);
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

void site_report_add(struct text *out, const struct site_job *job)
{
    const struct record *script = &job->script;
    const struct record *whole = &job->whole.record;
    struct phrase id = escaped_phrase(script->job_id ? script->job_id : "?", NAME_COLUMNS);
    if (!job->whole.is_known) {
        if (script->outside_via)
            text_printf(
                out,
                "peakmem: job %s gets no request: the work that %s started was not measured.\n",
                id.text, escaped_phrase(script->outside_via, NAME_COLUMNS).text);
        return;
    }
    if (job->is_about_right) {
        text_printf(out, "peakmem: job %s used %s of its %s%s, which is about right.\n", id.text,
                    size_phrase(whole->peak_bytes).text, round_size_phrase(whole->limit_bytes).text,
                    job->heaviest_host ? " a node" : "");
        return;
    }
    text_printf(out, "peakmem: job %s", id.text);
    if (script->job_name)
        text_printf(out, " (%s)", escaped_phrase(script->job_name, NAME_COLUMNS).text);
    text_add_char(out, '\n');
    add_use(out, job);
    layout_parts(out, script, PART_ROWS);
    add_run(out, script);
    layout_request(out, whole, job->whole.reach, "the whole job");
    layout_notes(out, script);
}
