/* An environment, ours or another process's: NAME=value strings, ending in NULL. */
#pragma once

#include "peakmem/base/base.h"

typedef char *const *environment;

/* NULL where the variable is unset or empty, or `name` is NULL. */
const char *environment_get(environment variables, const char *name);

/* UNKNOWN unless the variable holds an integer of at least `smallest`. */
int64_t environment_count(environment variables, const char *name, int64_t smallest);

/* The content of a file that a variable or an option names. Empty unless it is a regular file of
 * modest size: a pipe's content belongs to the command. `path` may be NULL. */
const char *site_file(const char *path, struct text *buffer);
