/* How far each source's figures can be trusted. Pure. */
#pragma once

#include "peakmem/record/record.h"

/* Less than this is a job's shell and Slurm's own processes, before any work began. */
#define IDLE_JOB_BYTES (16 * MIB)

/* A job that ended before a scheduler's second sample may show only that. */
void trust_mark_brief_job(struct record *record);

/* Whether the source gives only a total over the nodes. */
bool trust_is_mean_of_nodes(enum run_source source, int64_t nodes);

/* What holds for all of the source's figures, as a sentence; NULL for peakmem's own. */
const char *trust_limitation(enum run_source source);

/* Adds one note, "source", unless peakmem measured the run itself. */
void trust_add_note(struct record *record);

/* What holds for a whole source is said once in a report, and what holds for one group each time.
 * `described_sources` begins as 0. */
const char *trust_unsaid_part(struct record *record, const char *note, unsigned *described_sources);
