#include "peakmem/base/lookup.h"

#include <string.h>

enum { FIRST_SLOTS = 16, WORD_BYTES = sizeof(uint64_t) };

struct lookup_slot {
    uint32_t hash;
    uint32_t key_size;
    char *value; /* the key follows it */
};

static uint32_t hash_of(const char *bytes, size_t size)
{
    static const uint64_t ODD_MIXER = 0x9e3779b97f4a7c15U;
    uint64_t hash = size;
    for (; size > 0; bytes += WORD_BYTES) {
        uint64_t word = 0;
        if (size >= WORD_BYTES) {
            memcpy(&word, bytes, WORD_BYTES);
            size -= WORD_BYTES;
        } else {
            while (size > 0)
                word = word << 8 | (unsigned char)bytes[--size];
        }
        hash = (hash ^ word) * ODD_MIXER;
        hash ^= hash >> 32;
    }
    return (uint32_t)(hash * ODD_MIXER >> 32);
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
    /* Numbers that count up, as job ids do, then land side by side, which spares the cache. */
    uint32_t hash =
        key_size ? hash_of(key, key_size - 1) + ((const uint8_t *)key)[key_size - 1] : 0;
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
