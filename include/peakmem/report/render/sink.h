/* Output that may be far larger than memory. Start one as {fd}. */
#pragma once

#include "peakmem/base/base.h"

struct sink {
    int fd;
    struct text text; /* not yet written */
    int status;       /* 0, or the first negative errno */
};

/* Writes the text out once there is enough. False after a failure, when more is pointless. */
bool sink_drain(struct sink *sink);

/* Writes the rest and frees the text. Returns the status. */
int sink_finish(struct sink *sink);
