#include "peakmem/wrapper/launch.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "peakmem/base/clock.h"
#include "peakmem/base/complain.h"
#include "peakmem/watch/helper.h"
#include "peakmem/wrapper/witness.h"

static _Noreturn void become_command(struct run *run, const struct signal_state *inherited)
{
    const struct plan *plan = run->plan;
    signals_hand_back(inherited);
    execvp(plan->command[0], plan->command);
    if (errno == ENOENT && plan->fallback_command)
        execvp(plan->fallback_command[0], plan->fallback_command);
    int cause = errno;
    run->shared->launch.exec_errno = cause;
    signal(SIGPIPE, SIG_IGN);
    bool looks_like_shell =
        cause == ENOENT && plan->persona == PERSONA_PEAKMEM && strpbrk(plan->command[0], " =|;");
    complain("cannot run %s: %s%s", plan->command[0], strerror(cause),
             looks_like_shell ? "; for a shell line, use -c 'LINE'" : "");
    _exit(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

static void wait_at_gate(struct run *run)
{
    struct timespec patience = timespec_of(0.1);
    while (run->has_shared_memory && !run->shared->launch.gate_is_open) {
        if (getppid() != run->front && !run->shared->launch.gate_is_open)
            _exit(EXIT_OWN_FAILURE);
        futex_wait(&run->shared->launch.gate_is_open, 0, &patience);
    }
}

/* After `job & exec peakmem ...` we have children that are none of the command's. */
static int64_t launch_ticks_if_needed(void)
{
    siginfo_t info;
    if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) != 0)
        return UNKNOWN;
    return (int64_t)(clock_seconds(CLOCK_BOOTTIME) * (double)sysconf(_SC_CLK_TCK));
}

void launch_prepare(struct run *run, const struct signal_state *inherited)
{
    run->lineage = (struct lineage){.reaper = run->front, .launch_ticks = launch_ticks_if_needed()};
    /* Before Linux 4.11 this does not reach a child that exists already. */
    if (run->measures)
        prctl(PR_SET_CHILD_SUBREAPER, 1);
    /* fork, not vfork: that would hand our own high mark down as the command's ru_maxrss. */
    pid_t pid = fork();
    if (pid < 0) {
        complain("cannot fork (%s), so the command runs unmeasured", strerror(errno));
        prctl(PR_SET_CHILD_SUBREAPER, 0);
        become_command(run, inherited);
    }
    if (pid == 0) {
        witness_start(run);
        wait_at_gate(run);
        become_command(run, inherited);
    }
    run->lineage.root = pid;
    run->context.pid = pid;
}

void launch_open_gate(struct run *run)
{
    run->shared->launch.gate_is_open = true;
    futex_wake(&run->shared->launch.gate_is_open);
}

void launch_cancel(struct run *run)
{
    kill(run->lineage.root, SIGKILL);
    waitpid(run->lineage.root, NULL, 0);
    helper_end(run, HELPER_WITNESS, 0);
}
