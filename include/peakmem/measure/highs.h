/* The run's peak and ceiling so far. Each has a confirmed part, and a provisional one that the next
 * page walk or the command's exit may lower. Pure. */
#pragma once

#include "peakmem/measure/exited.h"
#include "peakmem/measure/level.h"

struct ceiling {
    int64_t bytes;
    int64_t nonfile_bytes;  /* without mapped files, at whichever time that was highest */
    int64_t unmapped_bytes; /* the part that is tmpfs data in a shared cgroup */
    enum doubt cause;
};

/* A process that has exited is allowed a page for each of its faults, which is far too much if it
 * kept freeing them. It cannot have passed the run's largest RSS, but that is known only when the
 * command exits. Until then both versions of the ceiling are kept. */
struct ceiling_marks {
    struct ceiling by_faults;
    struct ceiling by_rss; /* with each such process held to the largest RSS seen so far */
    int64_t most_exited;   /* how many ran at once, so how fast by_rss rises with that RSS */
};

/* Start one as {0}. */
struct highs {
    /* The peak is the highest of these. */
    struct snapshot confirmed;
    struct snapshot corroborated; /* since the last page walk */
    struct snapshot inferred;     /* from the last faults of a process that exited, */
    int64_t inferred_rss_bytes;   /* and the RSS that they imply for it */

    struct ceiling_marks confirmed_ceiling;
    struct ceiling_marks provisional_ceiling; /* since the last page walk */
    int64_t above_now_bytes; /* how far the tree can have been above its present level since then */
    int64_t largest_rss_bytes;
};

/* All that tells what the tree held between two ticks. */
struct between {
    struct level before;
    struct level now;
    struct interval living;
    struct exited exited;
    struct cgroup_interval cgroup;
    int64_t freed_bytes; /* at most, libraries aside */
    int64_t freed_file_bytes;
};

void highs_note_largest(struct highs *highs, int64_t rss_bytes);

/* Returns the most that the tree may have held in that time. */
int64_t highs_raise_ceiling(struct highs *highs, const struct between *between);

/* For doubt above a snapshot that no page walk can resolve. */
void highs_confirm_doubt(struct highs *highs, const struct snapshot *snapshot, int64_t above_bytes,
                         enum doubt cause);

/* A page walk has narrowed the present to between `certain` and `now`. */
void highs_after_walk(struct highs *highs, const struct snapshot *certain, struct ceiling now);

/* Confirms the peak, less what would put a process above ru_maxrss, if that is not 0. */
void highs_after_exit(struct highs *highs, int64_t largest_rss_bytes);

const struct snapshot *highs_peak(const struct highs *highs);

/* `knows_largest` once the largest RSS that was noted is that of every process there has been. */
struct ceiling highs_ceiling(const struct highs *highs, bool knows_largest);
