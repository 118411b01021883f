/* The helper that writes the record, the log and the live line, so that a slow disk or reader
 * holds up neither the job nor the sampling. */
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "peakmem/base/complain.h"
#include "peakmem/render/live.h"
#include "peakmem/run/descriptors.h"
#include "peakmem/run/helper.h"
#include "peakmem/run/log_writer.h"
#include "peakmem/run/signals.h"
#include "peakmem/run/status_line.h"

/* By then the first sample is in. */
static const double FIRST_SAVE_S = 0.03;

/* The observer wakes us when the peak rises by a percent; smaller rises are looked for this often.
 */
static const double LOOK_S = 10;

enum { PLAIN_COLUMNS = 200 };

struct scribe {
    struct run *run;
    struct findings findings;
    struct record record;
    struct log_writer log;
    struct status_line line;
    bool on_terminal;
    double live_due_s;
    double saved_s;
    int64_t saved_peak_bytes;
    bool has_warned;
};

static void make_record(struct scribe *scribe, const struct findings *findings)
{
    findings_record(findings, &scribe->run->context, &scribe->run->plan->advice, &scribe->record);
}

static void save(struct scribe *scribe)
{
    const struct store *store = &scribe->run->store;
    int status = store_save(store, &scribe->record);
    if (status != 0 && !scribe->has_warned)
        complain("cannot keep a record in %s: %s; the job goes on", store->folder,
                 strerror(-status));
    scribe->has_warned = scribe->has_warned || status != 0;
}

/* Returns when to look again. */
static double save_if_due(struct scribe *scribe, double at_s)
{
    struct run *run = scribe->run;
    struct observation *latest = &scribe->findings.observation;
    int64_t peak_bytes = FETCH(run->board->observations, latest)
                             ? moment_total(tally_peak(&latest->summary.tally))
                             : 0;
    double due_s = scribe->saved_s == 0
                       ? FIRST_SAVE_S
                       : scribe->saved_s + store_wait_s(scribe->saved_peak_bytes, peak_bytes);
    if (!atomic_exchange(&run->board->save_now, false) && at_s < due_s)
        return min_f64(due_s, at_s + LOOK_S);
    run_gather(run, &scribe->findings);
    make_record(scribe, &scribe->findings);
    save(scribe);
    scribe->saved_s = run_elapsed_s(run);
    scribe->saved_peak_bytes = or_zero(scribe->record.peak_bytes);
    return at_s + LOOK_S;
}

static void show_live(struct scribe *scribe, double at_s)
{
    struct run *run = scribe->run;
    struct record *record = &scribe->record;
    struct observation *latest = &scribe->findings.observation;
    const struct tally *tally = &latest->summary.tally;
    bool sampled = FETCH(run->board->observations, latest) && tally->sampled;
    bool is_current = sampled && at_s < latest->summary.next_at_s + 1;
    record->rank = run->context.rank;
    record->ranks = run->context.ranks;
    record->limit_bytes = run->context.limit_bytes;
    record->elapsed_s = at_s;
    record->peak_bytes =
        sampled ? max_i64(moment_total(tally_peak(tally)), tally->largest_bytes) : UNKNOWN;
    int64_t gpu_bytes = run->board->gpu_now_bytes;

    struct text line = {0};
    live_add(&line, record, is_current ? moment_total(&tally->now.borne) : UNKNOWN,
             gpu_bytes ? gpu_bytes : UNKNOWN,
             scribe->on_terminal ? status_line_columns() : PLAIN_COLUMNS);
    if (scribe->on_terminal) {
        status_line_draw(&scribe->line, text_string(&line));
    } else {
        text_add_char(&line, '\n');
        descriptors_write(STDERR_FILENO, &line, 0);
    }
    text_free(&line);
}

static double show_if_due(struct scribe *scribe, double at_s)
{
    double interval_s = scribe->run->plan->interval_s;
    if (at_s >= scribe->live_due_s) {
        show_live(scribe, at_s);
        scribe->live_due_s = (double)((int64_t)(at_s / interval_s) + 1) * interval_s;
    }
    return scribe->live_due_s;
}

static void work_until_end(struct scribe *scribe)
{
    struct run *run = scribe->run;
    while (!run->board->is_final && getppid() == run->front) {
        double at_s = run_elapsed_s(run);
        double next_s = at_s + LOOK_S;
        log_writer_drain(&scribe->log);
        if (run->plan->live)
            next_s = min_f64(next_s, show_if_due(scribe, at_s));
        if (run->keeps_record)
            next_s = min_f64(next_s, save_if_due(scribe, at_s));
        int number = signals_wait(NULL, max_f64(next_s - run_elapsed_s(run), 0));
        if (number == SIGTSTP)
            status_line_remove(&scribe->line);
        else if (scribe->on_terminal && (number == SIGWINCH || number == SIGCONT))
            scribe->live_due_s = 0;
    }
}

void scribe_main(struct run *run)
{
    static struct scribe scribe;
    scribe.run = scribe.log.run = run;
    scribe.on_terminal = run->plan->live && status_line_is_possible();
    scribe.live_due_s = min_f64(run->plan->interval_s, scribe.on_terminal ? 0.2 : 1e9);
    /* Should the front be killed, the terminal still has to be put right. */
    if (scribe.on_terminal && getpid() != run->front)
        prctl(PR_SET_PDEATHSIG, SIGURG);
    work_until_end(&scribe);
    status_line_remove(&scribe.line);
    if (!run->board->is_final)
        return;
    log_writer_finish(&scribe.log, &run->board->final);
    if (run->keeps_record) {
        make_record(&scribe, &run->board->final);
        save(&scribe);
    }
}
