/* An environment, ours or another process's: NAME=value strings, ending in NULL. */
#pragma once

#include "peakmem/base/quantity.h"
#include "peakmem/base/text.h"

typedef char *const *environment;

/* NULL where the variable is unset or empty, or `name` is NULL. */
const char *environment_get(environment variables, const char *name);

/* UNKNOWN unless the variable holds an integer of at least `smallest`. */
int64_t environment_count(environment variables, const char *name, int64_t smallest);

/* The content of a file that a variable or an option names. Empty unless it is a regular file of
 * modest size: a pipe's content belongs to the command. `path` may be NULL. */
const char *site_file(const char *path, struct text *buffer);

/* Of two figures that variables gave. UNKNOWN where a factor is, or where the product is absurd. */
static inline int64_t product_of(int64_t a, int64_t b)
{
    return a > 0 && b > 0 && a <= QUANTITY_MAX / b ? a * b : UNKNOWN;
}
