/* Notes on what the request covers, and on what would change it. Pure. */
#pragma once

#include "peakmem/advice/request.h"

/* `offered` has a line to paste. */
void request_notes_add(struct record *record, const struct advice *offered);

/* False where the node's size is unknown. */
bool is_beyond_node(int64_t request_bytes, int64_t node_bytes);
