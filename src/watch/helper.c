#include "peakmem/watch/helper.h"
#include "peakmem/watch/signals.h"
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

_Static_assert((int)HELPER_COUNT <= (int)HELPERS_MAX, "the lineage has room for every helper");

/* No name holds "peakmem": a witness that `pkill -f peakmem` reached would take that signal for
 * one sent to the whole group, and the command would never get it. */
static const struct {
    const char *name;
    void (*main)(struct run *);
} HELPERS[HELPER_COUNT] = {
    [HELPER_WITNESS] = {"pm-witness", NULL},
    [HELPER_WRITER] = {"pm-scribe", writer_main},
    [HELPER_GPU] = {"pm-gpu", gpu_watcher_main},
    [HELPER_INPUT] = {"pm-input", input_watcher_main},
    [HELPER_OBSERVER] = {"pm-observer", observer_main},
};

/* Through syscall, since each further libc function costs a page fault at start-up. */
void helper_enlist(const struct run *run, enum helper helper)
{
    syscall(SYS_prctl, PR_SET_PDEATHSIG, (long)SIGKILL);
    if (syscall(SYS_getppid) != run->front)
        _exit(0);
    syscall(SYS_prctl, PR_SET_NAME, HELPERS[helper].name);
}

void helper_finish_start(const struct run *run, enum helper helper)
{
    memset(run->plan->title, 0, run->plan->title_size);
    strncpy(run->plan->title, HELPERS[helper].name, run->plan->title_size - 1);
    /* One that is stuck in the kernel must not keep the reader of our output waiting. */
    if (helper != HELPER_WRITER) {
        close(STDERR_FILENO);
        close(run->log_fd);
    }
    if (run->output_fd != STDERR_FILENO)
        close(run->output_fd);
    run->shared->helpers[helper] = getpid();
}

void helper_start(struct run *run, enum helper helper)
{
    pid_t pid = run->has_shared_memory ? fork() : -1;
    if (pid == 0) {
        helper_enlist(run, helper);
        helper_finish_start(run, helper);
        HELPERS[helper].main(run);
        _exit(0);
    }
    run->helper_states[helper] = (struct helper_state){.could_not_start = pid < 0};
    run->shared->helpers[helper] = pid < 0 ? 0 : pid;
}

bool run_has_writer_work(const struct run *run)
{
    return run->keeps_record || run->log_fd >= 0 || run->plan->live;
}

/* The observer comes last, so that it never meets a helper that it does not know. */
void helpers_start_measuring(struct run *run)
{
    if (!run->measures)
        return;
    run->is_observed = true;
    if (gpu_devices_exist("/dev"))
        helper_start(run, HELPER_GPU);
    if (run_has_writer_work(run))
        helper_start(run, HELPER_WRITER);
    helper_start(run, HELPER_OBSERVER);
}

bool helper_changed(struct run *run, pid_t pid, int wait_status)
{
    for (enum helper helper = 0; helper < HELPER_COUNT; helper++) {
        if (run->shared->helpers[helper] != pid)
            continue;
        struct helper_state *state = &run->helper_states[helper];
        state->is_stopped = WIFSTOPPED(wait_status);
        if (WIFEXITED(wait_status) || WIFSIGNALED(wait_status)) {
            run->shared->helpers[helper] = 0;
            state->has_died = wait_status != 0;
        }
        return true;
    }
    return false;
}

void helpers_reap(struct run *run)
{
    int status = 0;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED)) > 0;)
        helper_changed(run, pid, status);
}

void helper_hand_to_writer(struct run *run, const struct findings *findings)
{
    run->shared->front.final = *findings;
    run->shared->front.is_final = true;
    if (run->helper_states[HELPER_WRITER].is_stopped)
        helper_end(run, HELPER_WRITER, 0);
    if (run->shared->helpers[HELPER_WRITER])
        shared_state_wake(run->shared, HELPER_WRITER);
    else
        helper_start(run, HELPER_WRITER);
}

void helper_kill(struct run *run, enum helper helper)
{
    pid_t pid = run->shared->helpers[helper];
    if (pid > 0)
        kill(pid, SIGKILL);
}

bool helper_await(struct run *run, enum helper helper, double deadline_s)
{
    pid_t pid = run->shared->helpers[helper];
    while (pid > 0 && waitpid(pid, NULL, WNOHANG) == 0) {
        double left_s = deadline_s - monotonic_s();
        if (left_s <= 0)
            return false;
        signals_wait_for(SIGCHLD, left_s);
    }
    run->shared->helpers[helper] = 0;
    return true;
}

bool helper_end(struct run *run, enum helper helper, double patience_s)
{
    if (helper_await(run, helper, monotonic_s() + patience_s))
        return true;
    helper_kill(run, helper);
    helper_await(run, helper, monotonic_s() + HELPER_DEATH_WAIT_S);
    return false;
}

struct lineage helper_lineage(const struct run *run)
{
    struct lineage lineage = run->lineage;
    for (enum helper helper = 0; helper < HELPER_COUNT; helper++)
        lineage.helpers[helper] = run->shared->helpers[helper];
    lineage.helper_faults = run->shared->front.helper_faults;
    /* A watched shell may be our own parent. There is no witness then. */
    if (run->plan->watched_pid)
        lineage.helpers[HELPER_WITNESS] = run->front;
    return lineage;
}
