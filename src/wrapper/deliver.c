#include "peakmem/advice/growth.h"
#include "peakmem/env/slurm_log.h"
#include "peakmem/record/json.h"
#include "peakmem/text/format.h"
#include "peakmem/watch/descriptors.h"
#include "peakmem/watch/helper.h"
#include "peakmem/watch/job_share.h"
#include "peakmem/wrapper/front.h"
#include "peakmem/wrapper/report.h"

/* The writer gets a moment to finish what may share a stream with the report, and after the report
 * a little longer for a slow file system. */
static const double WRITER_BRIEF_WAIT_S = 0.1;
static const double WRITER_PATIENCE_S = 2;

static bool locale_is_utf8(void)
{
    static const char *const NAMES[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        const char *locale = getenv(NAMES[i]);
        if (locale && *locale)
            return strcasestr(locale, "utf-8") || strcasestr(locale, "utf8");
    }
    return false;
}

static bool is_for_people(const struct plan *plan)
{
    return plan->output == OUTPUT_REPORT ||
           (plan->output == OUTPUT_FORMAT && plan->verbose && plan->persona == PERSONA_PEAKMEM);
}

static struct report_style style_of(const struct run *run, const struct offer *offer,
                                    bool is_detailed)
{
    return (struct report_style){
        .has_blocks = locale_is_utf8(),
        .detailed = is_detailed,
        .offer = offer,
        .earlier = run->earlier_request,
    };
}

static void add_result(struct text *out, const struct run *run, const struct record *record,
                       const struct offer *offer)
{
    const struct plan *plan = run->plan;
    if (plan->output == OUTPUT_JSON)
        json_add_record(out, record, false);
    if (plan->output == OUTPUT_MEMUSAGE)
        memusage_add(out, record, plan->verbose);
    if (plan->output == OUTPUT_FORMAT) {
        if (!plan->quiet && plan->format != GNU_PORTABLE_FORMAT &&
            !format_names_fields(plan->format))
            format_add_status_line(out, record);
        format_add(out, plan->format, &(struct format_source){.record = record});
    }
    /* A command that could not be run has had its one line. */
    if (is_for_people(plan) && (known(record->peak_bytes) || !record_failed(record)))
        report_add(out, record, style_of(run, offer, plan->verbose));
}

static void write_result(struct run *run, const struct findings *findings)
{
    struct record record;
    SCOPED(text) out = {0};
    struct offer offer = findings_record(findings, &run->context, &run->plan->advice, &record);
    job_share_add(run, &record);
    add_result(&out, run, &record, &offer);
    int status = descriptors_write_last(run->output_fd, &out);

    if (run->output_fd != STDERR_FILENO) {
        if (close(run->output_fd) != 0 && status == 0)
            status = -errno;
        run->output_fd = STDERR_FILENO;
        if (status != 0)
            complain("cannot write the report to %s: %s", run->plan->output_path,
                     strerror(-status));
    }
}

static void hand_to_writer(struct run *run, const struct findings *findings)
{
    helper_hand_to_writer(run, findings);
    if (run->helper_states[HELPER_WRITER].could_not_start)
        writer_main(run);
    /* The report never waits for a record: after an OOM, Slurm's SIGKILL may be on its way. */
    if (run->plan->live || run->log_fd >= 0)
        helper_await(run, HELPER_WRITER, monotonic_s() + WRITER_BRIEF_WAIT_S);
}

void deliver_final(struct run *run, struct findings *findings)
{
    run_conclude(run, findings);
    if (run_has_writer_work(run))
        hand_to_writer(run, findings);
    write_result(run, findings);
    if (!helper_end(run, HELPER_WRITER, WRITER_PATIENCE_S))
        complain("the record or log was too slow to write, and lacks the end of the run");
    else if (run_has_writer_work(run) && !run->shared->writer.has_finished)
        complain("the process that writes the record or log was killed, so that may lack the end "
                 "of the run");
    run_reap_stragglers(run);
    job_share_leave(run);
}

static void save_now(struct run *run)
{
    run->shared->front.wants_save = true;
    shared_state_wake(run->shared, HELPER_WRITER);
}

static struct offer record_so_far(struct run *run, struct record *record)
{
    static struct findings findings;
    run_gather(run, &findings);
    return findings_record(&findings, &run->context, &run->plan->advice, record);
}

/* A peakmem around this one speaks for it, and its request must come last. */
static bool speaks_early(const struct run *run)
{
    return is_for_people(run->plan) && !(run->job.is_covered && known(run->context.nested_in));
}

static struct request add_last_words(struct text *out, struct run *run)
{
    struct record record;
    if (!speaks_early(run))
        return (struct request){0};
    struct offer offer = record_so_far(run, &record);
    report_add(out, &record, style_of(run, &offer, false));
    return offer.advice.request;
}

/* A step's output goes through srun, which Slurm kills milliseconds after the job's script. So last
 * words go straight to the script's log, which must be found while the script lives. */
static struct slurm_log script_log;

void deliver_rehearse(struct run *run)
{
    SCOPED(text) out = {0};
    if (run->context.step_id && speaks_early(run))
        slurm_log_find_script(&run->cgroup, &script_log);
    add_last_words(&out, run);
}

void deliver_last_words(struct run *run)
{
    SCOPED(text) out = {0};
    run->earlier_request = add_last_words(&out, run);
    /* A file of -v output must start with GNU time's lines. */
    int fd = run->plan->verbose ? STDERR_FILENO : run->output_fd;
    int log_fd = fd == STDERR_FILENO ? open(script_log.path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    output_write(log_fd < 0 ? fd : log_fd, &out, 0);
    close(log_fd);
    save_now(run);
}

bool deliver_growth_warning(struct run *run)
{
    struct record record;
    SCOPED(text) out = {0};
    if (!speaks_early(run) || record_is_rank(&run->context))
        return false;
    record_so_far(run, &record);
    if (!growth_beats_time_limit(&record))
        return false;
    text_printf(&out,
                "peakmem: warning: %s in use, and growing by %s.\n"
                "  If that goes on, the job reaches its limit of %s in about %s.\n",
                size_phrase(record.peak_bytes).text, growth_phrase(record.growth_bytes_per_s).text,
                round_size_phrase(record.limit_bytes).text,
                clock_phrase(growth_to_limit_s(&record)).text);
    output_write(STDERR_FILENO, &out, 0);
    return true;
}

void deliver_near_limit_warning(struct run *run)
{
    save_now(run);
    struct observation latest;
    if (!is_for_people(run->plan) || !FETCH(run->shared->observer.observations, &latest))
        return;
    SCOPED(text) out = {0};
    text_printf(&out,
                "peakmem: warning: %s in use, near the limit of %s.\n"
                "  If the job ends here with no report, it ran out of memory: ask for more.\n",
                size_phrase(snapshot_total(&latest.summary.estimate.corroborated)).text,
                round_size_phrase(run->context.limit_bytes).text);
    output_write(STDERR_FILENO, &out, 0);
}
