#include "peakmem/watch/log_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "peakmem/base/complain.h"
#include "peakmem/base/output.h"
#include "peakmem/text/log.h"

static const double READER_PATIENCE_S = 0.05;

static void warn_once(struct log_writer *writer, int status)
{
    if (status != 0 && !writer->has_warned)
        complain("cannot write the log %s: %s; the job goes on", writer->run->plan->log_path,
                 status == -EAGAIN ? "its reader has stopped reading" : strerror(-status));
    writer->has_warned = writer->has_warned || status != 0;
}

/* A full disk can take half a row, which is then cut off again. */
static int append(struct log_writer *writer, const struct text *text)
{
    int fd = writer->run->log_fd;
    struct stat before;
    bool is_file = fstat(fd, &before) == 0 && S_ISREG(before.st_mode);
    int status = output_write(fd, text, writer->has_warned ? 0 : READER_PATIENCE_S);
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

static void write_header_once(struct log_writer *writer)
{
    struct run *run = writer->run;
    if (run->shared->writer.log_has_header)
        return;
    struct text header = {0};
    text_add(&header, LOG_HEADER);
    run->shared->writer.log_has_header = share_header(run) || append(writer, &header) == 0;
    text_free(&header);
}

static void write_row(struct log_writer *writer, struct row row)
{
    struct shared_state *shared = writer->run->shared;
    if (snapshot_total(&writer->unwritten.high) > snapshot_total(&row.high))
        row.high = writer->unwritten.high;
    int64_t gpu_bytes = max_i64(atomic_exchange(&shared->gpu.row_bytes, 0), shared->gpu.now_bytes);
    struct text line = {0};
    log_add_row(&line, &row, writer->run->context.start, gpu_bytes ? gpu_bytes : UNKNOWN);
    bool was_written = shared->writer.log_has_header && append(writer, &line) == 0;
    writer->unwritten = was_written ? (struct row){0} : row;
    text_free(&line);
}

void log_writer_drain(struct log_writer *writer)
{
    struct shared_state *shared = writer->run->shared;
    if (writer->run->log_fd < 0)
        return;
    write_header_once(writer);
    for (; shared->writer.rows_written != shared->observer.rows_closed;
         shared->writer.rows_written++)
        write_row(writer, shared->observer.rows[shared->writer.rows_written % ROWS]);
}

void log_writer_finish(struct log_writer *writer, const struct findings *findings)
{
    if (writer->run->log_fd < 0)
        return;
    log_writer_drain(writer);
    if (!findings->outcome.never_ran)
        write_row(writer, findings->observation.row);
    warn_once(writer, close(writer->run->log_fd) == 0 ? 0 : -errno);
}
