/* The heap limit that goes with a request, for a runtime that would size its heap by it. Pure. */
#pragma once

#include "peakmem/advice/request.h"

/* Sets request_heap_bytes and adds the note, where that is called for. `offered` is what is
 * printed for pasting. */
void heap_advise(struct record *record, const struct advice *offered);

/* Repeats the heap, or 0 for none, that an earlier command of the job was advised. */
void heap_recall(struct record *record, enum runtime runtime, int64_t heap_bytes);
