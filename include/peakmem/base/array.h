#pragma once

#include <stddef.h>

/* Returns `items` with room for one more than `count`, or NULL, leaving it as it was. */
void *array_grow(void *items, size_t count, size_t *capacity, size_t item_size);

/* Loops over a pointer to each item: of a list, which may be NULL; of a whole array; and over each
 * pointer that a list of pointers holds. */
// clang-format off
/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is declared */
#define EACH(each, items, count) \
    for (__typeof__(&*(items)) each = (items); each && each < (items) + (count); each++)
#define EACH_IN(each, array) EACH(each, array, COUNT_OF(array))
#define EACH_OF(each, pointers, count) \
    for (__typeof__(**(pointers)) *const *each##_at = (pointers), *each; \
         each##_at && each##_at < (pointers) + (count) && (each = *each##_at, 1); each##_at++)
/* NOLINTEND(bugprone-macro-parentheses) */
// clang-format on

/* -1, 0 or 1, for qsort. */
#define ORDER_OF(a, b) (((a) > (b)) - ((a) < (b)))
