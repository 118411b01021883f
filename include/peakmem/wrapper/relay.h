/* Passes on to the command each signal that it has not already got. */
#pragma once

#include "peakmem/watch/run.h"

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
