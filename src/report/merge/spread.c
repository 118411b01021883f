#include "peakmem/report/merge/spread.h"

#include <stdlib.h>

#include "peakmem/base/array.h"

/* Selection halves its range about once a round. Values that defeat it are sorted instead. */
enum { SELECTION_ROUNDS_MAX = 100 };

static int ascending(const void *a, const void *b)
{
    return ORDER_OF(*(const int64_t *)a, *(const int64_t *)b);
}

/* Returns how many values at the front are no larger than any of the rest: some, never all. */
static size_t partition(int64_t *values, size_t count)
{
    int64_t pivot = values[(count - 1) / 2];
    for (size_t low = 0, high = count - 1;; low++, high--) {
        while (values[low] < pivot)
            low++;
        while (values[high] > pivot)
            high--;
        if (low >= high)
            return high + 1;
        int64_t value = values[low];
        values[low] = values[high];
        values[high] = value;
    }
}

int64_t nth_smallest(int64_t *values, size_t count, size_t n)
{
    for (int round = 0; round < SELECTION_ROUNDS_MAX && count > 1; round++) {
        size_t smaller = partition(values, count);
        if (n < smaller) {
            count = smaller;
        } else {
            values += smaller;
            count -= smaller;
            n -= smaller;
        }
    }
    if (count > 1)
        qsort(values, count, sizeof *values, ascending);
    return values[n];
}

struct spread spread_of(int64_t *bytes, size_t count)
{
    if (count == 0)
        return (struct spread){UNKNOWN, UNKNOWN};
    int64_t lower_bytes = nth_smallest(bytes, count, (count - 1) / 2);
    int64_t upper_bytes = nth_smallest(bytes, count, count / 2);
    return (struct spread){(lower_bytes + upper_bytes) / 2,
                           nth_smallest(bytes, count, (count * 95 + 99) / 100 - 1)};
}
