/* --kill-above: past the size, the whole tree gets SIGTERM, and then SIGKILL. */
#pragma once

#include "peakmem/tree/tree.h"

#define KILL_ABOVE_GRACE_S 2.0
#define KILL_ABOVE_DONE_WITHIN_S (KILL_ABOVE_GRACE_S + 3)

struct kill_above {
    int64_t limit_bytes; /* UNKNOWN for none */
    double crossed_at_s; /* 0 until then */
    struct pid_list warned;
};

/* From the tick at which it is crossed, until it returns false: then no process is left. */
bool kill_above_enforce(struct kill_above *kill_above, struct tree *tree, int64_t held_bytes);
