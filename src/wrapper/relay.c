#include "peakmem/wrapper/front.h"

/* The witness (launch.c) notes each signal sent to our whole group as a sighting, and the command
 * has had those already. A question makes it confirm that it has noted all that came so far. */

/* A scheduler that signals every process of a job in turn comes to the witness after us. */
static const double GRACE_S = 0.01;

/* A signal is forwarded if the witness has not answered within this long. */
static const double PATIENCE_S = 0.5;

/* A signal that has not reached us this long after it reached the witness never will. */
static const double STALE_S = 0.1;

static const double STEP_S = 0.001;

bool is_stop_signal(int signal_number)
{
    return signal_number == SIGTSTP || signal_number == SIGTTIN || signal_number == SIGTTOU;
}

void relay_hold(struct relay *relay, const siginfo_t *info)
{
    relay->queue[relay->count++] = (struct held_signal){info->si_signo, info->si_code, info->si_pid,
                                                        info->si_value, monotonic_s(), 0};
}

/* Each sighting accounts for one signal. */
static bool claim_sighting(struct shared_state *shared, const struct held_signal *held)
{
    for (unsigned i = shared->front.sightings_retired, count = shared->witness.sighting_count;
         i != count; i++) {
        struct sighting *sighting = &shared->witness.sightings[i % SIGHTINGS];
        if (sighting->signal_number == held->signal_number && sighting->sender == held->sender) {
            sighting->signal_number = 0;
            return true;
        }
    }
    return false;
}

/* Age alone does not make a sighting stale: we may have been stopped with its signal pending. */
static void retire_sightings(const struct relay *relay, struct shared_state *shared)
{
    double stale_before_s = monotonic_s() - STALE_S;
    for (; shared->front.sightings_retired != shared->witness.sighting_count;
         shared->front.sightings_retired++) {
        const struct sighting *oldest =
            &shared->witness.sightings[shared->front.sightings_retired % SIGHTINGS];
        if (oldest->signal_number != 0 &&
            (relay->count > 0 || oldest->at_s > stale_before_s || signals_pending()))
            return;
    }
}

/* A signal from before the witness started is in early_signals, and may be a sighting too. */
static bool reached_group(struct shared_state *shared, const struct held_signal *held,
                          bool is_answered)
{
    uint64_t bit = (uint64_t)1 << (held->signal_number - 1) % 64;
    bool was_sighted = claim_sighting(shared, held);
    bool was_early = (was_sighted || is_answered) &&
                     (atomic_fetch_and(&shared->launch.early_signals, ~bit) & bit);
    return was_sighted || was_early;
}

enum verdict { UNDECIDED, DROP, TO_COMMAND, TO_ITS_GROUP, TO_CALLER };

/* A command may tell its parent that it is ready. That is for our caller, if it is listening. */
static bool is_message_for_caller(const struct run *run, const struct held_signal *held)
{
    int number = held->signal_number;
    if (held->sender != run->lineage.root || getppid() == 0 ||
        (number != SIGUSR1 && number != SIGUSR2 && number != SIGALRM && number < SIGRTMIN))
        return false;
    return procfs_read(procfs_own(), getppid(), "status") &&
           parse_expects_signal(procfs_own()->buffer.data, number);
}

/* A command that has made its own group missed the signal. If we lead our group, that group stands
 * for the one that the command would have led without us, so all of it gets the signal. */
static enum verdict verdict_for_group_signal(const struct relay *relay, const struct run *run,
                                             int signal_number)
{
    pid_t group = getpgid(run->lineage.root);
    if (group != getpgrp())
        return group == run->lineage.root && getpgrp() == run->front ? TO_ITS_GROUP : TO_COMMAND;
    /* The stop that we held may have reached the command after this did. */
    return signal_number == SIGCONT && relay->has_forwarded_stop ? TO_COMMAND : DROP;
}

static enum verdict judge(const struct relay *relay, const struct run *run,
                          const struct held_signal *held)
{
    struct shared_state *shared = run->shared;
    /* Read first: an answer that comes after the search may have a sighting with it. */
    bool is_answered = held->question && (int)(shared->witness.answers - held->question) >= 0;
    bool has_witness =
        shared->launch.has_tried_witness
            ? shared->helpers[HELPER_WITNESS] && !run->helper_states[HELPER_WITNESS].is_stopped
            : run->has_shared_memory;
    if (reached_group(shared, held, is_answered))
        return verdict_for_group_signal(relay, run, held->signal_number);
    double waited_s = monotonic_s() - max_f64(held->at_s, run->started_s + run_continued_s(run));
    /* sigqueue cannot name a group. */
    if (has_witness && held->code != SI_QUEUE && !is_answered && waited_s <= PATIENCE_S)
        return UNDECIDED;
    return is_message_for_caller(run, held) ? TO_CALLER : TO_COMMAND;
}

static void pass_on(struct relay *relay, const struct held_signal *held, pid_t target)
{
    if (held->code == SI_QUEUE && target > 0)
        sigqueue(target, held->signal_number, held->value);
    else
        kill(target, held->signal_number);
    if (is_stop_signal(held->signal_number) || held->signal_number == SIGCONT)
        relay->has_forwarded_stop = held->signal_number != SIGCONT;
}

static void ask_about_those_due(struct relay *relay, struct shared_state *shared)
{
    unsigned question = shared->front.questions + 1;
    bool any = false;
    EACH (held, relay->queue, relay->count) {
        if (!held->question && monotonic_s() - held->at_s >= GRACE_S) {
            held->question = question;
            any = true;
        }
    }
    if (any) {
        shared->front.questions = question;
        shared_state_wake(shared, HELPER_WITNESS);
    }
}

void relay_decide(struct relay *relay, struct run *run)
{
    size_t decided = 0;
    for (; decided < relay->count; decided++) {
        const struct held_signal *held = &relay->queue[decided];
        enum verdict verdict = judge(relay, run, held);
        if (verdict == UNDECIDED)
            break;
        if (verdict == TO_CALLER)
            pass_on(relay, held, getppid());
        else if (verdict != DROP)
            pass_on(relay, held, verdict == TO_COMMAND ? run->lineage.root : -run->lineage.root);
    }
    relay->count -= decided;
    memmove(relay->queue, relay->queue + decided, relay->count * sizeof *relay->queue);
    retire_sightings(relay, run->shared);
    ask_about_those_due(relay, run->shared);
}

double relay_timeout_s(const struct relay *relay, const struct shared_state *shared)
{
    if (relay->count > 0)
        return STEP_S;
    return shared->front.sightings_retired != shared->witness.sighting_count ? STALE_S / 4
                                                                             : UNKNOWN;
}
