#include "peakmem/wrapper/witness.h"

#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "peakmem/base/clock.h"
#include "peakmem/watch/descriptors.h"
#include "peakmem/watch/helper.h"
#include "peakmem/watch/signals.h"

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
        futex_wait(&is_sharing_memory, 1, &(struct timespec){.tv_sec = EXEC_PATIENCE_S});
    if (has_first)
        note(run, &first);
    helper_finish_start(run, HELPER_WITNESS);
    descriptors_release_pipes();
    keep_watch(run);
}

/* As a sibling, in the address space that exec would throw away, which saves a fork. */
void witness_start(struct run *run)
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
