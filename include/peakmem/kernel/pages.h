/* What one page fault can bring in, for a page of any size. */
#pragma once

#include "peakmem/base/quantity.h"

/* One page of 8-byte entries maps it: 2 MiB of 4 KiB pages, 512 MiB of 64 KiB pages. */
static inline int64_t huge_page_bytes(int64_t page_bytes)
{
    return page_bytes * (page_bytes / 8);
}

/* A fault in a mapped file brings in up to 64 KiB around it. */
static inline int64_t pages_per_mapped_fault(int64_t page_bytes)
{
    return max_i64(64 * KIB / page_bytes, 1);
}
