#include "peakmem/run/tripwire.h"

#include <signal.h>

#include "peakmem/kernel/process.h"

bool tripwire_is_crossed(const struct tripwire *tripwire, int64_t held_bytes)
{
    return tripwire->was_tripped ||
           (known(tripwire->limit_bytes) && held_bytes > tripwire->limit_bytes);
}

static void send(struct tree *tree, const struct member *member, int signal_number)
{
    process_signal(tree->procfs, member->pid, member->trail.stat.start_ticks, signal_number);
}

bool tripwire_enforce(struct tripwire *tripwire, struct tree *tree, int64_t held_bytes)
{
    if (!tripwire->was_tripped)
        tripwire->tripped_at_s = tree->refreshed_s;
    tripwire->was_tripped = true;
    /* A tree that ignores the warning and goes on growing gets no grace. */
    int64_t overrun_bytes = max_i64(tripwire->limit_bytes / 4, 256 * MIB);
    bool is_final = tree->refreshed_s - tripwire->tripped_at_s >= TRIPWIRE_GRACE_S ||
                    (tripwire->warned.count && held_bytes > tripwire->limit_bytes + overrun_bytes);
    bool any_left = false;
    EACH_MEMBER (member, &tree->ledger.roster) {
        if (!member_is_alive(member) || !member->trail.is_read || member->trail.may_be_stranger)
            continue;
        any_left = true;
        if (is_final) {
            send(tree, member, SIGKILL);
        } else if (!pid_list_has(&tripwire->warned, member->pid)) {
            pid_list_add(&tripwire->warned, member->pid);
            send(tree, member, SIGTERM);
            if (member->trail.stat.state == 'T')
                send(tree, member, SIGCONT);
        }
    }
    tree_search_fully(tree);
    return any_left;
}
