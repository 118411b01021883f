#include "peakmem/base/arena.h"

#include <stdlib.h>
#include <string.h>

#include "peakmem/base/complain.h"
#include "peakmem/base/lookup.h"

enum { FIRST_BLOCK_BYTES = 1 << 10, BLOCK_BYTES = 1 << 20, ALIGNMENT = 8, EXIT_OUT_OF_MEMORY = 2 };

struct arena_block {
    struct arena_block *older;
    size_t size;
    char bytes[];
};

void *arena_take(struct arena *arena, size_t count, size_t size)
{
    size_t bytes = (count * size + ALIGNMENT - (count && size)) / ALIGNMENT * ALIGNMENT;
    if (bytes > arena->room) {
        /* Blocks start small, since some arenas serve only one job of a million. */
        size_t room = !arena->blocks                      ? FIRST_BLOCK_BYTES
                      : arena->blocks->size < BLOCK_BYTES ? 4 * arena->blocks->size
                                                          : BLOCK_BYTES;
        room = bytes > room ? bytes : room;
        struct arena_block *block = calloc(1, sizeof *block + room);
        if (!block) {
            complain("out of memory");
            exit(EXIT_OUT_OF_MEMORY);
        }
        block->older = arena->blocks;
        block->size = room;
        arena->blocks = block;
        arena->room = room;
    }
    arena->room -= bytes;
    return arena->blocks->bytes + arena->room;
}

const char *arena_intern(struct arena *arena, const char *string)
{
    if (!string)
        return NULL;
    if (!arena->strings)
        arena->strings = arena_take(arena, 1, sizeof *arena->strings);
    const char *copy = lookup_value(arena->strings, string, strlen(string) + 1, 0);
    arena->string_count = arena->strings->count;
    return copy;
}

/* NOLINTNEXTLINE(misc-no-recursion): a lookup's own arenas hold no strings */
void arena_free(struct arena *arena)
{
    if (arena->strings)
        lookup_free(arena->strings);
    while (arena->blocks) {
        struct arena_block *older = arena->blocks->older;
        free(arena->blocks);
        arena->blocks = older;
    }
    *arena = (struct arena){0};
}
