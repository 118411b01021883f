/* The bytes in a file, or in all the files under a folder. A test's input and the input to predict
 * are both counted here, so that they compare. */
#pragma once

#include "peakmem/base/base.h"

/* Each entry is a request to a cluster's one metadata server, which everyone shares. */
#define FOLDER_ENTRIES_MAX 100000

struct path_size {
    int64_t bytes;            /* or a negative errno */
    int64_t compressed_bytes; /* the part of them in compressed files */
    double changed_s;         /* the latest modification, since the epoch */
};

/* Fills in a leading "~/", which a shell leaves alone after "--option=". */
const char *path_from_home(struct text *scratch, const char *path);

/* Inside a folder, links to files count as those files and links to folders are not followed. The
 * path goes through path_from_home. */
struct path_size path_size(const char *path, int64_t most_entries);

/* Why path_size failed. */
const char *path_size_fault(int64_t status);

/* By its name alone. */
bool path_is_compressed(const char *path);
