/* Where all users write, a record belongs to its file's owner, whatever it says itself. */
#pragma once

#include "peakmem/base/base.h"

/* Whether the open folder is a site's, or another in which everyone may leave files. */
bool owner_decides_in(int folder);

/* Whether a site's folder lies above `path`. */
bool owner_decides_at(const char *path);

/* The owner's login name, valid until the next call. NULL for root, whose records are trusted, as
 * its copies of other users' must be. */
const char *owner_name(const struct stat *file);
