#include "peakmem/run/relay.h"

#include <string.h>
#include <unistd.h>

#include "peakmem/base/clock.h"

/* A scheduler that signals every process of a job in turn comes to the witness after us. */
static const double GRACE_S = 0.01;

/* When unsure, forward: so long may the witness take to answer, or be ahead of us. */
static const double PATIENCE_S = 0.5;

void relay_hold(struct relay *relay, const siginfo_t *info)
{
    relay->queue[relay->count++] = (struct held_signal){info->si_signo, info->si_code, info->si_pid,
                                                        info->si_value, monotonic_s(), 0};
}

/* Each sighting accounts for one signal. */
static bool claim_sighting(struct relay *relay, struct board *board, const struct held_signal *held)
{
    unsigned count = board->sighting_count;
    if (count - relay->first_sighting > SIGHTINGS)
        relay->first_sighting = count - SIGHTINGS;
    for (unsigned i = relay->first_sighting; i != count; i++) {
        struct sighting *sighting = &board->sightings[i % SIGHTINGS];
        if (sighting->signal_number == 0 || sighting->at_s < held->at_s - PATIENCE_S) {
            relay->first_sighting += relay->first_sighting == i;
        } else if (sighting->signal_number == held->signal_number &&
                   sighting->sender == held->sender) {
            sighting->signal_number = 0;
            return true;
        }
    }
    return false;
}

enum verdict { UNDECIDED, DROP, FORWARD };

static enum verdict judge(struct relay *relay, struct run *run, struct held_signal *held)
{
    struct board *board = run->board;
    /* Read first: an answer that comes after the search may have a sighting with it. */
    bool is_answered = held->question && (int)(board->answered - held->question) >= 0;
    bool is_in_group = getpgid(run->lineage.root) == getpgrp();
    if (claim_sighting(relay, board, held))
        return is_in_group ? DROP : FORWARD;
    double waited_s = monotonic_s() - max_f64(held->at_s, run->started_s + run->continued_s);
    bool has_witness =
        board->helpers[HELPER_WITNESS] && !run->helper_states[HELPER_WITNESS].is_stopped;
    /* sigqueue cannot name a group. */
    if (!has_witness || !is_in_group || held->code == SI_QUEUE || is_answered ||
        waited_s > PATIENCE_S)
        return FORWARD;
    return UNDECIDED;
}

static void ask_about_those_due(struct relay *relay, struct board *board)
{
    unsigned question = board->asked + 1;
    bool any = false;
    for (struct held_signal *held = relay->queue; held < relay->queue + relay->count; held++) {
        if (!held->question && monotonic_s() - held->at_s >= GRACE_S) {
            held->question = question;
            any = true;
        }
    }
    if (any) {
        board->asked = question;
        board_wake(board, HELPER_WITNESS);
    }
}

void relay_decide(struct relay *relay, struct run *run)
{
    size_t decided = 0;
    for (; decided < relay->count; decided++) {
        struct held_signal *held = &relay->queue[decided];
        enum verdict verdict = judge(relay, run, held);
        if (verdict == UNDECIDED)
            break;
        if (verdict == FORWARD && held->code == SI_QUEUE)
            sigqueue(run->lineage.root, held->signal_number, held->value);
        else if (verdict == FORWARD)
            kill(run->lineage.root, held->signal_number);
    }
    relay->count -= decided;
    memmove(relay->queue, relay->queue + decided, relay->count * sizeof *relay->queue);
    ask_about_those_due(relay, run->board);
}
