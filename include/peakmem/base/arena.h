/* Many small things that all live until the same moment. Start one as {0}. */
#pragma once

#include "peakmem/base/base.h"

struct arena {
    struct arena_block *blocks;
    size_t room;
    struct lookup *strings;
};

/* Zeroed. Ends the program when memory runs out, so this is not for the wrapper. */
void *arena_take(struct arena *arena, size_t count, size_t size);

/* The arena's one copy of the string, so that equal strings have equal pointers. NULL for NULL. */
const char *arena_intern(struct arena *arena, const char *string);

void arena_free(struct arena *arena);

/* A hash table from any bytes to a value. Start one as {0}. */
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

/* Numbers the keys from 1, in the order in which they first come. */
uint32_t lookup_number(struct lookup *lookup, const void *key, size_t key_size);

/* Adds the key to a table that is only a set. Returns whether it was new. */
bool lookup_add(struct lookup *lookup, const void *key, size_t key_size);

/* Frees all but the values, which can no longer be looked up. */
void lookup_forget(struct lookup *lookup);

void lookup_free(struct lookup *lookup);
