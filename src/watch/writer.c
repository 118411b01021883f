/* The helper that writes the record, the log and the live line, so that a slow disk or reader
 * holds up neither the job nor the sampling. */
#include "peakmem/advice/growth.h"
#include "peakmem/text/log.h"
#include "peakmem/watch/helper.h"
#include "peakmem/watch/signals.h"
#include "peakmem/watch/status_line.h"
#include "peakmem/watch/target.h"
#include <sys/prctl.h>

/* By then the first sample is in. */
static const double FIRST_SAVE_S = 0.03;

/* The observer wakes us when the peak rises by a percent; we look for less this often. */
static const double LOOK_S = 10;

static const double READER_PATIENCE_S = 0.05;

enum { PLAIN_COLUMNS = 200 };

struct writer {
    struct run *run;
    struct findings findings;
    struct record record;

    struct row unwritten; /* the highest of the log's rows that could not be written */
    bool has_warned_of_log;
    bool on_terminal;
    double live_due_s;
    double saved_s;
    int64_t saved_peak_bytes;
    bool has_saved;
    bool has_warned;
};

static void warn_once(struct writer *writer, int status)
{
    if (status != 0 && !writer->has_warned_of_log)
        complain("cannot write the log %s: %s; the job goes on", writer->run->plan->log_path,
                 status == -EAGAIN ? "its reader has stopped reading" : strerror(-status));
    writer->has_warned_of_log = writer->has_warned_of_log || status != 0;
}

/* A full disk can take half a row, which is then cut off again. */
static int append(struct writer *writer, const struct text *text)
{
    int fd = writer->run->log_fd;
    struct stat before;
    bool is_file = fstat(fd, &before) == 0 && S_ISREG(before.st_mode);
    int status = output_write(fd, text, writer->has_warned_of_log ? 0 : READER_PATIENCE_S);
    off_t end = status != 0 && is_file ? lseek(fd, 0, SEEK_CUR) : 0;
    if (end > before.st_size && end < before.st_size + (off_t)text->length &&
        ftruncate(fd, before.st_size) == 0)
        lseek(fd, before.st_size, SEEK_SET);
    warn_once(writer, status);
    return status;
}

/* Ranks that find the file empty at the same moment all write the same bytes to the same place. */
static bool put_at_start(int fd, const char *header)
{
    int flags = fcntl(fd, F_GETFL);
    size_t length = strlen(header);
    bool is_written = fcntl(fd, F_SETFL, flags & ~O_APPEND) == 0 &&
                      pwrite(fd, header, length, 0) == (ssize_t)length;
    fcntl(fd, F_SETFL, flags);
    return is_written;
}

/* Ranks that share a log need one header between them. False if this process must append it. */
static bool share_header(const struct run *run)
{
    const char *pattern = run->plan->log_path;
    struct stat file;
    if (!record_is_rank(&run->context) || fstat(run->log_fd, &file) != 0)
        return false;
    if (!S_ISREG(file.st_mode) || output_names_descriptor(pattern))
        return run->context.rank > 0 && !strchr(pattern, '%');
    return file.st_size > 0 || put_at_start(run->log_fd, LOG_HEADER);
}

static void write_header_once(struct writer *writer)
{
    struct run *run = writer->run;
    if (run->shared->writer.log_has_header)
        return;
    SCOPED(text) header = {0};
    text_add(&header, LOG_HEADER);
    run->shared->writer.log_has_header = share_header(run) || append(writer, &header) == 0;
}

static void write_row(struct writer *writer, struct row row)
{
    struct shared_state *shared = writer->run->shared;
    if (snapshot_total(&writer->unwritten.high) > snapshot_total(&row.high))
        row.high = writer->unwritten.high;
    int64_t gpu_bytes = max_i64(atomic_exchange(&shared->gpu.row_bytes, 0), shared->gpu.now_bytes);
    SCOPED(text) line = {0};
    log_add_row(&line, &row, writer->run->context.start, gpu_bytes ? gpu_bytes : UNKNOWN);
    bool was_written = shared->writer.log_has_header && append(writer, &line) == 0;
    writer->unwritten = was_written ? (struct row){0} : row;
}

static void write_closed_rows(struct writer *writer)
{
    struct shared_state *shared = writer->run->shared;
    if (writer->run->log_fd < 0)
        return;
    write_header_once(writer);
    for (; shared->writer.rows_written != shared->observer.rows_closed;
         shared->writer.rows_written++)
        write_row(writer, shared->observer.rows[shared->writer.rows_written % ROWS]);
}

static void finish_log(struct writer *writer, const struct findings *findings)
{
    if (writer->run->log_fd < 0)
        return;
    write_closed_rows(writer);
    if (!findings->outcome.never_ran)
        write_row(writer, findings->observation.row);
    warn_once(writer, close(writer->run->log_fd) == 0 ? 0 : -errno);
}

static void save(struct writer *writer, const struct findings *findings)
{
    struct run *run = writer->run;
    target_refresh_command(run);
    findings_record(findings, &run->context, &run->plan->advice, &writer->record);
    if (run->plan->save_record) {
        run->plan->save_record(&writer->record);
        return;
    }
    const struct store *store = &run->store;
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
    save(writer, &writer->findings);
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

    SCOPED(text) line = {0};
    live_add(&line, record, is_current ? snapshot_total(&estimate->corroborated) : UNKNOWN,
             gpu_bytes ? gpu_bytes : UNKNOWN,
             writer->on_terminal ? status_line_columns() : PLAIN_COLUMNS);
    if (writer->on_terminal) {
        status_line_draw(text_string(&line));
    } else {
        text_add_char(&line, '\n');
        output_write(STDERR_FILENO, &line, 0);
    }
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
        write_closed_rows(writer);
        if (run->plan->live)
            next_s = min_f64(next_s, show_if_due(writer, at_s));
        if (run->keeps_record)
            next_s = min_f64(next_s, save_if_due(writer, at_s));
        int number = signals_wait(NULL, max_f64(next_s - run_elapsed_s(run), 0));
        if (number == SIGTSTP)
            status_line_remove();
        else if (writer->on_terminal && (number == SIGWINCH || number == SIGCONT))
            writer->live_due_s = 0;
    }
}

void writer_main(struct run *run)
{
    static struct writer writer;
    writer.run = run;
    writer.on_terminal = run->plan->live && status_line_is_possible();
    writer.live_due_s = min_f64(run->plan->interval_s, writer.on_terminal ? 0.2 : 1e9);
    /* Should the front be killed, the terminal still has to be put right. */
    if (writer.on_terminal && getpid() != run->front)
        prctl(PR_SET_PDEATHSIG, SIGURG);
    work_until_end(&writer);
    status_line_remove();
    if (!run->shared->front.is_final)
        return;
    finish_log(&writer, &run->shared->front.final);
    if (run->keeps_record)
        save(&writer, &run->shared->front.final);
    run->shared->writer.has_finished = true;
}
