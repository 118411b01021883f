/* Lines of "key value", "Key:  value kB" or "key: value MiB", as procfs and cgroups print them. */
#pragma once

#include "peakmem/base/base.h"

struct key {
    const char *name; /* matched whole, without its colon */
    int64_t *value;
};

/* Sets each value, scaled by its line's unit, or makes it UNKNOWN. */
void keyed_parse(const char *text, const struct key *keys, size_t count);

/* The same for one key. */
int64_t keyed_find(const char *text, const char *name);

/* Sets the value that this one line names, if any. */
void keyed_parse_line(const char *line, const struct key *keys, size_t count);

/* The number and unit after a key. */
int64_t keyed_value(const char *rest);
