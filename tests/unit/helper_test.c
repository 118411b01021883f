/* How the front takes leave of its helpers. A child of the test stands in for one. */
#include "check.h"
#include "shell.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#include "peakmem/watch/run.h"

static struct shared_state shared;
static struct run run = {.shared = &shared};

static pid_t fork_witness(void)
{
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    sigprocmask(SIG_BLOCK, &children, NULL);
    pid_t pid = fork();
    assert_true(pid >= 0);
    shared.helpers[HELPER_WITNESS] = pid;
    return pid;
}

TEST(a_helper_slow_to_die_is_reaped)
{
    pid_t witness = fork_witness();
    if (witness == 0) {
        await_state(getppid(), "SZX");
        _exit(0);
    }
    run_reap_stragglers(&run);
    assert_int_equal(waitpid(witness, NULL, WNOHANG), -1);
    assert_int_equal(errno, ECHILD);
}

TEST(a_helper_that_will_not_die_is_given_up_on)
{
    int lifeline[2];
    assert_int_equal(pipe(lifeline), 0);
    pid_t witness = fork_witness();
    if (witness == 0) {
        close(lifeline[1]);
        _exit((int)read(lifeline[0], &(char){0}, 1));
    }
    run_reap_stragglers(&run);
    assert_int_equal(waitpid(witness, NULL, WNOHANG), 0);
    close(lifeline[0]);
    close(lifeline[1]);
    assert_int_equal(waitpid(witness, NULL, 0), witness);
}

RUN_TESTS(T(a_helper_slow_to_die_is_reaped), T(a_helper_that_will_not_die_is_given_up_on))
