/* Many small things that all live until the same moment. Start one as {0}. */
#pragma once

#include <stddef.h>

struct arena {
    struct arena_block *blocks;
    size_t room;
    struct lookup *strings;
    size_t string_count;
};

/* Zeroed. Ends the program when memory runs out, so this is not for the wrapper. */
void *arena_take(struct arena *arena, size_t count, size_t size);

/* The arena's one copy of the string, so that equal strings have equal pointers. NULL for NULL. */
const char *arena_intern(struct arena *arena, const char *string);

void arena_free(struct arena *arena);
