/* Verdicts on a record, each at most two lines: what happened, and what to do. `offered` is what is
 * printed for pasting, and may cover more than the record. Pure. */
#pragma once

#include "peakmem/advice/request.h"

/* The note on how the run or its job ended, where it did not simply succeed. */
void ending_notes_add(struct record *record, const struct advice *offered);

/* All the others. */
void notes_add(struct record *record, const struct advice *offered);

/* Of those, the ones on what a line to paste covers, and on what would change it. */
void request_notes_add(struct record *record, const struct advice *offered);

/* False where the node's size is unknown. */
bool is_beyond_node(int64_t request_bytes, int64_t node_bytes);

/* Sets request_heap_bytes and adds the note, for a runtime that sizes its heap by the request. */
void heap_advise(struct record *record, const struct advice *offered);

/* Repeats the heap, or 0 for none, that an earlier command of the job was advised. */
void heap_recall(struct record *record, enum runtime runtime, int64_t heap_bytes);

/* Notes where a script would reserve much less as several jobs. Its request must be measured. */
void split_job_add_note(struct record *record, const struct advice *offered);
