/* Each of our processes blocks every signal and takes them as events. */
#pragma once

#include "peakmem/base/base.h"

/* What the command must get back. */
struct signal_state {
    sigset_t mask;
    bool ignores_children;
    int on_parent_death;
};

struct signal_state signals_take_over(void);
void signals_hand_back(const struct signal_state *inherited);

/* The next signal, or 0 after `timeout_s` unless that is negative. `info` may be NULL. */
int signals_wait(siginfo_t *info, double timeout_s);
int signals_wait_for(int signal_number, double timeout_s);

/* Bit N - 1 stands for signal N. */
uint64_t signals_pending(void);

/* Unblocks one signal with its default action. */
void signals_allow(int signal_number);

/* Dies of the signal without a core; exits 128+N where that cannot be done, as for pid 1. */
_Noreturn void signals_die_of(int signal_number);
