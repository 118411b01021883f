/* How far a figure that peakmem did not measure can be trusted. Pure. */
#pragma once

#include "peakmem/report/sources/source.h"

/* Less than this is a job's shell and Slurm's own processes, before any work began. */
#define IDLE_JOB_BYTES (16 * MIB)

/* A job that ended before a scheduler's second sample may show only that. */
void trust_mark_brief_job(struct record *record);

/* Whether the source, which may be NULL, gives only a total over the nodes. */
bool trust_is_mean_of_nodes(const struct source *source, int64_t nodes);

/* The one thing to know about the source of an advised record's figure, as a static string. NULL
 * for peakmem's own, and where a missed peak would not matter. */
const char *trust_caveat(const struct record *record);
