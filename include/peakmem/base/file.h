/* Whole files in and out. Each function returns 0 or a negative errno. */
#pragma once

#include "peakmem/base/text.h"

/* Replaces `out` with the file at `path`, which is relative to `dir` as for openat. */
int file_read(int dir, const char *path, struct text *out);

/* The same in one system call less, for a file that the kernel renders in one piece. */
int file_read_snapshot(int dir, const char *path, struct text *out);

int write_all(int fd, const char *bytes, size_t length);

/* The file must not exist yet, not even as a symbolic link. The close is checked too: NFS may fail
 * only then. */
int file_create(const char *path, const struct text *content);

/* As mkdir -p. */
int make_folders(const char *path);
