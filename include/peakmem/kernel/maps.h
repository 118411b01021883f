/* Which stretches of which files a process maps, from /proc/PID/maps. Pure. */
#pragma once

#include "peakmem/base/base.h"

/* Shared memory of every sort is a file here too. */
struct extent {
    uint64_t device;
    uint64_t inode;
    int64_t from_bytes;
    int64_t to_bytes;
};

/* Start one as {0}. */
struct extents {
    struct extent *list;
    size_t count;
    size_t capacity;
};

/* Appends what is mapped of data files. Returns how much is mapped of programs and libraries, or
 * UNKNOWN when memory runs out. */
int64_t parse_maps(const char *text, struct extents *data);

bool extents_add(struct extents *extents, struct extent extent);

/* Sorts them and joins those that overlap. Returns their total length. */
int64_t extents_merge(struct extents *extents);
void extents_free(struct extents *extents);
