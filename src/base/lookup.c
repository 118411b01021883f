#include "peakmem/base/lookup.h"

#include <string.h>

enum { FIRST_SLOTS = 16 };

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
    arena_free(&old_arena);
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

void lookup_forget(struct lookup *lookup)
{
    arena_free(&lookup->slot_arena);
    *lookup = (struct lookup){lookup->arena};
}

void lookup_free(struct lookup *lookup)
{
    lookup_forget(lookup);
    arena_free(&lookup->arena);
}
