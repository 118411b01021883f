/* Runs bash lines in the scratch folder. Every wait is for an event, and fails after a minute. */
#pragma once

#include <sys/types.h>

#include "check.h"

struct ran {
    int status; /* the exit code, or minus the signal */
    const char *out;
    const char *err;
};

/* Leads a session of its own. A line that starts with `exec` makes `pid` that program's. */
struct job {
    pid_t pid;
    int input;
    int outputs[2];
    struct text seen[2];
    size_t matched[2];
};

PRINTF_LIKE(1) struct job *start(const char *pattern, ...);

/* On a pseudo-terminal of 24 by 80, whose output counts as standard output. */
struct job *start_on_terminal(const char *line);

/* Reads on until the text has come since the last match. */
void await_out(struct job *job, const char *text);
void await_err(struct job *job, const char *text);
void send_text(struct job *job, const char *text);

/* Waits for the process alone. */
int await_exit(struct job *job);

/* Closes the job's input, reads its output to the end, and waits for it. */
struct ran finish(struct job *job);

#define sh(...) finish(start(__VA_ARGS__))

/* `peakmem --json ARGUMENTS`, read back. */
#define measure(...) measure_after("", format(__VA_ARGS__))
struct record *measure_after(const char *prefix, const char *arguments);

/* Polls until the shell line succeeds. */
void await_true(const char *line);

/* The pid of the child with that name, once there is one. */
pid_t await_child(pid_t parent, const char *name);

/* Until the process is in one of these states of /proc/PID/stat; 'X' also stands for gone. */
void await_state(pid_t pid, const char *states);

/* Skips the test unless the shell line succeeds. With CI set, fails it instead. */
void require(const char *line);

/* Kills what the test has left of its own jobs. */
void end_jobs(void);
