#include "peakmem/base/arena.h"

enum {
    FIRST_BLOCK_BYTES = 1 << 10,
    BLOCK_BYTES = 1 << 20,
    ALIGNMENT = 8,
    FIRST_SLOTS = 16,
    EXIT_OUT_OF_MEMORY = 2
};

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

static void free_blocks(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *older = arena->blocks->older;
        free(arena->blocks);
        arena->blocks = older;
    }
    *arena = (struct arena){0};
}

struct lookup_slot {
    uint32_t hash;
    uint32_t key_size;
    char *value; /* the key follows it */
};

/* FNV-1a. The last byte is only added, so that job ids in sequence get neighbouring slots. */
static uint32_t hash_of(const unsigned char *bytes, size_t size)
{
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i + 1 < size; i++)
        hash = (hash ^ bytes[i]) * 16777619U;
    return (hash ^ hash >> 16) + (size ? bytes[size - 1] : 0);
}

static void grow(struct lookup *lookup)
{
    const struct lookup_slot *old = lookup->slots;
    size_t old_capacity = lookup->capacity;
    struct arena old_arena = lookup->slot_arena;
    lookup->slot_arena = (struct arena){0};
    lookup->capacity = old_capacity ? 2 * old_capacity : FIRST_SLOTS;
    lookup->slots = arena_take(&lookup->slot_arena, lookup->capacity, sizeof *old);
    size_t mask = lookup->capacity - 1;
    for (size_t i = 0; i < old_capacity; i++) {
        if (!old[i].value)
            continue;
        size_t at = old[i].hash & mask;
        while (lookup->slots[at].value)
            at = (at + 1) & mask;
        lookup->slots[at] = old[i];
    }
    free_blocks(&old_arena);
}

void *lookup_value(struct lookup *lookup, const void *key, size_t key_size, size_t value_size)
{
    if (2 * lookup->count >= lookup->capacity)
        grow(lookup);
    uint32_t hash = hash_of(key, key_size);
    size_t mask = lookup->capacity - 1;
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
        struct lookup_slot *slot = &lookup->slots[at];
        if (!slot->value) {
            char *value = arena_take(&lookup->arena, 1, value_size + key_size);
            memcpy(value + value_size, key, key_size);
            *slot = (struct lookup_slot){hash, (uint32_t)key_size, value};
            lookup->count++;
            return slot->value;
        }
        if (slot->hash == hash && slot->key_size == key_size &&
            memcmp(slot->value + value_size, key, key_size) == 0)
            return slot->value;
    }
}

uint32_t lookup_number(struct lookup *lookup, const void *key, size_t key_size)
{
    uint32_t *number = lookup_value(lookup, key, key_size, sizeof *number);
    return *number = *number ? *number : (uint32_t)lookup->count;
}

bool lookup_add(struct lookup *lookup, const void *key, size_t key_size)
{
    size_t count = lookup->count;
    return lookup_number(lookup, key, key_size) > count;
}

void lookup_forget(struct lookup *lookup)
{
    free_blocks(&lookup->slot_arena);
    *lookup = (struct lookup){lookup->arena};
}

void lookup_free(struct lookup *lookup)
{
    lookup_forget(lookup);
    free_blocks(&lookup->arena);
}

const char *arena_intern(struct arena *arena, const char *string)
{
    if (!string)
        return NULL;
    if (!arena->strings)
        arena->strings = arena_take(arena, 1, sizeof *arena->strings);
    return lookup_value(arena->strings, string, strlen(string) + 1, 0);
}

void arena_free(struct arena *arena)
{
    if (arena->strings)
        lookup_free(arena->strings);
    free_blocks(arena);
}
