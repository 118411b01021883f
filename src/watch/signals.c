#include "peakmem/watch/signals.h"
#include <sys/prctl.h>
#include <sys/resource.h>

/* sigfillset leaves out signals that musl keeps for threads, but others send as SIGRTMIN. */
static sigset_t every_signal(void)
{
    sigset_t all;
    memset(&all, 0xff, sizeof all);
    return all;
}

static sigset_t only(int signal_number)
{
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, signal_number);
    return one;
}

struct signal_state signals_take_over(void)
{
    struct signal_state inherited = {0};
    sigset_t all = every_signal();
    sigprocmask(SIG_SETMASK, &all, &inherited.mask);
    /* While SIGCHLD is ignored, the kernel discards a child's status. */
    inherited.ignores_children = signal(SIGCHLD, SIG_DFL) == SIG_IGN;
    prctl(PR_GET_PDEATHSIG, &inherited.on_parent_death);
    return inherited;
}

void signals_hand_back(const struct signal_state *inherited)
{
    if (inherited->ignores_children)
        signal(SIGCHLD, SIG_IGN);
    /* Any other signal for the caller's death reaches the command through the front. */
    if (inherited->on_parent_death == SIGKILL)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_SETMASK, &inherited->mask, NULL);
}

static int wait_among(sigset_t set, siginfo_t *info, double timeout_s)
{
    struct timespec timeout = timespec_of(timeout_s);
    int signal_number = sigtimedwait(&set, info, timeout_s < 0 ? NULL : &timeout);
    return signal_number < 0 ? 0 : signal_number;
}

int signals_wait(siginfo_t *info, double timeout_s)
{
    return wait_among(every_signal(), info, timeout_s);
}

int signals_wait_for(int signal_number, double timeout_s)
{
    return wait_among(only(signal_number), NULL, timeout_s);
}

uint64_t signals_pending(void)
{
    sigset_t pending;
    uint64_t bits = 0;
    sigpending(&pending);
    for (int number = 1; number <= 64; number++)
        bits |= (uint64_t)(sigismember(&pending, number) == 1) << (number - 1);
    return bits;
}

void signals_allow(int signal_number)
{
    sigset_t one = only(signal_number);
    signal(signal_number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &one, NULL);
}

void signals_die_of(int signal_number)
{
    /* The limit does not stop a core that is piped to a handler; the flag does. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    prctl(PR_SET_DUMPABLE, 0);
    signals_allow(signal_number);
    kill(getpid(), signal_number);
    _exit(128 + signal_number);
}
