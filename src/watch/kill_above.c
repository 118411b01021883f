#include "peakmem/watch/kill_above.h"

static void send(struct tree *tree, const struct tracked *tracked, int signal_number)
{
    process_signal(tree->scan.procfs, tracked->pid, tracked->stat.start_ticks, signal_number);
}

bool kill_above_enforce(struct kill_above *kill_above, struct tree *tree, int64_t held_bytes)
{
    if (kill_above->crossed_at_s == 0)
        kill_above->crossed_at_s = tree->scan.at_s;
    /* A tree that ignores the warning and goes on growing gets no grace. */
    int64_t overrun_bytes = max_i64(kill_above->limit_bytes / 4, 256 * MIB);
    bool is_final =
        tree->scan.at_s - kill_above->crossed_at_s >= KILL_ABOVE_GRACE_S ||
        (kill_above->warned.count && held_bytes > kill_above->limit_bytes + overrun_bytes);
    bool any_left = false;
    EACH (tracked, tree->scan.table.list, tree->scan.table.count) {
        if (!tracked_is_alive(tracked) || !tracked->is_read || tracked->may_be_stranger)
            continue;
        any_left = true;
        if (is_final) {
            send(tree, tracked, SIGKILL);
        } else if (!pid_list_has(&kill_above->warned, tracked->pid)) {
            pid_list_add(&kill_above->warned, tracked->pid);
            send(tree, tracked, SIGTERM);
            if (tracked->stat.state == 'T')
                send(tree, tracked, SIGCONT);
        }
    }
    search_everywhere(&tree->search, &tree->scan);
    return any_left;
}
