/* A job's output file. Several tools may have left figures among its text, and all that they say
 * of one job is folded into one run, in constant memory. */
#pragma once

#include "peakmem/base/arena.h"
#include "peakmem/record/record.h"

enum { SOURCES_MAX = 16, LOG_COMMAND_BYTES = 512 };

struct import;
struct source;

/* What one tool says. Its commands are taken to have run in turn. */
struct log_figures {
    bool is_used;
    bool is_whole_job;
    bool has_job_time; /* and not only its commands' */
    bool is_untimed;   /* some of its commands have no time */
    enum coverage coverage;
    int64_t peak_bytes;
    int64_t need_bytes;
    int64_t nodes;
    double elapsed_s;
    char command[LOG_COMMAND_BYTES]; /* the latest */
    char heaviest_command[LOG_COMMAND_BYTES];
};

/* The parallel launch whose ranks are being read. */
struct log_launch {
    struct log_figures *figures; /* NULL for none */
    struct lookup ranks;
    struct lookup host_bytes;
    int64_t expected_ranks;
};

/* One of peakmem's own reports, until its last row has come. */
struct log_report {
    int64_t line; /* 0 for none */
    size_t indent;

    char *open_row;
    char rows[6][1024];
};

struct job_log {
    bool is_output; /* the file's name or a line has shown that it is a job's */
    bool is_open;
    int64_t line;
    bool is_line_unended; /* the file ends within the present line */
    struct record job;    /* its names, limits and outcome */
    struct log_figures figures[SOURCES_MAX];
    struct log_launch launch;
    struct log_report report;
    enum { LSF_OUTSIDE, LSF_HEADING, LSF_USAGE } lsf_part;
    struct lookup lsf_hosts;
    double last_timed_s; /* GNU time's previous command */
};

/* Whether schedulers give such a name to a job's output. `path` may be NULL. */
bool job_log_is_name(const char *path);

/* Each line that a source knows begins with one of these two. */
struct record *job_log_job(struct import *import);
struct log_figures *job_log_figures(struct import *import, const struct source *source);

/* Another id than the present one begins another job. */
struct record *job_log_identify(struct import *import, const char *scheduler, const char *id,
                                size_t length);

/* For the source's latest command. Its name is taken without `ending`. */
void job_log_name_command(struct log_figures *figures, const char *command, const char *ending);
void job_log_add_peak(struct log_figures *figures, int64_t peak_bytes, int64_t need_bytes);

/* Ranks add up on each host, and one that repeats begins another launch. `ranks` may be UNKNOWN. */
void job_log_add_rank(struct job_log *log, struct log_figures *figures, const char *host,
                      int64_t rank, int64_t ranks, int64_t bytes);

/* The worst ending counts. A signal of 0 is one whose number is unknown. */
void job_log_add_exit(struct record *job, int64_t exit_code);
void job_log_add_kill(struct record *job, int64_t signal_number, enum killed_for cause);

/* The size at the start of `text`, which is in `bare_bytes` unless that is 0 and it has a unit.
 * One that is damaged or cut is named, and leaves the job with a lower bound. */
int64_t job_log_size(struct import *import, const struct source *source, const char *text,
                     int64_t bare_bytes);

/* A time such as "1:05.97" or "1-02:00:00" at the start of `text`, if any; or UNKNOWN. */
double job_log_duration(const char *text);

void job_log_finish(struct import *import);
