/* All that the observer has learnt, in fixed space, and what it means for the record. Pure. */
#pragma once

#include "peakmem/measure/tally.h"
#include "peakmem/measure/top.h"
#include "peakmem/site/outside.h"

struct summary {
    struct tally tally;
    struct top top;
    double at_s;
    double next_at_s;
    int64_t last_pid;
    int64_t unread_processes;
    bool had_gap;
    bool unsplit;
    struct outside outside;

    /* When the most was mapped, the lowest share of it that fell to this tree. */
    int64_t walked_mapped_bytes;
    double mapped_share;

    struct timeline total;
    struct timeline unmapped; /* the part that no outsider can share */
};

/* Adds the tally's latest tick to the timelines. */
void summary_plot(struct summary *summary, double at_s);

/* After tally_settle. `pss_bytes` is the result of walk_members. */
void summary_settled(struct summary *summary, int64_t pss_bytes);

/* Fills the record's peak, what it was made of, and the timelines. */
void summary_report(const struct summary *summary, struct record *record);
