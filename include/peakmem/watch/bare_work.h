/* What a job's script has run without peakmem. */
#pragma once

#include "peakmem/job/slots.h"
#include "peakmem/kernel/procfs.h"

struct bare_work {
    struct effort ended;     /* of all processes that have ended, measured ones included */
    int64_t high_bytes;      /* of the largest that still runs */
    int64_t anon_bytes;      /* of all that still run */
    int64_t most_huge_pages; /* that all the job has taken, or UNKNOWN */
};

/* Adds the script and its descendants, but for the trees of the `measured` processes. */
void bare_work_read(pid_t script, const struct pid_list *measured, struct bare_work *work);

/* What getrusage tells of `who`. */
struct effort effort_of(int who);

/* The most that any of the work can have held, where `measured` is the part of `ended` that went
 * into measured commands. Pure. */
int64_t bare_work_most_bytes(const struct bare_work *work, struct effort measured,
                             int64_t page_bytes);
