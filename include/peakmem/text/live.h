/* The --live line: present use, peak, the limit with a bar, and any steady growth. */
#pragma once

#include "peakmem/record/record.h"

/* Without a newline. Parts that do not fit in `columns` are left off. */
void live_add(struct text *out, const struct record *record, int64_t now_bytes, int64_t gpu_bytes,
              size_t columns);
