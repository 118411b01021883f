/* The process that the user started. It launches, forwards signals, waits and prints. */
#pragma once

#include "peakmem/watch/run.h"
#include "peakmem/watch/signals.h"

/* Returns the exit status, unless it dies as the command did. */
int front_run(const struct plan *plan);

/* For --pid. */
int front_watch(struct plan *plan);

/* Starts the command with everything just as our caller left it. */

/* Forks the command's process, which starts the witness and then waits at a gate. Where no
 * process is to be had, becomes the command instead. */
void launch_prepare(struct run *run, const struct signal_state *inherited);

void launch_open_gate(struct run *run);
void launch_cancel(struct run *run);

/* Passes on to the command each signal that it has not already got. */
enum { RELAY_QUEUE = 64 };

/* Start one as {0}. */
struct relay {
    struct held_signal {
        int signal_number;
        int code;
        pid_t sender;
        union sigval value;
        double at_s;
        unsigned question; /* 0 until the witness has been asked */
    } queue[RELAY_QUEUE];
    size_t count;
    bool has_forwarded_stop;
};

/* There must be room. */
void relay_hold(struct relay *relay, const siginfo_t *info);

/* Forwards or drops, in order, each held signal that can be decided by now. */
void relay_decide(struct relay *relay, struct run *run);

/* How soon relay_decide has to be called again, or UNKNOWN if only once a signal comes. */
double relay_timeout_s(const struct relay *relay, const struct shared_state *shared);

bool is_stop_signal(int signal_number);

/* Gets the findings out, in the form that the plan asks for. */

/* Concludes the run, writes the final record, log row and report, and leaves the job's file. No
 * failure here changes the exit status. */
void deliver_final(struct run *run, struct findings *findings);

/* The report so far, for a job that is about to be killed. A script that reads -f or --json
 * expects one result, so it gets none of this; nor does it get the warning. */
void deliver_last_words(struct run *run);
void deliver_near_limit_warning(struct run *run);

/* Warns, and returns true, if memory is on course to reach its limit before the time is up. */
bool deliver_growth_warning(struct run *run);

/* Last words have a tenth of a second, too little to fetch their code from a network file system.
 * This makes them once and throws them away. */
void deliver_rehearse(struct run *run);
