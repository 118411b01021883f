/* The helper that writes the record, the log and the live line, so that a slow disk or reader
 * holds up neither the job nor the sampling. */
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "peakmem/advice/growth.h"
#include "peakmem/base/complain.h"
#include "peakmem/base/output.h"
#include "peakmem/text/live.h"
#include "peakmem/watch/helper.h"
#include "peakmem/watch/log_writer.h"
#include "peakmem/watch/signals.h"
#include "peakmem/watch/status_line.h"
#include "peakmem/watch/target.h"

/* By then the first sample is in. */
static const double FIRST_SAVE_S = 0.03;

/* The observer wakes us when the peak rises by a percent; smaller rises are looked for this often.
 */
static const double LOOK_S = 10;

enum { PLAIN_COLUMNS = 200 };

struct writer {
    struct run *run;
    struct findings findings;
    struct record record;

    struct log_writer log;
    struct status_line line;
    bool on_terminal;
    double live_due_s;
    double saved_s;
    int64_t saved_peak_bytes;
    bool has_saved;
    bool has_warned;
};

static void make_record(struct writer *writer, const struct findings *findings)
{
    target_refresh_command(writer->run);
    findings_record(findings, &writer->run->context, &writer->run->plan->advice, &writer->record);
}

static void save(struct writer *writer)
{
    if (writer->run->plan->save_record) {
        writer->run->plan->save_record(&writer->record);
        return;
    }
    const struct store *store = &writer->run->store;
    int status = store_save(store, &writer->record);
    /* The last write is the one that matters, so its failure is told even after a warning. */
    if (status != 0 && writer->has_saved && writer->record.state != STATE_RUNNING)
        complain("cannot write the last record in %s: %s; the one there lacks the end of the run",
                 store->folder, strerror(-status));
    else if (status != 0 && !writer->has_warned)
        complain("cannot keep a record in %s: %s; the job goes on", store->folder,
                 strerror(-status));
    writer->has_saved = writer->has_saved || status == 0;
    writer->has_warned = writer->has_warned || status != 0;
}

/* Returns when to look again. */
static double save_if_due(struct writer *writer, double at_s)
{
    struct run *run = writer->run;
    struct observation *latest = &writer->findings.observation;
    int64_t peak_bytes = FETCH(run->shared->observer.observations, latest)
                             ? snapshot_total(&latest->summary.estimate.peak)
                             : 0;
    double due_s = writer->saved_s == 0
                       ? FIRST_SAVE_S
                       : writer->saved_s + store_wait_s(writer->saved_peak_bytes, peak_bytes);
    if (!atomic_exchange(&run->shared->front.wants_save, false) && at_s < due_s)
        return min_f64(due_s, at_s + LOOK_S);
    run_gather(run, &writer->findings);
    make_record(writer, &writer->findings);
    save(writer);
    writer->saved_s = run_elapsed_s(run);
    writer->saved_peak_bytes = or_zero(writer->record.peak_bytes);
    return at_s + LOOK_S;
}

static void show_live(struct writer *writer, double at_s)
{
    struct run *run = writer->run;
    struct record *record = &writer->record;
    struct observation *latest = &writer->findings.observation;
    const struct estimate *estimate = &latest->summary.estimate;
    bool sampled =
        FETCH(run->shared->observer.observations, latest) && estimate->most_processes > 0;
    bool is_current = sampled && at_s < latest->summary.next_at_s + 1;
    record->rank = run->context.rank;
    record->ranks = run->context.ranks;
    record->limit_bytes = run->context.limit_bytes;
    record->elapsed_s = at_s;
    record->peak_bytes = sampled ? snapshot_total(&estimate->peak) : UNKNOWN;
    record->growth_bytes_per_s = is_current ? growth_rate(&latest->summary) : UNKNOWN;
    int64_t gpu_bytes = run->shared->gpu.now_bytes;

    struct text line = {0};
    live_add(&line, record, is_current ? snapshot_total(&estimate->corroborated) : UNKNOWN,
             gpu_bytes ? gpu_bytes : UNKNOWN,
             writer->on_terminal ? status_line_columns() : PLAIN_COLUMNS);
    if (writer->on_terminal) {
        status_line_draw(&writer->line, text_string(&line));
    } else {
        text_add_char(&line, '\n');
        output_write(STDERR_FILENO, &line, 0);
    }
    text_free(&line);
}

static double show_if_due(struct writer *writer, double at_s)
{
    double interval_s = writer->run->plan->interval_s;
    if (at_s >= writer->live_due_s) {
        show_live(writer, at_s);
        writer->live_due_s = (double)((int64_t)(at_s / interval_s) + 1) * interval_s;
    }
    return writer->live_due_s;
}

static void work_until_end(struct writer *writer)
{
    struct run *run = writer->run;
    while (!run->shared->front.is_final && getppid() == run->front) {
        double at_s = run_elapsed_s(run);
        double next_s = at_s + LOOK_S;
        log_writer_drain(&writer->log);
        if (run->plan->live)
            next_s = min_f64(next_s, show_if_due(writer, at_s));
        if (run->keeps_record)
            next_s = min_f64(next_s, save_if_due(writer, at_s));
        int number = signals_wait(NULL, max_f64(next_s - run_elapsed_s(run), 0));
        if (number == SIGTSTP)
            status_line_remove(&writer->line);
        else if (writer->on_terminal && (number == SIGWINCH || number == SIGCONT))
            writer->live_due_s = 0;
    }
}

void writer_main(struct run *run)
{
    static struct writer writer;
    writer.run = writer.log.run = run;
    writer.on_terminal = run->plan->live && status_line_is_possible();
    writer.live_due_s = min_f64(run->plan->interval_s, writer.on_terminal ? 0.2 : 1e9);
    /* Should the front be killed, the terminal still has to be put right. */
    if (writer.on_terminal && getpid() != run->front)
        prctl(PR_SET_PDEATHSIG, SIGURG);
    work_until_end(&writer);
    status_line_remove(&writer.line);
    if (!run->shared->front.is_final)
        return;
    log_writer_finish(&writer.log, &run->shared->front.final);
    if (run->keeps_record) {
        make_record(&writer, &run->shared->front.final);
        save(&writer);
    }
    run->shared->writer.has_finished = true;
}
