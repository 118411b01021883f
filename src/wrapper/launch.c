#include "peakmem/watch/descriptors.h"
#include "peakmem/watch/helper.h"
#include "peakmem/wrapper/front.h"
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* linux/futex.h is not among musl's headers. */
enum futex_operation { FUTEX_WAIT_SHARED = 0, FUTEX_WAKE_SHARED = 1 };

/* Sleeps while the word has that value, or wakes that many sleepers. */
static void futex(atomic_int *word, enum futex_operation operation, int value,
                  const struct timespec *timeout)
{
    syscall(SYS_futex, word, operation, value, timeout, NULL, 0);
}

/* The witness sits in our process group and notes each signal that reaches it. Nobody knows its
 * pid, so those are the ones sent to the whole group. It waits on nothing but the front. */

/* The kernel clears this when the command's process execs or exits. Only the second is
 * documented, so the wait for it has an end. */
static atomic_int is_sharing_memory = 1;
enum { EXEC_PATIENCE_S = 5 };

static void note(struct run *run, const siginfo_t *info)
{
    struct shared_state *shared = run->shared;
    if (info->si_pid == run->front)
        return;
    while (shared->witness.sighting_count - shared->front.sightings_retired == SIGHTINGS)
        poll(NULL, 0, 1);
    shared->witness.sightings[shared->witness.sighting_count % SIGHTINGS] =
        (struct sighting){info->si_signo, info->si_pid, monotonic_s()};
    shared->witness.sighting_count++;
    kill(run->front, SIGCHLD);
}

static _Noreturn void keep_watch(struct run *run)
{
    struct shared_state *shared = run->shared;
    siginfo_t info;
    for (;;) {
        /* An answer promises that every signal sent before the question is in the shared state. */
        unsigned asked = shared->front.questions;
        if (signals_wait(&info, asked == shared->witness.answers ? -1 : 0))
            note(run, &info);
        else
            shared->witness.answers = asked;
    }
}

/* This shares errno and the heap with the command's process until that execs, so until then nothing
 * here may fail or allocate. It sleeps until the first signal, which a brief command never sees. */
static int live(void *state)
{
    struct run *run = state;
    siginfo_t first;
    helper_enlist(run, HELPER_WITNESS);
    bool has_first = signals_wait(&first, -1);
    if (is_sharing_memory)
        futex(&is_sharing_memory, FUTEX_WAIT_SHARED, 1,
              &(struct timespec){.tv_sec = EXEC_PATIENCE_S});
    if (has_first)
        note(run, &first);
    helper_finish_start(run, HELPER_WITNESS);
    descriptors_release_pipes();
    keep_watch(run);
}

/* The command's process calls this just before its exec: any earlier or later, and a signal to the
 * group would be doubled or lost. The witness is its sibling, in the address space that exec would
 * throw away, which saves a fork. */
static void witness_start(struct run *run)
{
    static _Alignas(64) char stack[256 * KIB];
    struct shared_state *shared = run->shared;
    if (!run->has_shared_memory)
        return;
    syscall(SYS_set_tid_address, &is_sharing_memory);
    clone(live, stack + sizeof stack, CLONE_VM | CLONE_PARENT | CLONE_PARENT_SETTID | SIGCHLD, run,
          &shared->helpers[HELPER_WITNESS]);
    shared->launch.early_signals = signals_pending();
    shared->launch.has_tried_witness = true;
}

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
        futex(&run->shared->launch.gate_is_open, FUTEX_WAIT_SHARED, 0, &patience);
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
    futex(&run->shared->launch.gate_is_open, FUTEX_WAKE_SHARED, 1, NULL);
}

void launch_cancel(struct run *run)
{
    kill(run->lineage.root, SIGKILL);
    waitpid(run->lineage.root, NULL, 0);
    helper_end(run, HELPER_WITNESS, 0);
}
