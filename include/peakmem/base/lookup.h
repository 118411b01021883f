/* A hash table from any bytes to a value. Start one as {0}. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "peakmem/base/arena.h"

struct lookup {
    struct arena arena;
    struct arena slot_arena;
    struct lookup_slot *slots;
    size_t count;
    size_t capacity;
};

/* The key's value, which starts zeroed and stays where it is until lookup_free. A copy of the key
 * follows it. */
void *lookup_value(struct lookup *lookup, const void *key, size_t key_size, size_t value_size);

/* Frees all but the values, which can no longer be looked up. */
void lookup_forget(struct lookup *lookup);

void lookup_free(struct lookup *lookup);
