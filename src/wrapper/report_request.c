#include "peakmem/wrapper/report_request.h"

#include <inttypes.h>

#include "peakmem/base/escape.h"
#include "peakmem/base/size.h"
#include "peakmem/job/need.h"
#include "peakmem/text/layout.h"

/* What the job held beside its largest command is mentioned from here. */
static const double NOTABLE_SHARE = 0.05;
static const int64_t NOTABLE_BYTES = 16 * MIB;

/* Says what the job's request covers, where that is more than this command or less than all. */
static void add_job(struct text *out, const struct record *record, const struct job_view *job)
{
    const struct job_total *total = &job->total;
    int64_t rest_bytes = total->usage.need_bytes - total->usage.peak_bytes;
    bool has_rest =
        rest_bytes >= max_i64(scale(total->usage.need_bytes, NOTABLE_SHARE), NOTABLE_BYTES) &&
        (total->commands > 1 || total->usage.need_bytes - record->ceiling_bytes >= NOTABLE_BYTES);
    if (total->commands <= 1 && !has_rest && record->nodes <= 1)
        return;
    struct phrase largest = escaped_phrase(total->largest_tool, JOB_TOOL_SIZE);
    struct text line = {0};
    text_printf(&line, "held up to %s on this node%s", size_phrase(total->usage.need_bytes).text,
                job->is_script ? "" : " so far");
    if (total->commands > 1 && has_rest)
        text_printf(&line, ", over %" PRId64 " commands. The largest alone was %s, with %s",
                    total->commands, largest.text, size_phrase(total->usage.peak_bytes).text);
    else if (total->commands > 1)
        text_printf(&line, ", over %" PRId64 " commands: %s decides the request", total->commands,
                    largest.text);
    else if (has_rest)
        text_printf(&line, ", %s of it in the rest of the job", size_phrase(rest_bytes).text);
    layout_entry(out, "job", "%s.%s", text_string(&line),
                 record->nodes > 1 ? " Other nodes may need more: use --record and peakmem-report."
                                   : "");
    text_free(&line);
}

static const char *time_remark_of(const struct record *record, const struct job_view *job)
{
    if (!job->is_known)
        return "this command alone";
    if (job->is_script && record->state != STATE_RUNNING)
        return "the whole job";
    return record->job_start >= 0 ? "the whole job so far" : "from the job's first peakmem on";
}

void report_request_add(struct text *out, const struct record *record, const struct offer *offer,
                        const struct request *earlier)
{
    const struct advice *advice = &offer->advice;
    if (!offer->job.is_known)
        layout_rest_of_job(out, record);
    if (!advice_has_line(advice))
        return;
    if (offer->job.is_known)
        add_job(out, record, &offer->job);
    else if (record->job_id && !has_notable_other(record))
        layout_entry(out, "job", "not known, so the request is for this command alone");

    /* A log has one request. After an earlier one, only what that falls short of is printed. */
    if (advice->request.bytes > earlier->bytes) {
        layout_request(out, record, advice, time_remark_of(record, &offer->job));
        if (earlier->bytes > 0)
            layout_entry(out, "", "# this replaces the request above");
        return;
    }
    layout_entry(out, "request", "# memory as in the report above");
    if (advice->usage.flags & USAGE_OUT_OF_TIME && advice->request.time_s > earlier->time_s)
        layout_time_request(out, record, advice);
}
