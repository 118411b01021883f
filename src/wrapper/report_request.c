#include "peakmem/wrapper/report_request.h"

#include <inttypes.h>

#include "peakmem/advice/ending.h"
#include "peakmem/advice/request.h"
#include "peakmem/base/escape.h"
#include "peakmem/base/size.h"
#include "peakmem/text/layout.h"

/* What the job held beside its largest command is mentioned from here. */
static const double NOTABLE_SHARE = 0.02;
static const int64_t NOTABLE_BYTES = 16 * MIB;

/* Says what the job's request covers, where that is more than this command or less than all. */
static void add_job(struct text *out, const struct record *record, const struct whole_job *job)
{
    const struct job_use *use = &job->use;
    int64_t rest_bytes = use->highs[HIGH_NEED_BYTES] - use->highs[HIGH_COMMAND_BYTES];
    bool has_rest =
        rest_bytes >= max_i64(scale(use->highs[HIGH_NEED_BYTES], NOTABLE_SHARE), NOTABLE_BYTES);
    struct phrase largest = escaped_phrase(use->largest_tool, JOB_TOOL_SIZE);
    struct text line = {0};
    text_printf(&line, "held up to %s on this node so far",
                size_phrase(record->job_need_bytes).text);
    if (use->commands > 1 && has_rest)
        text_printf(&line, ", over %" PRId64 " commands. The largest alone was %s, with %s",
                    use->commands, largest.text, size_phrase(use->highs[HIGH_COMMAND_BYTES]).text);
    else if (use->commands > 1)
        text_printf(&line, ", over %" PRId64 " commands: %s decides the request", use->commands,
                    largest.text);
    else if (has_rest)
        text_printf(&line, ", %s of it in the rest of the job", size_phrase(rest_bytes).text);
    text_add_char(&line, '.');
    size_t plain_length = line.length;
    if (has_rest && use->highs[HIGH_STAGED_BYTES] >= rest_bytes / 2)
        text_printf(
            &line,
            " That counts %s of files that you have put in tmpfs (/dev/shm) since the job began.",
            size_phrase(use->highs[HIGH_STAGED_BYTES]).text);
    if (use->highs[HIGH_BASIS] == BASIS_GUESS && !ran_out_of_memory(record))
        text_add(&line, " A command probably ran out of memory, so the request is a guess.");
    else if (use->highs[HIGH_FAILED] && !record_failed(record))
        text_add(&line, " A command failed, and may need more memory and time.");
    if (job->has_unmeasured_time)
        text_add(&line, " Commands run without peakmem are not counted: to count them, put it on "
                        "the script's first line (see --help).");
    else if (record->nodes > 1)
        text_add(&line, " Other nodes may need more: use --record and peakmem-report.");
    if (use->commands > 1 || has_rest || line.length > plain_length)
        layout_entry(out, "job", "%s", text_string(&line));
    text_free(&line);
}

/* A log has one request. After an earlier one, only what that falls short of is printed. */
static void add_request(struct text *out, const struct record *offered, struct reach reach,
                        const char *time_remark, struct offer earlier)
{
    if (!advice_has_line(offered))
        return;
    if (offered->request_bytes > earlier.bytes) {
        layout_request(out, offered, reach, time_remark);
        if (earlier.bytes > 0)
            layout_entry(out, "", "# this replaces the request above");
        return;
    }
    layout_entry(out, "request", "# memory as in the report above");
    if (offered->killed_for == KILLED_FOR_TIME_LIMIT && offered->request_s > earlier.time_s)
        layout_time_request(out, offered, reach);
}

void report_request_add(struct text *out, const struct record *record, const struct whole_job *job,
                        struct offer earlier)
{
    if (job && job->is_known) {
        if (record->job_request)
            add_job(out, record, job);
        add_request(out, &job->record, job->reach,
                    record->job_start >= 0 ? "the whole job so far"
                                           : "from the job's first peakmem on",
                    earlier);
        return;
    }
    layout_rest_of_job(out, record);
    if (job && job->is_covered)
        return;
    if (job && record->job_id && advice_has_line(record) && !has_notable_other(record))
        layout_entry(out, "job", "not known, so the request is for this command alone");
    add_request(out, record, ONE_NODE, "this command alone", earlier);
}
