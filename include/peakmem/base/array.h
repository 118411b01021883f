#pragma once

#include <stddef.h>

/* Returns `items` with room for one more than `count`, or NULL, leaving it as it was. */
void *array_grow(void *items, size_t count, size_t *capacity, size_t item_size);

/* -1, 0 or 1, for qsort. */
#define ORDER_OF(a, b) (((a) > (b)) - ((a) < (b)))
