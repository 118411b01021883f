/* Sits in our process group and notes each signal that reaches it. Nobody knows its pid, so those
 * are the ones sent to the whole group. It waits on nothing but the front. */
#include <poll.h>

#include "peakmem/base/clock.h"
#include "peakmem/run/descriptors.h"
#include "peakmem/run/helper.h"
#include "peakmem/run/signals.h"

/* Most commands that end at once are over by then, and need no tidying up. */
static const double TIDY_AFTER_S = 0.01;

static void take_pending(struct run *run, double timeout_s)
{
    struct board *board = run->board;
    siginfo_t info;
    while (signals_wait(&info, timeout_s)) {
        timeout_s = 0;
        if (info.si_pid == run->front)
            continue;
        while (board->sighting_count - board->sightings_retired == SIGHTINGS)
            poll(NULL, 0, 1);
        board->sightings[board->sighting_count % SIGHTINGS] =
            (struct sighting){info.si_signo, info.si_pid, monotonic_s()};
        board->sighting_count++;
        kill(run->front, SIGCHLD);
    }
}

void witness_main(struct run *run)
{
    struct board *board = run->board;
    take_pending(run, TIDY_AFTER_S);
    descriptors_release_pipes();
    for (;;) {
        /* An answer promises that every signal sent before the question is on the board. */
        unsigned asked = board->asked;
        take_pending(run, asked == board->answered ? -1 : 0);
        board->answered = asked;
    }
}
