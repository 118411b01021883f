#include "peakmem/base/base.h"

enum { FIRST_CAPACITY = 16 };

void *array_grow(void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (count < *capacity)
        return items;
    size_t larger = *capacity ? *capacity * 2 : FIRST_CAPACITY;
    void *grown = realloc(items, larger * item_size);
    if (grown)
        *capacity = larger;
    return grown;
}
