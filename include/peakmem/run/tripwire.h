/* --kill-above: past the size, the whole tree gets SIGTERM, and then SIGKILL. */
#pragma once

#include "peakmem/measure/tree.h"

#define TRIPWIRE_GRACE_S 2.0
#define TRIPWIRE_DONE_WITHIN_S (TRIPWIRE_GRACE_S + 3)

struct tripwire {
    int64_t limit_bytes; /* UNKNOWN for none */
    bool was_tripped;
    double tripped_at_s;
    struct pid_list warned;
};

bool tripwire_is_crossed(const struct tripwire *tripwire, int64_t held_bytes);

/* From the tick at which it is crossed, until it returns false: then no process is left. */
bool tripwire_enforce(struct tripwire *tripwire, struct tree *tree, int64_t held_bytes);
