#include "peakmem/wrapper/report.h"
#include "peakmem/job/need.h"
#include "peakmem/text/layout.h"

enum { COMMAND_COLUMNS = 230, SPARK_COLUMNS = 20, FEWEST_SPARK_BUCKETS = 10, GPU_LINES = 8 };

static struct phrase peak_phrase(const struct record *record)
{
    struct phrase peak = size_phrase(record->peak_bytes);
    if (has_wide_ceiling(record))
        return phrase_of("%s to %s", peak.text, size_phrase(record->ceiling_bytes).text);
    return peak;
}

static struct phrase sparkline(const struct record *record)
{
    static const char *const BLOCKS[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const struct series *series = &record->timeline;
    size_t columns = series->count < SPARK_COLUMNS ? series->count : SPARK_COLUMNS;
    struct phrase line = phrase_of("   ");
    for (size_t i = 0; i < columns; i++) {
        double height = min_f64(ratio(series_high(series, i, columns), record->peak_bytes), 1);
        line = phrase_of("%s%s", line.text, BLOCKS[(size_t)(height * 7 + 0.5)]);
    }
    return line;
}

static void add_peak(struct text *out, const struct record *record, bool has_blocks)
{
    struct phrase when = {""};
    struct phrase processes = {""};
    struct phrase spark = {""};
    if (failed_far_from_limit(record) && known(record->peak_bytes) && !has_wide_ceiling(record))
        when = phrase_of(" at least");
    if (record->peak_at_s >= 0)
        when = phrase_of("%s%s at %s", when.text, *when.text ? "," : "",
                         clock_phrase(record->peak_at_s).text);
    if (known(record->processes))
        processes = phrase_of(", %s", counted(record->processes, "process").text);
    else if (known(record->peak_bytes))
        processes = phrase_of(", the largest process");
    if (has_blocks && record->timeline.count >= FEWEST_SPARK_BUCKETS)
        spark = sparkline(record);
    layout_entry(out, "peak", "%s%s%s%s", peak_phrase(record).text, when.text, processes.text,
                 spark.text);
}

static void add_largest(struct text *out, const struct record *record)
{
    if (record->processes < 2 || record->top_count == 0)
        return;
    SCOPED(text) programs = {0};
    for (size_t i = 0; i < record->top_count && i < 3; i++) {
        const struct program_use *program = &record->top[i];
        if (i > 0 && program->bytes < record->peak_bytes / 100)
            break;
        text_add(&programs, i ? ", " : "");
        if (program->processes > 1)
            text_printf(&programs, "%" PRId64 " x ", program->processes);
        escape_terminal(&programs, program->name);
        text_printf(&programs, " %s", size_phrase(program->bytes).text);
    }
    layout_entry(out, "largest", "%s", text_string(&programs));
}

static void add_run(struct text *out, const struct record *record)
{
    struct phrase busy = {""};
    if (record->user_s >= 0 && record->elapsed_s > 0) {
        double cores = (record->user_s + record->system_s) / record->elapsed_s;
        busy = known(record->cpus)
                   ? phrase_of("%.1f of %s busy, ", cores, counted(record->cpus, "CPU").text)
                   : phrase_of("%.1f CPUs busy, ", cores);
    }
    layout_entry(out, "run", "%s %s, %s%s", elapsed_phrase(record->elapsed_s).text,
                 record->coverage == COVERAGE_ATTACHED ? "watched" : "elapsed", busy.text,
                 outcome_phrase(record).text);
}

static struct phrase limit_origin(const struct record *record)
{
    static const char *const TITLES[] = {"Slurm",    "PBS",        "Torque", "LSF",
                                         "HTCondor", "Kubernetes", "SGE"};
    if (record->limit_source == LIMIT_OPTION)
        return phrase_of("--allocated");
    for (size_t i = 0; i < COUNT_OF(TITLES) && record->scheduler; i++)
        if (record->limit_source != LIMIT_CGROUP && strcasecmp(TITLES[i], record->scheduler) == 0)
            return record->job_id
                       ? phrase_of("%s%s job %s", has_own_limit(record) ? "this step of " : "",
                                   TITLES[i], record->job_id)
                       : phrase_of("%s", TITLES[i]);
    return phrase_of("cgroup");
}

static void add_limit(struct text *out, const struct record *record)
{
    if (!known(record->limit_bytes))
        return;
    struct phrase used = {""};
    if (limit_is_virtual(record) && record->virtual_bytes > record->peak_bytes)
        used = phrase_of(", %s used or reserved",
                         percent_phrase(record->virtual_bytes, record->limit_bytes).text);
    else if (known(record->peak_bytes) && !record->outside_via)
        used =
            phrase_of(", %s used", percent_phrase(record->peak_bytes + others_under_limit(record),
                                                  record->limit_bytes)
                                       .text);
    layout_entry(out, "limit", "%s (%s)%s", round_size_phrase(record->limit_bytes).text,
                 limit_origin(record).text, used.text);
}

static void add_gpus(struct text *out, const struct record *record)
{
    for (size_t i = 0; i < record->gpu_count && i < GPU_LINES; i++) {
        const struct gpu_use *gpu = &record->gpus[i];
        bool is_jobs = gpu->scope == GPU_SCOPE_JOB;
        struct phrase of_total = {""};
        if (known(gpu->total_bytes))
            of_total = phrase_of(" of %s", size_phrase(gpu->total_bytes).text);
        layout_entry(out, i ? "" : "gpu", "%s%s on %s%s",
                     size_phrase(is_jobs ? gpu->peak_bytes : gpu->device_peak_bytes).text,
                     of_total.text, escaped_phrase(gpu->name, 48).text,
                     is_jobs ? "" : " (the whole device; this job's share is unknown)");
    }
    if (record->gpu_count > GPU_LINES)
        layout_entry(out, "", "and %zu more; the fullest held %s", record->gpu_count - GPU_LINES,
                     size_phrase(record->gpu_peak_bytes).text);
}

/* No line may repeat one of GNU time's labels, which scripts search for. */
static void add_details(struct text *out, const struct record *record)
{
    const struct {
        const char *name;
        int64_t bytes;
    } parts[] = {
        {"anonymous memory", record->anon_bytes},  {"shared memory and tmpfs", record->shmem_bytes},
        {"mapped files", record->file_bytes},      {"page tables", record->page_table_bytes},
        {"huge-page pool", record->hugetlb_bytes}, {"swapped out to disk", record->swap_bytes},
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        layout_entry(out, i ? "" : "made of", "%9s  %s", size_phrase(parts[i].bytes).text,
                     parts[i].name);
    if (known(record->kernel_bytes))
        layout_entry(out, "", "%9s  pipes, sockets and other kernel memory",
                     size_phrase(record->kernel_bytes).text);
    layout_entry(out, "virtual", "%9s  address space, only reserved: neither memory nor swap",
                 size_phrase(record->virtual_bytes).text);
    if (known(record->cgroup_peak_bytes))
        layout_entry(out, "cgroup",
                     "%9s  its raw peak, which sacct may show. That counts page cache, which fills "
                     "any limit, and all else that ever ran in the cgroup, so it is no guide to "
                     "the request.",
                     size_phrase(record->cgroup_peak_bytes).text);
}

static void add_rank_line(struct text *out, const struct record *record)
{
    text_add(out, "peakmem: ");
    escape_terminal(out, record->host ? record->host : "unknown host");
    text_printf(out, " rank %" PRId64, record->rank);
    if (known(record->ranks))
        text_printf(out, " of %" PRId64, record->ranks);
    bool partial = record->coverage > COVERAGE_WHOLE || record->unread_processes > 0 ||
                   record->state == STATE_RUNNING;
    /* Shared memory that this rank does not map is most likely its peers'. */
    bool own_doubt = record->ceiling_cause != DOUBT_UNMAPPED;
    text_printf(out, ": peak %s%s", partial && known(record->peak_bytes) ? "at least " : "",
                (own_doubt ? peak_phrase(record) : size_phrase(record->peak_bytes)).text);
    if (known(record->gpu_peak_bytes))
        text_printf(out, ", gpu %s", size_phrase(record->gpu_peak_bytes).text);
    text_printf(out, ", %s%s\n", record->state == STATE_RUNNING ? "incomplete, " : "",
                outcome_phrase(record).text);
}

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
    SCOPED(text) line = {0};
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
}

static const char *time_remark_of(const struct record *record, const struct job_view *job)
{
    if (!job->is_known)
        return "this command alone";
    if (job->is_script && record->state != STATE_RUNNING)
        return "the whole job";
    return record->job_start >= 0 ? "the whole job so far" : "from the job's first peakmem on";
}

/* `earlier` is what a report further up in the same log offered. */
static void add_request(struct text *out, const struct record *record, const struct offer *offer,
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

void report_add(struct text *out, const struct record *record, struct report_style style)
{
    if (record_is_rank(record) && !style.detailed) {
        add_rank_line(out, record);
        return;
    }
    text_add(out, record->state == STATE_RUNNING ? "peakmem: (incomplete) " : "peakmem: ");
    layout_command(out, record, COMMAND_COLUMNS);
    text_add_char(out, '\n');
    add_peak(out, record, style.has_blocks);
    if (style.detailed)
        add_details(out, record);
    if (!layout_parts(out, record, style.detailed ? PARTS_MAX : PART_ROWS))
        add_largest(out, record);
    add_gpus(out, record);
    add_run(out, record);
    add_limit(out, record);
    if (record_is_rank(record))
        layout_entry(
            out, "rank",
            "%" PRId64
            " of a launch, which has one request: add --record=DIR, then run peakmem-report DIR",
            record->rank);
    add_request(out, record, style.offer, &style.earlier);
    layout_notes(out, record);
}
